"""What users feel: the calls that a job takes, how many of them are in a row, and the bytes of their prompts."""

import json

from support.worlds import new_world

from tests.support.building import COVERED, WRITE_UP, writes_parts
from tests.support.fixing import RIGHT, WRONG, limit, shipping, tax
from tests.support.phases import direction, directions, discovery
from tests.support.planning import drafts
from tests.support.plans import BRIEF, draft, stage
from tests.support.reviews import both
from tests.support.scripted import Agents, finds
from tests.support.small_bug import analyse_and_plan, holds


def clean_review(world, agents, alpha=(), beta=()):
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    agents.script("alpha", analyse=finds(*alpha))
    agents.script("beta", analyse=finds(*beta))
    world.okstra("review", "--workers", "alpha,beta")


def usual_review(world, agents):
    """One defect that both find, and one each that the other has to judge."""
    clean_review(world, agents, [tax(), shipping()], [tax(), limit()])


def review_and_fix(world, agents):
    usual_review(world, agents)
    world.okstra("fix", "--apply")


def small_bug(world, agents):
    analyse_and_plan(world, agents, repro=None)
    world.okstra("next", "t", "--until", "release-handoff", code=3)


def feature(world, agents):
    """Discovery, a choice of direction, a plan of three stages that build on each other, and its delivery."""
    agents.script("alpha", route={"answer": {"phase": "requirements-discovery"}})
    agents.script("alpha", write={"answer": discovery(endStateCoverage=COVERED)})
    world.okstra("run", "-", "--task-id", "t", stdin=BRIEF)
    agents.script("alpha", write={"answer": directions(direction(coverage=COVERED))})
    world.okstra("next", "t")

    kept = [{"invariant": "Totals stay whole.", "keptBy": "Cents."}]
    realization = {"mechanism": "A table.", "boundaries": "The cart.", "invariants": kept}
    plan = draft(stage(1), stage(2, 1), stage(3, 2), options=[], directionRealization=realization)
    agents.script("alpha", write=[drafts(plan), WRITE_UP])
    world.okstra("next", "t")
    world.okstra("approve", "t", "--yes")

    both(agents, analyse=holds())
    agents.script("coder", implement=writes_parts(1, 2, 3))
    world.okstra("next", "t", "--until", "release-handoff", code=3)


def in_a_row(world):
    """The workers of one step of a run are asked at once, and the steps one after another."""
    steps = set()
    for journal in world.root.glob(".okstra/**/journal-*.jsonl"):
        entries = map(json.loads, journal.read_text().splitlines())
        steps |= {(journal, entry["begun"]["step"]) for entry in entries if entry.get("begun")}
    return len(steps)


def row(label, journey):
    with new_world() as world:
        world.provide("bwrap")
        agents = Agents(world)
        agents.add("alpha")
        agents.add("beta")
        agents.add("coder", {"read_only": False})
        world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
        journey(world, agents)
        calls = agents.calls()
        size = sum(len(call.prompt.encode()) for call in calls) / 1000
        print(f"{label:30}{len(calls):6}{in_a_row(world):10}{size:12.0f}", flush=True)


print(f"{'':30} calls  in a row  prompts kB")
row("A clean review", clean_review)
row("A usual review", usual_review)
row("That review, and its fix", review_and_fix)
row("A small bug, to its branch", small_bug)
row("A feature of three stages", feature)
