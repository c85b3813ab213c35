"""A review of uncommitted work, a fix, and a second review that says what changed."""
