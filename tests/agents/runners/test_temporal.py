"""Temporal's real server, and workers that are real commands. A run is started only where its lead matters."""

import asyncio
import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from signal import SIGKILL, SIGTERM
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from temporalio.api.workflowservice.v1 import DescribeWorkflowExecutionResponse
from temporalio.converter import DataConverter

from okstra.agents.runners.base import Assignment, AttemptSite
from okstra.agents.runners.temporal import client as client_side
from okstra.agents.runners.temporal import server as server_side
from okstra.agents.runners.temporal.client import TemporalRunner, _progress
from okstra.model.base import replace
from okstra.model.calls import Access, Cause
from okstra.model.errors import Refused
from okstra.model.roster import Worker
from okstra.model.settings import Settings
from okstra.store.layout import Project
from okstra.store.project import establish
from tests.support.in_process import as_the_command
from tests.support.processes import eventually, is_alive
from tests.support.scripted import CART, FAILURE, REFUTE, finding, finds, record_of, votes
from tests.support.temporal import Server, Team
from tests.support.tls import tls_door
from tests.support.world import outside_program

pytestmark = pytest.mark.slow

ASK = ("run", FAILURE, "--task-type", "error-analysis", "--workers", "alpha,beta", "--grouping", "local")
FAR = (*ASK, "--runner", "temporal", "--code-remote", "origin")
FOUND = finds("Weight is None")
# A gRPC server that prints its port and then each request's credentials, which it turns down.
DOORMAN = """
const server = require("http2").createServer().on("stream", (stream, headers) => {
  console.log(headers.authorization);
  stream.respond({"content-type": "application/grpc", "grpc-status": 16}, {endStream: true});
}).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("temporal"))
    with ExitStack() as cleanup:
        cleanup.callback(server.kill)
        server.start()
        yield server


@pytest.fixture
def team(inside, server, monkeypatch):
    inside.commit({"cart.py": CART})
    with Team(inside, server) as team:
        for name, value in team.env.items():
            monkeypatch.setenv(name, value)
        yield team


@pytest.fixture
def attempt(team, inside, monkeypatch):
    """One attempt of alpha's, with no run around it."""
    monkeypatch.setattr(TemporalRunner, "_run_id", "run")
    monkeypatch.setattr(client_side, "_LOOK_SECONDS", 0.2)
    files = Project(inside.root, "shop").task("bugs", "cart").run("error-analysis", 1)
    establish(files.task.project)

    def make(name, prompt="Why?", access=Access.READ, **settings):
        assignment = Assignment(
            digest="digest",
            name=name,
            kind="analyse",
            worker=Worker(id="alpha", provider="alpha", vendor="alpha", model="default"),
            access=access,
            network=False,
            snapshot=inside.git("rev-parse", "HEAD"),
            prompt=prompt,
            answer_schema="{}",
            items=None,
            seconds=200,
            stall_seconds=200,
        )
        runner = TemporalRunner(replace(Settings(code_remote="origin", takeover_timeout=90), **settings), files)
        return asyncio.run(runner.run(assignment, AttemptSite(inside.root, inside.folder / "call.log")))

    return make


@pytest.fixture
def gate(world):
    return world.folder / "gate"


