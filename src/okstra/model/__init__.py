"""The typed records, and the protocols that upper layers pass downwards."""
