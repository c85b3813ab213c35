"""Moving prepared files into a checkout, all or none. It runs in a session of its own, and so outlives okstra.

Its argument is a folder whose `plan.json` lists the paths. The file with number N waits there as `N.new`, beside a
copy `N.old` of what it replaces; either is missing where the file is. Only the standard library is imported.
"""

import json
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path


def swap(folder: Path) -> None:
    plan = json.loads((folder / "plan.json").read_bytes())
    root = Path(plan["root"])
    steps = [(root / name, folder / f"{n}.old", folder / f"{n}.new") for n, name in enumerate(plan["paths"])]
    for path, old, _ in steps:
        if _content(path) != _content(old):
            raise OSError(f"{path} changed while the patch was being prepared")
    done = []
    try:
        for path, old, new in steps:
            _put(new, path, root)
            done.append((path, old))
    except OSError:
        for path, old in reversed(done):
            _put(old, path, root)
        raise


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _put(source: Path, path: Path, root: Path) -> None:
    """Move `source` to `path`. If there is no source, delete `path` and the folders that this leaves empty."""
    if source.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        shutil.move(source, path)
        return
    path.unlink()
    with suppress(OSError):
        for parent in path.relative_to(root).parents[:-1]:
            (root / parent).rmdir()


if __name__ == "__main__":
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    try:
        swap(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(str(error))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
