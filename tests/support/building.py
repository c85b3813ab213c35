"""Whole runs from an approved plan on. The task is always `t`, and its executor `coder`."""

from tests.support.planning import drafts, plan_it
from tests.support.plans import draft, stage
from tests.support.scripted import finds, record_of

WRITE_UP = {
    "answer": {"summary": "Expired cards are refused.", "regressionNotes": ["Totals."]},
    "when": "The verdict is",
}
FIXING = "What is still wrong"


def codes(shell, when=None, **more):
    """An executor's step."""
    return {"shell": shell, "answer": {"summary": "All done, and all tests pass."}, **more} | (
        {"when": when} if when else {}
    )


def writes_parts(*numbers, **more):
    return [codes(f"echo 'print({number})' > part{number}.py", f"Stage {number}: Part", **more) for number in numbers]


def validated_by(command, number=1, **changes):
    return stage(number, validations=[{"name": f"check-{number}", "command": command}], **changes)


def approve_plan(world, agents, *stages, approve=True, **changes):
    """By default a plan of one stage. Afterwards the verifiers find nothing, and the executor does as it is told."""
    plan = draft(*stages or [stage(1)], **changes)
    agents.script("alpha", write=[drafts(plan), WRITE_UP])
    plan_it(world, "--workers", "alpha,beta,report-writer", "--no-plan-verification")
    if approve:
        world.okstra("approve", "t", "--yes")
    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds())
    agents.script("coder", implement=[*writes_parts(*(each.number for each in plan.stages)), codes("true")])


def go_on(world, *flags, code=0):
    return record_of(world.json("next", "t", *flags, code=code))


def verdict(record):
    return record["finalVerdict"]["verdictToken"]
