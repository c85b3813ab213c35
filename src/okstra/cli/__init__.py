"""The command line."""

import os
import sys
from contextlib import suppress

from okstra import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # hosts and scripts ask often, so answer before importing click
        with suppress(BrokenPipeError):  # unbuffered, so that nothing is left to fail at exit if the reader has gone
            os.write(1, f"okstra {__version__}\n".encode())
        return

    from okstra.cli.root import run

    run()
