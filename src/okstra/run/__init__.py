"""One run of one phase, from a request to a published record. `start.py` is the way through."""
