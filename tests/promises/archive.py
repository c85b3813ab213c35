"""A small project as a version of okstra left it, for later versions to open."""

import lzma
import signal
import sys
import tarfile
import time
from pathlib import Path

from okstra import __version__
from tests.support.planning import drafts, judges, plan_it
from tests.support.scripted import CART, FAILURE, Agents, finds, writes
from tests.support.world import CHECKOUT

ARCHIVES = Path(__file__).with_name("archives")
CURRENT = ARCHIVES / f"shop-{__version__}.tar.xz"


def staff(world):
    agents = Agents(world)
    agents.add("alpha", vote=judges())
    agents.add("beta", analyse=finds("Weight is None", "Rounding is lost"), vote=judges())
    return agents


def live_in(world):
    """Leaves the tasks `finished`, `waiting`, `t` (an approved plan) and `interrupted`, and a review."""
    world.commit({"cart.py": CART})
    agents = staff(world)
    agents.script("alpha", write=drafts())
    plan_it(world)
    world.okstra("approve", "--yes")

    world.write({"cart.py": f"{CART}# Not committed, so this is only in okstra's own objects.\n"})
    agents.script("alpha", write=writes())
    world.okstra("run", FAILURE, "--task-id", "finished")
    world.okstra("set-work-status", "finished", "done", "--note", "Mended by hand.")
    world.okstra("review")
    world.okstra("dismiss", "F-002", "--why", "It is meant to round down.")

    agents.script("alpha", write=writes(questions=[{"statement": "What does a card weigh?", "findingId": "F-001"}]))
    world.okstra("run", FAILURE, "--task-id", "waiting", code=3)
    _kill_at_the_writer(world, agents)
    world.write({"cart.py": f"{CART}# The user has edited on.\n"})


def _kill_at_the_writer(world, agents):
    agents.script("alpha", write={"sleep": 300})
    written = len(agents.calls("write"))
    with world.start("run", FAILURE, "--task-id", "interrupted") as okstra:
        while len(agents.calls("write")) == written:
            assert okstra.poll() is None, okstra.stderr.read()
            time.sleep(0.05)
        okstra.send_signal(signal.SIGKILL)


def pack(world):
    """The journal keeps each call's command line, so this machine's folders get neutral names first."""
    neutral = {world.folder: "/world", CHECKOUT: "/okstra", Path(sys.executable).parent: "/bin"}
    for path in world.root.glob(".okstra/**/state/*.json*"):
        for folder, name in neutral.items():
            path.write_bytes(path.read_bytes().replace(bytes(folder), name.encode()))
    with tarfile.open(CURRENT, "w:xz") as archive:
        archive.add(world.root, ".", filter=_anonymous)
    content = lzma.decompress(CURRENT.read_bytes())
    assert not [path for path in neutral if bytes(path) in content]


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return None if member.name.startswith("./.git/hooks") else member


def unpack(path, world):
    """Into a new home, with the same agents. Returns them, with no call made yet."""
    with tarfile.open(path) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(world.root)
    return staff(world)
