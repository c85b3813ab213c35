"""Every command and MCP tool that gives JSON, tried on the archive from inside its world."""

import asyncio
import json
import re
from pathlib import Path

from tests.promises.surface import in_schema, in_value
from tests.support.commands import parse
from tests.support.fixing import edits
from tests.support.in_process import as_the_command
from tests.support.scripted import THE_SUM

SEEN = "seen"
"""Opens each place that only the tour can find."""

PLAN = ".okstra/tasks/general/t/runs/implementation-planning/reports/final-report-implementation-planning-001.data.json"

# In this order, each with the exit code that is promised for it.
COMMANDS = {
    "status --json": 0,
    "status nothing --json": 2,
    "task-list --json": 0,
    "task-show finished --json": 0,
    "resolve-task-key finished --json": 0,
    "answer waiting --json": 0,
    "stats --json": 0,
    "token-usage --json": 0,
    "time-report --json": 0,
    "log-report --json": 0,
    "error-report --json": 0,
    "error-zip --json": 0,
    "scorecard --json": 0,
    "schedule general --json": 0,
    "worker-liveness interrupted --json": 1,
    "worktree-status --check-clean --json": 1,
    "doctor --json": 0,
    "config show --json": 0,
    "check notes.md --json": 1,
    "check brief.md --json": 1,
    "brief check notes.md --json": 0,
    "brief check brief.md --json": 0,
    "code-review target": 0,
    f"plan-validate {PLAN} --json": 0,
    "plan-validate edited.data.json --json": 1,
    f"plan-items {PLAN} --json": 0,
    f"incremental-scope --prev-data {PLAN} --impacted 2": 0,
    "run why? --dry-run --json": 0,
    "review --dry-run --json": 0,
    "ask F-001 why? --task-key finished --json": 0,
    "show --task-key finished --json": 0,
    "show F-001 --task-key review-main --json": 0,
    "ask F-001 why? --task-key finished --dry-run --json": 0,
    "fix F-999 --json": 2,
    "revise finished shorter --json": 2,
    "demo --until nothing --json": 2,
    "next waiting --json": 3,
    "resume interrupted --json": 0,
    "run-audit interrupted --json": 0,
    "run-audit tampered --json": 1,
    "worktree-lookup shop general interrupted": 0,
    "batch notes.md --quick --json": 0,
    "worktree-lookup shop general t": 0,
    "integrate-stages t --json": 0,
    "fix --task-key finished --json": 1,
    "fix --task-key tampered --executor mender --apply --json": 5,
    "fix --undo --json": 0,
    "clean --json": 0,
    "convergence group --findings findings.json --groups groups.json": 0,
    "convergence seed --groups groups.json --work-state work.json": 0,
    "convergence plan-round --work-state work.json --plan plan.json": 0,
    "convergence apply-round --work-state work.json --plan plan.json --results votes.json": 0,
    "convergence apply-critic-gaps --work-state work.json --results gaps.json": 0,
    "convergence finalize --work-state work.json --output final.json": 0,
    "convergence validate --state final.json --kind final": 0,
}
_WRITTEN = ("groups.json", "work.json", "plan.json", "final.json")
_ANSWERED = [{"worker": "codex", "status": "completed", "durationMs": 1}]
GIVEN = {
    "findings.json": {
        "findings": [
            {"worker": "claude", "id": "1", "title": "Cards weigh nothing", "path": "cart.py", "line": 2},
            {"worker": "codex", "id": "1", "title": "Cards weigh nothing", "path": "cart.py", "line": 2},
            {"worker": "claude", "id": "2", "title": "The lock is leaked", "detail": "After an exception."},
        ]
    },
    "votes.json": {
        "round": 1,
        "dispatches": _ANSWERED,
        "votes": [{"findingId": each, "worker": "codex", "verdict": "agree"} for each in ("F-001", "F-002")],
    },
    "gaps.json": {
        "gaps": [{"findingId": "G-001", "summary": "Refunds"}],
        "dispatches": [*_ANSWERED, {"worker": "claude", "status": "timeout"}],
        "votes": [{"findingId": "G-001", "worker": "codex", "verdict": "agree"}],
    },
}
_NOTES = "# Notes\n\nSee cart.py:2 and gone.py:1.\n\n## Expected Behavior\n- It adds up.\n"
_BRIEF = """\
See one.py:1 and twin.py:1.

## Related Task Graph
- depends-on: finished

## Reporter Confirmations
- intent-check: Cards weigh nothing.
"""
# `run` and `review` give the object of `okstra run --json`, and `report` gives Markdown.
_TOOLS = {
    "status": {"task": "waiting"},
    "check": {"text": _NOTES},
    "answer": {"task": "waiting", "question": "C-001", "text": "Nothing."},
}


def name_of(command):
    return parse(command.split()).command_path


def seen(world, agents):
    world.write({"notes.md": _NOTES} | {name: json.dumps(content) for name, content in GIVEN.items()})
    _staff_for_questions_and_fixes(agents)
    _fill_the_empty_lists(world)
    (world.okstra_home / "scratch/of-a-killed-call").mkdir(parents=True)
    world.write({".okstra/objects/00/tmp_obj_of_a_killed_write": "half"})
    return [(f"{SEEN} in {place}", name) for place, name in (*_of_commands(), *asyncio.run(_of_mcp(world)))]


def _staff_for_questions_and_fixes(agents):
    for name in ("alpha", "beta"):
        agents.script(name, ask={"answer": {"answer": "It adds None.", "evidence": [THE_SUM]}})
    agents.add("mender", {"read_only": False}, implement=edits("echo '# Mended.' >> cart.py"))


def _fill_the_empty_lists(world):
    """The keys of a fault, a reason or a corrected place show only when there is one."""
    world.write({"brief.md": _BRIEF} | dict.fromkeys(["x/one.py", "x/twin.py", "y/twin.py"], "pass\n"))
    world.write({"edited.data.json": Path(PLAN).read_text().replace('"digest": "', '"digest": "0')})
    as_the_command("run", "checkout fails", "--task-id", "tampered")  # an older version's run could not be audited
    world.write({".okstra/tasks/general/damaged/task-manifest.json": "{"})
    next(world.root.glob(".okstra/tasks/general/tampered/runs/*/logs/events-*")).write_text("")


def _of_commands():
    for command, code in COMMANDS.items():
        done = as_the_command(*command.split(), code=code)
        yield from (("progress", name) for name in re.findall(r"^PROGRESS: (\S+)", done.stderr, re.MULTILINE))
        if done.stdout.startswith("{"):
            yield from in_value(f"{name_of(command)} ", json.loads(done.stdout))
    for name in _WRITTEN:
        yield from in_value(f"okstra convergence {name} ", json.loads(Path(name).read_bytes()))


async def _of_mcp(world):
    from okstra.hosts.mcp_server import server_for

    server, pairs = server_for(world.root), []
    for tool in await server.list_tools():
        pairs += [("mcp", tool.name), *in_schema(f"mcp {tool.name} arguments", tool.input_schema, {})]
    for name, arguments in _TOOLS.items():
        result = await server.call_tool(name, arguments)
        pairs += in_value(f"mcp {name} ", json.loads(result.content[0].text))
    return pairs
