"""The joke makers."""
