"""Call in, Outcome out."""
