"""How long independent stages take side by side, against the slowest of them alone."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.building import approve_plan, codes, writes_parts
from tests.support.plans import stage
from tests.support.scripted import CART, Agents, finds
from tests.support.world import World

STAGES = (1, 2, 3)
SECONDS_A_CALL = 5


def seconds_for(stage_flag: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        world.commit({"cart.py": CART})
        world.provide("bwrap")
        world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
        agents = Agents(world)
        for name in ("alpha", "beta", "coder"):
            agents.add(name)
        approve_plan(world, agents, *map(stage, STAGES))
        agents.script("coder", implement=[*writes_parts(*STAGES, sleep=SECONDS_A_CALL), codes("true")])
        for name in ("alpha", "beta"):
            agents.script(name, analyse=finds() | {"sleep": SECONDS_A_CALL})
        began = time.monotonic()
        world.okstra("next", "--stage", stage_flag)
        return time.monotonic() - began


alone, together = seconds_for("1"), seconds_for("all")
print(f"one stage: {alone:.2f} s; {len(STAGES)} side by side: {together:.2f} s; ratio {together / alone:.3f}")
