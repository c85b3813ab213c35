"""Failures that users of similar tools have reported."""

import json
import signal
import sys
from pathlib import Path

import pytest

from tests.support.crashing import DAEMON, SECONDS_TO_DIE, inhabitants
from tests.support.processes import eventually
from tests.support.scripted import ANALYSE, DOUBT, FAILURE, finding, finds, record_of, votes

pytestmark = pytest.mark.slow


def test_agents_that_could_not_read_the_code_make_no_clean_result(world, pair, quickly):
    pair.script("alpha", analyse=finds(blocked="The folder is empty."))
    pair.script("beta", analyse=finds(examined=[], unknowns=["Jeder Werkzeugaufruf wurde abgelehnt."]))
    said = world.okstra("run", FAILURE, code=1).stdout
    assert "The folder is empty" in said and "beta (analyse) failed" in said


def test_a_large_prompt_and_a_long_line_pass_each_other_whole(world, agents, quickly):
    """The worker prints before it reads, and reads until its input is closed."""
    program = "import sys; print('.' * 5_000_000); size = sys.stdin.read().count('gift'); "
    program += 'print(\'{"findings": [{"title": "%d", "detail": "%s"}]}\' % (size, \'x\' * 5_000_000))'
    agents.add("alpha", {"command": [sys.executable, "-c", program], "reads_files": False})
    brief = "The checkout fails.\n\n" + ("gift " * 10 + "\n") * 18_000
    result = world.json("run", "-", "--quick", "--no-convergence", "--task-type", "error-analysis", stdin=brief)
    assert {each["title"] for each in record_of(result)["crossVerification"]["findings"]} == {"180000"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGHUP])
def test_a_stopped_run_leaves_no_process_and_is_not_listed_as_running(world, pair, quickly, stop):
    hanging = finds() | {"shell": f"{DAEMON}; touch {world.folder}/hanging", "sleep": 300}
    pair.script("beta", analyse=[hanging, finds("Weight is None")])
    with world.start("run", FAILURE, "--quick") as okstra:
        eventually((world.folder / "hanging").exists, 60)
        assert world.json("worker-liveness")["healthy"]
        okstra.send_signal(stop)
        eventually(lambda: not inhabitants(world), SECONDS_TO_DIE)
    assert world.json("status")["outcome"] == "interrupted"
    pulses = {each["worker"]: each["state"] for each in world.json("worker-liveness", code=1)["workers"]}
    assert pulses["beta"] == "interrupted"
    world.okstra("resume")
    assert "completed" in world.okstra("worker-liveness").stdout


def test_a_rate_limit_sets_off_no_retries_and_the_run_says_when_it_resets(world, pair, quickly):
    pair.script("beta", analyse={"exit": 1, "stderr": "You've hit your usage limit. Try again in 3 hours."})
    said = world.okstra(*ANALYSE, code=3).stdout
    assert "resets at" in " ".join(said.split()) and "Weight is None" in said
    assert sorted(call.worker for call in pair.calls()) == ["alpha", "beta"]


def test_a_checked_quote_confirms_nothing_by_itself(world, pair, quickly):
    pair.script("beta", analyse=finds(), vote=votes(DOUBT))
    [found] = record_of(world.json("run", FAILURE, "--quick"))["crossVerification"]["findings"]
    assert (found["evidence"][0]["status"], found["standing"]) == ("verified", "not confirmed")


def test_a_key_that_a_worker_prints_is_in_no_file_and_on_no_screen(world, agents):
    key = "sk-dummy-0123456789"
    agents.add("alpha", {"pass_env": ["OPENAI_API_KEY"]}, analyse=finds(f"It logs {key}") | {"stderr": key})
    agents.add("beta", analyse={"exit": 1, "stderr": f"Boom {key}"})
    done = world.okstra("run", FAILURE, "--quick", "--json", env={"OPENAI_API_KEY": key}, code=5)
    stored = [path for folder in (world.root, world.home) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in stored if key.encode() in path.read_bytes()] == []
    assert key not in done.stdout + done.stderr
    assert "[redacted]" in Path(json.loads(done.stdout)["html"]).read_text()


def test_a_key_in_the_code_or_the_brief_is_reported_without_being_shown(world, pair, quickly):
    key = "sk-dummy-0123456789"
    world.commit({"keys.py": f"KEY = '{key}'\n"})
    cited = {"path": "keys.py", "line": 1, "quote": f"KEY = '{key}'"}
    pair.script("alpha", analyse=finds(finding("A key is committed", evidence=[cited])))
    result = world.json("run", f"{FAILURE}, and it logs {key}", "--quick", env={"OPENAI_API_KEY": key})
    assert {each["evidence"][0]["status"] for each in record_of(result)["crossVerification"]["findings"]} == {
        "verified"
    }
    shown = [path for folder in ("logs", "prompts", "reports") for path in world.root.glob(f".okstra/**/{folder}/*")]
    assert [path.name for path in shown if key in path.read_text()] == []


def test_a_workers_change_is_shown_and_cannot_make_its_citation_true(world, pair, quickly):
    planted = {"title": "Planted", "evidence": [{"path": "new.py", "line": 1, "quote": "password = 1"}]}
    pair.add("gamma", {"read_only": False}, analyse=finds(planted) | {"shell": "echo 'password = 1' > new.py"})
    record = record_of(world.json("run", FAILURE, "--workers", "alpha,gamma"))
    [found] = (each for each in record["crossVerification"]["findings"] if each["title"] == "Planted")
    assert found["evidence"][0]["status"] == "missing"
    assert any("new.py" in caveat["text"] for caveat in record["caveats"])
    assert not (world.root / "new.py").exists()
