"""`make promises`: archive a project as this version leaves it, and add this version's public names to the list."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

from tests.promises import archive, surface, tour
from tests.support.world import World

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        old, new = World(Path(folder).resolve() / "old"), World(Path(folder).resolve() / "new")
        archive.live_in(old)
        archive.pack(old)
        agents = archive.unpack(archive.CURRENT, new)
        with mock.patch.dict(os.environ, new.env, clear=True), chdir(new.root):
            surface.promise([*surface.declared(), *tour.seen(new, agents)])
