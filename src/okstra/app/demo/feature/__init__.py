"""A brief carried through the phases. Each phase has a script of its own, listed in `script.py`."""
