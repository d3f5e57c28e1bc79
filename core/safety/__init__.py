"""The gate that every input and every output passes."""
