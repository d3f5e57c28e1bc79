"""Votes, and what is learned from them."""
