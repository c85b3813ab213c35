"""What code decides about a plan: whether it is well formed, what the votes come to, and who may act on it."""
