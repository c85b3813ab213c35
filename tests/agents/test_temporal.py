import asyncio
import json
import shlex
from contextlib import ExitStack
from signal import SIGKILL, SIGTERM

import pytest

from okstra.agents.runners.base import Assignment, Site
from okstra.agents.runners.temporal.lead import TemporalRunner
from okstra.model.calls import Access, Cause
from okstra.model.roster import Worker
from okstra.model.settings import Settings
from okstra.store.layout import Project
from tests.support.processes import eventually, is_alive
from tests.support.scripted import CART, FAILURE, REFUTE, finding, finds, record_of, votes
from tests.support.temporal import Server, Team
from tests.support.tls import tls_door

pytestmark = pytest.mark.slow

ASK = ("run", FAILURE, "--task-type", "error-analysis", "--workers", "alpha,beta", "--grouping", "local")
FAR = (*ASK, "--runner", "temporal", "--code-remote", "origin")
FOUND = finds("Weight is None")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("temporal"))
    with ExitStack() as cleanup:
        cleanup.callback(server.kill)
        server.start()
        yield server


@pytest.fixture
def team(world, server):
    world.commit({"cart.py": CART})
    with Team(world, server) as team:
        yield team


@pytest.fixture
def attempt(team, inside, monkeypatch):
    """One attempt of alpha's, with no run around it."""
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(TemporalRunner, "_run_id", "run")
    files = Project(inside.root, "shop").task("bugs", "cart").run("error-analysis", 1)

    def make(prompt, access=Access.READ, **settings):
        assignment = Assignment(
            **dict.fromkeys(("digest", "name", "kind"), "analyse"),
            worker=Worker(id="alpha", provider="alpha", vendor="alpha", model="default"),
            access=access,
            network=False,
            snapshot=inside.git("rev-parse", "HEAD"),
            prompt=prompt,
            answer_schema="{}",
            items=None,
            seconds=60,
            stall_seconds=60,
        )
        runner = TemporalRunner(Settings(code_remote="origin", **settings), files)
        return asyncio.run(runner.run(assignment, Site(inside.root, inside.folder / "call.log")))

    return make


@pytest.fixture
def gate(world):
    return world.folder / "gate"


