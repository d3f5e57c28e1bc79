"""The queue that batches model work, and the holder that runs it."""
