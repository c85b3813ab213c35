import asyncio
import json
import shlex
from contextlib import ExitStack

import pytest

from okstra.agents.runners.base import Assignment, Site
from okstra.agents.runners.temporal.lead import TemporalRunner
from okstra.app.tasks import find_task, project_at
from okstra.model.calls import Access
from okstra.store.runs import read_manifest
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

    near.process.terminate()
    assert near.process.wait() == 0


def test_a_killed_workers_call_is_taken_over(world, team, gate):
    world.configure("takeover-timeout = 8")
    doomed = team.join(alpha=held(gate))
    lead = team.start(*FAR, "--workers", "alpha", "--json")
    [call] = eventually(doomed.agents.calls)
    heir = team.join(alpha={})
    doomed.process.kill()
    out, err = lead.communicate()
    assert "gave no sign of life for 8 s" in err
    assert attempts_of(json.loads(out)) == {"alpha": 2}
    assert len(findings_of(json.loads(out))) == len(heir.agents.calls()) == 1
    assert not is_alive(call.pid)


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


def test_five_megabytes_go_each_way(inside, team, monkeypatch):
    prompt, detail = "Wh€ " * 850_000, "Sø " * 1_300_000
    machine = team.join(alpha={"analyse": finds(finding("Weight is None", detail=detail))}, beta={})
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    inside.okstra(*FAR, "--workers", "beta", code=5)
    files = find_task(project_at(None), None).run("error-analysis", 1)
    manifest = read_manifest(files)
    assignment = Assignment(
        **dict.fromkeys(("digest", "name", "kind"), "analyse"),
        worker=manifest.roster.lead.but(provider="alpha"),
        access=Access.READ,
        network=False,
        snapshot=manifest.snapshot.commit,
        prompt=prompt,
        answer_schema="{}",
        items=None,
        seconds=60,
        stall_seconds=60,
    )
    runner = TemporalRunner(manifest.settings, files)
    reply = asyncio.run(runner.run(assignment, Site(inside.root, inside.folder / "call.log")))
    assert min(len(prompt.encode()), len(detail.encode())) > 5_000_000
    assert [machine.agents.calls()[-1].prompt == prompt, json.dumps(detail) in reply.text] == [True, True]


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
