"""The hosts of pull requests."""
