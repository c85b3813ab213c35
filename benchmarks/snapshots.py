"""How taking and freeing snapshots grows: each case at one size and at ten times that, in CPU time with git's."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from support.meter import measure
from support.worlds import new_world

from tests.support.scripted import FAILURE, Agents
from tests.support.world import OKSTRA


@contextmanager
def with_agents():
    with new_world() as world:
        agents = Agents(world)
        agents.add("alpha")
        agents.add("beta")
        yield world


def cpu(world, *args):
    cost = measure(world, [OKSTRA, *args])
    assert cost.code == 0, cost.output
    return cost.all_cpu


def megabytes(folder):
    return sum(file.lstat().st_blocks * 512 for file in folder.rglob("*") if file.is_file()) / 1e6


def edits(count, lfs=False):
    """A whole run. With LFS, a tenth as many large files have a new time stamp."""
    with with_agents() as world:
        if lfs:
            world.provide("git-lfs")
            world.git("lfs", "install", "--local")
            world.commit({".gitattributes": "*.bin filter=lfs -text\n"})
        names = [f"package{number // 50}/module{number}.py" for number in range(count)]
        large = [f"assets/{number}.bin" for number in range(count // 10)]
        world.commit({name: f"# {name}\n" for name in names + large})
        world.write({name: f"# {name}, edited\n" for name in names})
        for name in large:
            os.utime(world.root / name, (1, 1))
        return f"{cpu(world, 'run', FAILURE, '--quick'):.2f} s"


def edits_with_lfs(count):
    return edits(count, lfs=True) if shutil.which("git-lfs") else "git-lfs is not installed"


def stored_files(count):
    """`clean` after a finished run whose uncommitted files, of 10 kB each, have been deleted."""
    with with_agents() as world:
        world.write({f"data/{number}.txt": os.urandom(10_000) for number in range(count)})
        world.okstra("run", FAILURE, "--quick")
        shutil.rmtree(world.root / "data")
        store = world.root / ".okstra/objects"
        before, seconds = megabytes(store), cpu(world, "clean", "--yes")
        return f"{seconds:.2f} s, {before:.0f} MB to {megabytes(store):.0f} MB"


def killed_folders(count):
    with new_world() as world:
        temporary = Path(world.env["TMPDIR"])
        world.write({temporary / f"okstra-tmp-{number}/objects/info/alternates": "" for number in range(count)})
        return f"{cpu(world, 'clean', '--yes'):.2f} s, {len(list(temporary.iterdir()))} left"


if __name__ == "__main__":
    for case, size in ((edits, 2_000), (edits_with_lfs, 2_000), (stored_files, 1_000), (killed_folders, 100)):
        for count in (size, size * 10):
            print(f"{case.__name__:16} {count:7,}  {case(count)}", flush=True)
