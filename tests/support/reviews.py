"""Whole reviews by the scripted agents `alpha` and `beta`."""

from tests.support.scripted import record_of


def reviewed(world, *flags, code=0):
    return record_of(world.json("review", "--quick", *flags, code=code))


def both(agents, **steps):
    for name in ("alpha", "beta"):
        agents.script(name, **steps)
