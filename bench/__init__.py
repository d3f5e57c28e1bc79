"""Benchmarks and blind evaluations."""
