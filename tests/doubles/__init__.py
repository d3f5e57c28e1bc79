"""Stand-ins for the models and the platforms, shared by the tests and the benchmarks."""
