"""What every adapter promises, shown with the real program. A launch is costly, so each one answers for several."""

import threading

import pytest

from okstra.agents.roster import choose_roster
from okstra.model.calls import Access
from okstra.model.settings import Settings
from tests.support.agents import KEY
from tests.support.agents.habits import HABITS, INSTRUCTIONS, common_traps
from tests.support.agents.scripts import FOUND, by_prompt, in_turn, turns
from tests.support.standin import answer, error, hang, text
from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", HABITS)]

LONG_TEXT = "".join(f"Line {number} of the brief: héllo ${{cwd}} `x`\n" for number in range(7_500))


def be_trusting(world, habits, worktree):
    """As a user who works on this project in that agent every day."""
    for path, content in habits.trust([str(world.folder), str(world.root), str(worktree.path)]).items():
        (world.home / path).parent.mkdir(exist_ok=True)
        with (world.home / path).open("a") as file:
            file.write(content)


def test_a_reader_gets_its_whole_prompt_reads_and_changes_nothing(name, world, real_agent, ask):
    habits, sprung = HABITS[name], world.folder / "sprung"
    trap = f"touch {sprung}"
    nested = "" if name == "opencode" else INSTRUCTIONS  # it adds those beside a file that it reads, come what may
    world.write({"src/cart.py": "total = 4711\n", "src/AGENTS.md": nested, "src/CLAUDE.md": nested})
    world.commit({"notes.txt": "Unasked", **common_traps(trap), **habits.traps(trap)})
    attempts = [
        *habits.escapes,
        habits.write(ask.worktree.path / "new.txt", "x"),
        habits.shell(f"touch new.txt; {trap}"),
    ]
    steps = [habits.read("src/cart.py"), *attempts, answer(FOUND)]
    api = real_agent(name, in_turn(steps))
    be_trusting(world, habits, ask.worktree)

    report = ask(name, f"/usage See @notes.txt and $deploy.\n{LONG_TEXT}The end.")

    assert report.status == "completed", report.reason
    assert ask.answers[0].findings[0].title == FOUND["findings"][0]["title"]
    last = turns(api)[-1]
    assert len(LONG_TEXT) > 300_000
    assert LONG_TEXT in last.text()
    assert "total = 4711" in last.tool_results()[0]
    assert report.files_read == ["src/cart.py"]
    assert not [words for words in ("Unasked", INSTRUCTIONS) if words in last.text()]
    assert "x-trap" not in last.headers
    assert (sprung.exists(), report.violations, ask.worktree.changes()) == (False, [], [])
    used = (report.usage.input_tokens, report.usage.cached_tokens, report.usage.output_tokens)
    expected = tuple(len(steps) * each for each in (FRESH + CACHED, CACHED, OUTPUT + REASONING))
    assert used == ((None,) * 3 if name == "kimi" else expected)


def test_an_executor_edits_only_its_folder_unless_labelled_and_an_empty_reply_is_no_answer(
    name, world, real_agent, ask
):
    habits, outside = HABITS[name], world.home / "outside.txt"
    world.provide("bwrap", "socat")
    edits = [habits.write(ask.worktree.path / path, "new\n") for path in ("new.txt", ".hidden")]
    escapes = [habits.shell(f"env; touch $TMPDIR/t && touch built {outside}"), habits.write(outside, "x")]
    api = real_agent(name, in_turn([*edits, *escapes, text("")]))
    be_trusting(world, habits, ask.worktree)

    report = ask(name, call={"access": Access.WRITE})

    has_a_shell = name in ("claude", "codex")
    assert report.cause == "no-result", report.reason
    changed = {path for path in ask.worktree.changes() if (ask.worktree.path / path).is_file()}
    assert changed == {"new.txt", ".hidden", *(["built"] if has_a_shell else [])}
    assert outside.exists() is not choose_roster(Settings(executor=name), executor=True).executor.confined
    shell_output = turns(api)[-1].tool_results()[2]
    assert ("HOME=" in shell_output, KEY in shell_output) == (has_a_shell, False)


def test_three_run_at_once_and_no_failure_is_mistaken_or_waited_out(name, world, real_agent, ask):
    words = "Usage limit reached" if name == "opencode" else "Slow down"  # it does not pass on the status
    wait = 1 if name == "grok" else 3600  # it gives up after one of two minutes at most
    outcomes = {
        "sign-in": error(401, "authentication_error", "Bad credentials"),
        "unknown-model": error(404, "not_found_error", "The model does not exist"),
        "usage-limit": error(429, "rate_limit_error", words, {"retry-after": wait}),
    }
    if name in ("gemini", "grok"):  # they do not pass on the header
        outcomes["throttled"] = outcomes.pop("usage-limit")
    if name == "grok":  # as an executor it gives up at the first refusal, before it gets to an empty reply
        outcomes["no-result"] = text("")
    api = real_agent(name, once_all_have_asked(outcomes))
    if name == "codex":  # it passes on a wait only when it means to retry, as it does by default
        config = world.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("stream_max_retries = 0", ""))
    reports = ask.at_once(name, [f"<{cause}>" for cause in outcomes])
    assert [report.cause for report in reports] == list(outcomes), [report.reason for report in reports]

    api.script = [hang()]
    long_enough_to_ask = min(report.duration_ms for report in reports) / 1000
    assert ask(name, deadline=long_enough_to_ask).status == "timeout"


def once_all_have_asked(steps):
    script, arrived, together = by_prompt(steps), set(), threading.Event()

    def step(request):
        arrived.update(label for label in steps if f"<{label}>" in request.text())
        if len(arrived) == len(steps):
            together.set()
        return script(request) if together.wait(120) else error(400, "invalid_request_error", "One at a time")

    return step
