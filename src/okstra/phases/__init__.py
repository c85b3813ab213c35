"""One folder a task type."""