def held(gate):
    """An analysis that ends once the gate exists."""
    return {"analyse": FOUND | {"shell": f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done"}}


def begun(machine, count):
    """Waits until that many calls have reached its agents."""
    return eventually(lambda: len(calls := machine.agents.calls()) >= count and calls, 120)


def ended(lead):
    out, err = lead.communicate()
    return json.loads(out), err


def findings_of(result):
    findings = record_of(result)["crossVerification"]["findings"]
    return [(each["title"], each["classification"], each["evidence"]) for each in findings]


def attempts_of(result):
    calls = record_of(result)["executionStatus"]
    return {call["worker"]: call["attempts"] for call in calls if call["call"] == "analyse"}


def test_two_machines_find_what_one_does_and_a_change_there_is_reported(world, team, agents):
    scripts = {
        "alpha": {"analyse": finds("Weight is None", "Rounding loses cents")},
        "beta": {"analyse": FOUND | {"shell": "touch new.py"}, "vote": votes(Rounding=REFUTE)},
    }
    machines = [team.join(**{name: steps}) for name, steps in scripts.items()]
    far = world.json(*FAR)
    assert [{call.worker for call in each.agents.calls("analyse")} for each in machines] == [{"alpha"}, {"beta"}]
    assert all(call.cwd.startswith(str(each.world.home)) for each in machines for call in each.agents.calls())
    assert world.git("branch", cwd=team.remote) == ""
    violations = [each["text"] for each in record_of(far)["caveats"] if each["kind"] == "contract-violation"]
    assert ["beta changed 1 file (new.py)" in words for words in violations] == [True]

    (world.okstra_home / "config.toml").unlink()
    for name, steps in scripts.items():
        agents.add(name, **steps)
    assert findings_of(far) == findings_of(json.loads(as_the_command(*ASK, "--json").stdout))
    assert len(findings_of(far)) == 2


def test_a_service_that_is_busy_there_is_waited_for(world, team):
    team.join(alpha={"analyse": [{"exit": 1, "stderr": "unexpected status 529"}, FOUND]}, beta={"analyse": FOUND})
    done = world.okstra(*FAR, "--json")
    assert attempts_of(json.loads(done.stdout)) == {"alpha": 2, "beta": 1}
    assert "alpha (analyse) waits" in done.stderr


def test_a_killed_workers_call_is_taken_over(world, team, gate):
    world.configure("takeover-timeout = 6")
    doomed = team.join(alpha=held(gate))
    lead = team.start(*FAR, "--workers", "alpha", "--json")
    [call] = begun(doomed, 1)
    doomed.process.send_signal(SIGKILL)
    heir = team.join(alpha={})
    result, err = ended(lead)
    assert "gave no sign of life for 6 s" in err
    assert attempts_of(result) == {"alpha": 2}
    assert len(findings_of(result)) == len(heir.agents.calls()) == 1
    assert not is_alive(call.pid)


def test_calls_outlive_their_lead_but_not_a_cancel(world, team, gate):
    machine = team.join(alpha=held(gate), beta=held(gate))

    def cancel():
        as_the_command("cancel")
        eventually(lambda: not any(is_alive(call.pid) for call in machine.agents.calls()), 60)
        assert not machine.agents.finished()

    def kill(lead, calls):
        begun(machine, calls)
        lead.kill()
        lead.wait()

    team.start(*FAR)
    begun(machine, 2)
    cancel()

    kill(team.start("resume"), calls=4)
    cancel()

    kill(team.start("resume"), calls=6)
    last = team.start("resume", "--json")
    assert any("phase-4-dispatch" in line for line in last.stderr)
    gate.touch()
    assert attempts_of(ended(last)[0]) == {"alpha": 3, "beta": 3}
    assert len(machine.agents.calls("analyse")) == 6


def test_a_worker_carries_five_megabytes_takes_no_call_that_may_write_and_gives_up_when_stopped(team, attempt, gate):
    prompt, text = "Wh€ " * 850_000, "Sø " * 1_300_000
    machine = team.join(alpha={"analyse": [{"text": text}, {"shell": f"touch {gate}", "sleep": 200}]})

    assert "only read-only calls" in attempt("write", access=Access.WRITE).problem.reason
    assert not machine.agents.calls()

    reply = attempt("large", prompt)
    assert min(len(prompt.encode()), len(text.encode())) > 5_000_000
    assert [machine.agents.calls()[0].prompt == prompt, reply.text.strip() == text.strip()] == [True, True]

    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(attempt, "stopped")
        eventually(gate.exists, 120)
        machine.process.send_signal(SIGTERM)
    assert (stopped.result().problem.cause, machine.process.wait()) == (Cause.CRASH, 0)
    assert "gave it up" in stopped.result().problem.reason
    assert not is_alive(machine.agents.calls()[-1].pid)
    assert "Traceback" not in machine.output


def test_a_call_that_nobody_serves_fails_and_is_withdrawn(attempt):
    assert attempt("lonely", takeover_timeout=0.1).problem.reason.startswith("No worker serves alpha.")
    assert attempt("lonely").problem.cause is Cause.INTERRUPTED


def test_no_key_reaches_the_server_even_through_tls(world, team, server):
    keys = {"OPENAI_API_KEY": "sk-dummy-of-the-worker", "TEMPORAL_API_KEY": "dummy-key-for-temporal"}
    world.env["ANTHROPIC_API_KEY"] = "sk-dummy-of-the-lead"
    leak = finds(finding("Weight is None", detail=" ".join(keys.values()))) | {"stderr": keys["OPENAI_API_KEY"]}
    with tls_door(world.folder, server.port) as settings:
        machine = team.join(settings | keys, alpha={"analyse": leak}, beta={})
        world.okstra(*FAR, "--directive", "The log shows sk-dummy-of-the-lead.", env=settings)
        machine.process.kill()
    history = eventually(lambda: (kept := server.history(team.namespace)).count(b"Weight is None") > 1 and kept)
    assert b"[redacted] [redacted]" in history
    assert b"The log shows" in history
    assert b"dummy" not in history
    assert not any("TEMPORAL_API_KEY" in call.env for call in machine.agents.calls())


def test_an_api_key_goes_only_through_tls_and_its_refusal_does_not_show_it(inside, monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", "dummy-key")
    with subprocess.Popen([outside_program("node"), "-e", DOORMAN], stdout=subprocess.PIPE, text=True) as doorman:
        try:
            port = int(doorman.stdout.readline())
            with tls_door(inside.folder, port) as settings:
                for name, value in settings.items():
                    monkeypatch.setenv(name, value)
                with pytest.raises(Refused, match="API key") as turned_down:
                    asyncio.run(server_side.connect())
                for name in settings:
                    monkeypatch.delenv(name)
            monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{port}")
            monkeypatch.setenv("TEMPORAL_API_KEY", "dummy-key-in-the-clear")
            with pytest.raises(Refused):
                asyncio.run(server_side.connect())
        finally:
            doorman.kill()
        assert set(doorman.stdout) == {"Bearer dummy-key\n"}
    assert "dummy-key" not in str(turned_down.value)


def test_what_cannot_travel_is_refused_before_any_call(world, team, monkeypatch):
    machine = team.join(alpha={})
    alone = (*FAR, "--workers", "alpha")
    assert "--code-remote origin" in as_the_command(*ASK, "--workers", "alpha", code=2).stderr
    monkeypatch.setattr(server_side, "_SECONDS_FOR_A_WORKER_TO_START", 0)
    nobody = as_the_command(*FAR, code=2).stderr
    assert "No worker serves beta." in nobody
    assert "okstra worker --providers beta" in nobody
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "nowhere")
    assert "nowhere" in as_the_command(*alone, code=2).stderr
    world.write({"cart.py": CART + "# not committed\n"})
    assert "Uncommitted work cannot go" in as_the_command(*alone, code=2).stderr
    assert not machine.agents.calls()
    assert not (world.root / ".okstra/tasks").exists()
    assert world.git("for-each-ref", cwd=team.remote) == ""


def test_an_answer_that_comes_while_the_server_is_down_is_not_paid_for_again(team, attempt, server, gate):
    machine = team.join(alpha=held(gate))
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(attempt, "outage")
        begun(machine, 1)
        server.kill()
        try:
            gate.touch()
            eventually(lambda: "answered" in machine.output, 60)
        finally:
            server.start()
    assert (asking.result().problem, json.loads(asking.result().text)["findings"]) == (
        None,
        FOUND["answer"]["findings"],
    )
    assert len(machine.agents.calls()) == 1


def test_a_call_that_was_taken_but_has_given_no_heartbeat_yet_is_silent():
    description = DescribeWorkflowExecutionResponse(pending_activities=[{"state": "PENDING_ACTIVITY_STATE_STARTED"}])
    handle = SimpleNamespace(describe=AsyncMock(return_value=SimpleNamespace(raw_description=description)))
    client = SimpleNamespace(data_converter=DataConverter.default)
    assert asyncio.run(_progress(client, handle)).silent
