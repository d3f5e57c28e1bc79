"""Rebuilds the shipped weights from a data folder."""
