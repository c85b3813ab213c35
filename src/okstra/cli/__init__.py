"""The command line."""

import sys


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # hosts and scripts ask often, so answer before importing anything
        from okstra import __version__

        print(f"okstra {__version__}")
        return

    from okstra.cli.root import run

    run()
