"""Whole runs from an approved plan on. The task is always `t`, and its executor `coder`."""

from okstra.planning.plan import Stage
from tests.support.planning import drafts, plan_it
from tests.support.plans import draft, stage
from tests.support.scripted import finds, record_of

WRITE_UP = {
    "answer": {"summary": "Expired cards are refused.", "regressionNotes": ["Totals."]},
    "when": "The verdict is",
}
FIXING = "What is still wrong"
TAKEN_IN = [{"answerId": "C-001", "result": "no-dependent-statement", "reason": "It is new."}]
COVERED = [{"id": "EB-001", "state": "addressed", "explanation": "By RC-1."}]
TAG = "okstra/general/t/stage-1-exit"
GOOD = "echo 'print(1)' > part1.py"
IMPLEMENT, VERIFY, HAND_OFF = (
    ("run", "--task-key", "t", "--task-type", phase)
    for phase in ("implementation", "final-verification", "release-handoff")
)


def codes(shell, when=None, **more):
    """An executor's step."""
    return {"shell": shell, "answer": {"summary": "All done, and all tests pass."}, **more} | (
        {"when": when} if when else {}
    )


def writes_parts(*numbers, **more):
    return [codes(f"echo 'print({number})' > part{number}.py", f"Stage {number}: Part", **more) for number in numbers]


def validated_by(command, number=1, **changes):
    return stage(number, validations=[{"name": f"check-{number}", "command": command}], **changes)


def changing(path, command, number=1):
    step = {"name": f"step-{number}-1", "instruction": "Mend it.", "files": [{"path": path, "action": "modify"}]}
    return Stage.model_validate(validated_by(command, number).model_dump() | {"steps": [step]})


def script(content, name="check", **more):
    return {"path": f"qa/{name}.py", "interpreter": "python3", "content": content, **more}


def approve_plan(world, agents, *stages, approve=True, flags=(), **changes):
    """By default a plan of one stage. Afterwards the verifiers find nothing, and the executor does as it is told."""
    plan = draft(*stages or [stage(1)], **changes)
    agents.script("alpha", write=[drafts(plan), WRITE_UP])
    plan_it(world, "--workers", "alpha,beta,report-writer", "--no-plan-verification", *flags)
    if approve:
        world.okstra("approve", "t", "--yes")
    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds())
    agents.script("coder", implement=[*writes_parts(*(each.number for each in plan.stages)), codes("true")])


def revise_to(world, team, *stages, answer_id="C-001"):
    taken_in = [TAKEN_IN[0] | {"answerId": answer_id}]
    team.script("alpha", write=[drafts(draft(*stages, supersessionLedger=taken_in)), WRITE_UP])
    world.okstra("revise", "t", "Do it otherwise", "--no-plan-verification")
    world.okstra("approve", "t", "--yes")


def go_on(world, *flags, code=0):
    return record_of(world.json("next", "t", *flags, code=code))


def verdict(record):
    return record["finalVerdict"]["verdictToken"]


def texts(record, key):
    return [point["text"] for point in record["finalVerification"][key]]


def commit_on(world, branch, files):
    world.git("checkout", "-q", "--ignore-other-worktrees", branch)
    commit = world.commit(files, "By hand")
    world.git("checkout", "-q", "main")
    return commit


def checkout(world):
    files = {path: path.read_bytes() for path in world.root.glob("*") if path.is_file()}
    return (
        files,
        (world.root / ".git/index").read_bytes(),
        world.git("stash", "list"),
        world.git("rev-parse", "main", "HEAD"),
    )


def files_on(world, ref):
    return world.git("ls-tree", "--name-only", ref).split()


def kept_refs(world):
    return world.git("for-each-ref", "--format=%(refname)", "refs/okstra/**/kept/*").split()
