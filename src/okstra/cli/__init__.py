"""The command line."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from okstra import __version__

# Imports make many objects and no garbage. At Python's own 700, a run spends a tenth of its time looking for some.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # hosts and scripts ask often, so answer before importing click
        with suppress(BrokenPipeError):  # unbuffered, so that nothing is left to fail at exit if the reader has gone
            os.write(1, f"okstra {__version__}\n".encode())
        return

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search all of its objects for garbage as it ends

    from okstra.cli.root import run

    run()
