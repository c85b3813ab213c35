"""The phases that only read: why something fails, what is wanted, what is there, and what could be better."""
