"""A small project as a version of okstra left it, for later versions to open."""

import lzma
import re
import signal
import sys
import tarfile
import time
from pathlib import Path

from okstra import __version__
from tests.support.building import writes_parts
from tests.support.planning import drafts, judges, plan_it
from tests.support.scripted import CART, CRASH, FAILURE, Agents, finds, writes
from tests.support.world import CHECKOUT

ARCHIVES = Path(__file__).with_name("archives")
CURRENT = ARCHIVES / f"shop-{__version__}.tar.xz"
LATEST = max(ARCHIVES.iterdir(), key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)])
_FINDINGS = {"alpha": finds("Weight is None"), "beta": finds("Weight is None", "Rounding is lost")}
# A stage's worktree lies in the home, which is not archived.
_LEFT_OUT = ("./.git/hooks", "./.git/worktrees")


def staff(world):
    agents = Agents(world)
    for name, step in _FINDINGS.items():
        agents.add(name, analyse=step, vote=judges())
    agents.add("coder", {"read_only": False}, implement=writes_parts(1, 2))
    world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
    return agents


def live_in(world):
    """Leaves the tasks `finished`, `waiting`, `interrupted` and `t` (one of two stages is settled), and a review."""
    world.commit({"cart.py": CART})
    agents = staff(world)
    _settle_the_first_stage(world, agents)

    world.write({"cart.py": f"{CART}# Not committed, so this is only in okstra's own objects.\n"})
    agents.script("alpha", write=[CRASH] * (len(agents.calls("write")) + 1) + [writes()])  # one error, on the next call
    world.okstra("run", FAILURE, "--task-id", "finished")
    world.okstra("set-work-status", "finished", "done", "--note", "Mended by hand.")
    world.okstra("review")
    world.okstra("dismiss", "F-002", "--why", "It is meant to round down.")

    agents.script("alpha", write=writes(questions=[{"statement": "What does a card weigh?", "findingId": "F-001"}]))
    world.okstra("run", FAILURE, "--task-id", "waiting", code=3)
    _kill_at_the_writer(world, agents)
    world.write({"cart.py": f"{CART}# The user has edited on.\n"})


def _settle_the_first_stage(world, agents):
    agents.script("alpha", write=drafts())
    plan_it(world)
    world.okstra("approve", "--yes")
    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds())
    world.okstra("next")
    for name, step in _FINDINGS.items():
        agents.script(name, analyse=step)


def _kill_at_the_writer(world, agents):
    agents.script("alpha", write={"sleep": 300})
    written = len(agents.calls("write"))
    with world.start("run", FAILURE, "--task-id", "interrupted") as okstra:
        while len(agents.calls("write")) == written:
            assert okstra.poll() is None, okstra.stderr.read()
            time.sleep(0.05)
        okstra.send_signal(signal.SIGKILL)


def pack(world):
    """Journal and error log keep each command line, so the folders of this machine get neutral names first."""
    neutral = {world.folder: "/world", CHECKOUT: "/okstra", Path(sys.executable).parent: "/bin"}
    for path in world.root.glob(".okstra/**/runs/*/*/*.json*"):
        for folder, name in neutral.items():
            path.write_bytes(path.read_bytes().replace(bytes(folder), name.encode()))
    with tarfile.open(CURRENT, "w:xz") as archive:
        archive.add(world.root, ".", filter=_anonymous)
    content = lzma.decompress(CURRENT.read_bytes())
    assert not [path for path in neutral if bytes(path) in content]


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return None if member.name.startswith(_LEFT_OUT) else member


def unpack(path, world):
    """Into a new home, with the same agents. Returns them, with no call made yet."""
    with tarfile.open(path) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(world.root)
    return staff(world)