def held(gate):
    """An analysis that ends once the gate exists."""
    return {"analyse": FOUND | {"shell": f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done"}}


def result_of(lead):
    out, err = lead.communicate()
    assert lead.returncode == 0, err
    return json.loads(out)


def findings_of(result):
    findings = record_of(result)["crossVerification"]["findings"]
    return [(each["title"], each["classification"], each["evidence"]) for each in findings]


def attempts_of(result):
    calls = record_of(result)["executionStatus"]
    return {call["worker"]: call["attempts"] for call in calls if call["call"] == "analyse"}


def test_two_machines_find_what_one_does(world, team):
    scripts = {
        "alpha": {"analyse": finds("Weight is None", "Rounding loses cents")},
        "beta": {"vote": votes(Rounding=REFUTE)},
    }
    machines = [team.join(**{name: steps}) for name, steps in scripts.items()]
    far = world.json(*FAR)
    assert [{call.worker for call in each.agents.calls("analyse")} for each in machines] == [{"alpha"}, {"beta"}]
    assert all(call.cwd.startswith(str(each.world.home)) for each in machines for call in each.agents.calls())
    assert world.git("branch", cwd=team.remote) == ""

    near = machines[0]
    near.agents.add("beta", **scripts["beta"])
    near.world.commit({"cart.py": CART})
    assert findings_of(far) == findings_of(near.world.json(*ASK))
    assert len(findings_of(far)) == 2


@pytest.mark.parametrize(("stop", "words"), [(SIGKILL, "gave no sign of life for 8 s"), (SIGTERM, "gave it up")])
def test_a_stopped_workers_call_is_taken_over(world, team, gate, stop, words):
    world.configure("takeover-timeout = 8")
    doomed = team.join(alpha=held(gate))
    lead = team.start(*FAR, "--workers", "alpha", "--json")
    [call] = eventually(doomed.agents.calls)
    heir = team.join(alpha={})
    doomed.process.send_signal(stop)
    out, err = lead.communicate()
    assert words in err
    assert attempts_of(json.loads(out)) == {"alpha": 2}
    assert len(findings_of(json.loads(out))) == len(heir.agents.calls()) == 1
    assert not is_alive(call.pid)
    assert "Traceback" not in doomed.output


def test_a_killed_lead_finds_its_calls_again(world, team, gate):
    machine = team.join(alpha={}, beta=held(gate))
    lead = team.start(*FAR)
    eventually(lambda: len(machine.agents.calls()) == 2)
    lead.kill()
    lead.wait()
    again = team.start("resume", "--json")
    assert any("phase-4-dispatch" in line for line in again.stderr)
    gate.touch()
    assert attempts_of(result_of(again)) == {"alpha": 1, "beta": 1}
    assert len(machine.agents.calls("analyse")) == 2


@pytest.mark.parametrize("lead_is_dead", [False, True])
def test_cancel_ends_the_agents_on_other_machines(world, team, gate, lead_is_dead):
    machine = team.join(alpha=held(gate), beta=held(gate))
    lead = team.start(*FAR)
    eventually(lambda: len(machine.agents.calls()) == 2)
    if lead_is_dead:
        lead.kill()
        lead.wait()
    world.okstra("cancel")
    eventually(lambda: not any(is_alive(call.pid) for call in machine.agents.calls()))
    assert not machine.agents.finished()

    gate.touch()
    assert attempts_of(world.json("resume")) == {"alpha": 2, "beta": 2}


def test_five_megabytes_go_each_way(team, attempt):
    prompt, text = "Wh€ " * 850_000, "Sø " * 1_300_000
    machine = team.join(alpha={"analyse": {"text": text}})
    reply = attempt(prompt)
    assert min(len(prompt.encode()), len(text.encode())) > 5_000_000
    assert [machine.agents.calls()[0].prompt == prompt, reply.text.strip() == text.strip()] == [True, True]


def test_a_call_that_nobody_serves_fails_and_is_withdrawn(attempt):
    assert attempt("Why?", takeover_timeout=5).problem.reason.startswith("No worker serves alpha.")
    assert attempt("Why?").problem.cause is Cause.INTERRUPTED


def test_a_worker_takes_no_call_that_may_write(team, attempt):
    machine = team.join(alpha={})
    assert "only read-only calls" in attempt("Mend it.", Access.WRITE).problem.reason
    assert not machine.agents.calls()


def test_no_key_reaches_the_server_even_through_tls(world, team, server):
    keys = {"OPENAI_API_KEY": "sk-dummy-of-the-worker", "TEMPORAL_API_KEY": "dummy-key-for-temporal"}
    world.env["ANTHROPIC_API_KEY"] = "sk-dummy-of-the-lead"
    leak = finds(finding("Weight is None", detail=" ".join(keys.values()))) | {"stderr": keys["OPENAI_API_KEY"]}
    with tls_door(world.folder, server.port) as settings:
        machine = team.join(settings | keys, alpha={"analyse": leak}, beta={})
        world.okstra(*FAR, "--directive", "The log shows sk-dummy-of-the-lead.", env=settings)
        machine.process.kill()
    history = eventually(lambda: b"Weight is None" in (kept := server.history(team.namespace)) and kept)
    assert b"The log shows" in history
    assert b"dummy" not in history
    assert not any("TEMPORAL_API_KEY" in call.env for call in machine.agents.calls())


def test_what_cannot_travel_is_refused_before_any_call(world, team):
    machine = team.join(alpha={})
    alone = (*FAR, "--workers", "alpha")
    nobody = world.okstra(*FAR, code=2).stderr
    assert "No worker serves beta." in nobody
    assert "okstra worker --providers beta" in nobody
    assert "--code-remote origin" in world.okstra(*ASK, "--workers", "alpha", code=2).stderr
    assert "nowhere" in world.okstra(*alone, env={"TEMPORAL_NAMESPACE": "nowhere"}, code=2).stderr
    world.write({"cart.py": CART + "# not committed\n"})
    assert "Uncommitted work cannot go" in world.okstra(*alone, code=2).stderr
    assert not machine.agents.calls()
    assert not (world.root / ".okstra/tasks").exists()
    assert world.git("for-each-ref", cwd=team.remote) == ""


def test_an_answer_that_comes_while_the_server_is_down_is_not_paid_for_again(team, server, gate):
    machine = team.join(alpha=held(gate), beta=held(gate))
    lead = team.start(*FAR, "--json")
    eventually(lambda: len(machine.agents.calls()) == 2)
    server.kill()
    gate.touch()
    eventually(lambda: machine.output.count("answered") == 2)
    server.start()
    assert attempts_of(result_of(lead)) == {"alpha": 1, "beta": 1}
    assert len(machine.agents.calls("analyse")) == 2
