"""The command line."""

import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # hosts and scripts ask often, so answer before importing anything
        from okstra import __version__

        print(f"okstra {__version__}")
        return

    _collect_garbage_seldom()

    from okstra.cli.root import run

    run()


def _collect_garbage_seldom() -> None:
    """Most objects are classes and schemas that live to the end. Searching them took a fifth of a short run's CPU."""
    import atexit
    import gc

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
