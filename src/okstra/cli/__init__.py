"""The command line."""

import sys

_OBJECTS_BETWEEN_COLLECTIONS = 150_000
_SECONDS_A_TURN = 0.0002  # threads only tend git. At the usual 5 ms, one that makes many small calls would crawl.


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # hosts and scripts ask often, so answer before importing anything
        _print_version()
        return

    _collect_garbage_seldom()
    sys.setswitchinterval(_SECONDS_A_TURN)

    from okstra.cli.root import run

    run()


def _print_version() -> None:
    """Unbuffered, so that nothing is left to fail at exit if the reader has gone."""
    import os
    from contextlib import suppress

    from okstra import __version__

    with suppress(BrokenPipeError):
        os.write(1, f"okstra {__version__}\n".encode())


def _collect_garbage_seldom() -> None:
    """Most objects are classes and schemas that live to the end. Searching them took a fifth of a short run's CPU."""
    import atexit
    import gc

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
