"""Searches that turn a headline into satire."""
