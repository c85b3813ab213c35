"""`make promises`: archive a project as this version leaves it, and add this version's public names to the list."""

import tempfile
from pathlib import Path

from tests.promises import archive, surface
from tests.support.world import World

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        old, new = World(Path(folder).resolve() / "old"), World(Path(folder).resolve() / "new")
        archive.live_in(old)
        archive.pack(old)
        archive.unpack(archive.CURRENT, new)
        surface.promise([*surface.declared(), *surface.printed(new)])
