"""Pure decisions, with no file, clock or process."""
