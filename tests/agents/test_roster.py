import pytest

from okstra.agents.roster import choose_roster, replaced, without
from okstra.model.errors import Refused
from okstra.model.settings import Settings

pytestmark = pytest.mark.usefixtures("inside")


def bot(**more):
    return {"command": ["cat"], "read_only": True, **more}


def settings(providers=None, **values):
    return Settings(providers={"a": bot(), "b": bot(model="b1")} if providers is None else providers, **values)


def shown(*workers):
    return [f"{worker.id}={worker.provider}:{worker.model}" for worker in workers]


def test_a_provider_may_repeat_and_pick_a_model():
    roster = choose_roster(settings(workers="a, b, a:ollama/qwen3:8b, A, a-4"))
    assert shown(*roster.analysers) == [
        *("a=a:default", "b=b:b1", "a-2=a:ollama/qwen3:8b", "a-3=a:default", "a-4=a:default")
    ]


def test_ids_never_collide():
    roster = choose_roster(settings({"a": bot(), "a-2": bot(), "lead": bot()}, workers="a,a,a-2,lead"))
    assert [worker.id for worker in roster.everyone] == ["a", "a-2", "a-2-2", "lead-2", "lead"]


@pytest.mark.parametrize(
    ("workers", "quick", "writes"),
    [(None, False, True), ("a,report-writer", False, True), ("a", False, False), ("a,report-writer", True, False)],
)
def test_there_is_a_writer_by_default_or_when_listed(workers, quick, writes):
    assert bool(choose_roster(settings(workers=workers), writer=not quick).writer) is writes


@pytest.mark.parametrize(
    ("asked", "expected"),
    [(None, "a:m"), ("small", "a:small"), ("b", "b:b1"), ("b:big", "b:big"), ("ollama/q:8b", "a:ollama/q:8b")],
)
def test_lead_and_writer_follow_the_first_analyser_unless_told(asked, expected):
    roster = choose_roster(settings(workers="a:m,b,report-writer", lead_model=asked, report_writer_model=asked))
    assert shown(roster.lead, roster.writer) == [f"lead={expected}", f"report-writer={expected}"]


def test_the_writer_may_be_given_its_model_in_the_list():
    assert shown(choose_roster(settings(workers="a,report-writer:b:x")).writer) == ["report-writer=b:x"]


def test_the_default_is_three_confinable_installed_agents_of_different_vendors():
    providers = {
        "loose": bot(read_only=False),
        "absent": bot(command=["no-such-program"]),
        "empty": {},
        **{name: bot(vendor="acme") for name in ("a", "b")},
        **{name: bot() for name in ("c", "d", "e")},
    }
    assert [worker.id for worker in choose_roster(settings(providers)).analysers] == ["a", "c", "d"]


def test_one_agent_alone_is_used_twice():
    assert [worker.id for worker in choose_roster(settings({"a": bot()})).analysers] == ["a", "a-2"]


def test_a_worker_carries_what_its_settings_say(monkeypatch):
    monkeypatch.setenv("ACME_KEY", "secret")
    own = bot(read_only=False, vendor="acme", note="Scripted.", pass_env=["ACME_KEY"])
    [worker] = choose_roster(settings({"a": own}, workers="a")).analysers
    assert (worker.confined, worker.vendor, worker.note, worker.account) == (False, "acme", "Scripted.", "ACME_KEY")


def test_critic_and_executor():
    roster = choose_roster(settings(workers="a:m", critic="b:x"), executor=True)
    assert shown(roster.critic, roster.executor) == ["critic=b:x", "executor=a:m"]
    assert shown(choose_roster(settings(executor="b"), executor=True).executor) == ["executor=b:b1"]
    assert choose_roster(settings(executor="missing")).executor is None


def test_a_provider_that_runs_elsewhere_need_not_be_installed():
    providers = {"me": {"runner": "native-session"}, "far": bot(command=["elsewhere"]), "a": bot()}
    roster = choose_roster(settings(providers, workers="me,far", runner="temporal", executor="a"), executor=True)
    assert [worker.runner for worker in (*roster.analysers, roster.executor)] == ["native-session", "temporal", "local"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (settings({}), "No agent is installed.*npm install"),
        (settings({"mybot": bot()}, workers="mybto"), "Unknown worker `mybto`. Did you mean mybot"),
        (settings(workers="a", lead_model="c:x"), "Unknown worker `c`"),
        (settings(workers="a", critic="c"), "Unknown worker `c`"),
        (settings({"a": bot(command=["gone"])}, workers="a"), "a is not installed: `gone`"),
        (settings({"a": {}}, workers="a"), "says nothing to run"),
        (settings({"../a": bot()}, workers="../a"), "cannot be a provider's name"),
        (settings(workers="report-writer"), "no analyser"),
        (settings(workers=["a"] * 17), "limit of 16 workers"),
    ],
)
def test_refusals_name_the_cause(given, words):
    with pytest.raises(Refused, match=words):
        choose_roster(given)


def test_sixteen_workers_are_allowed():
    assert len(choose_roster(settings(workers=["a"] * 16 + ["report-writer"])).analysers) == 16


def test_lead_and_writer_leave_with_the_analyser_whose_provider_they_used():
    given = settings(workers="a,b,report-writer", lead_model="only-a-knows-it")
    assert shown(*without(choose_roster(given), "a", given).everyone) == ["b=b:b1", "lead=b:b1", "report-writer=b:b1"]


def test_a_lead_that_was_named_stays():
    given = settings(workers="a,b", lead_model="a:x")
    assert shown(without(choose_roster(given), "a", given).lead) == ["lead=a:x"]


def test_a_replacement_is_named_after_its_provider():
    given = settings(workers="a,b,report-writer")
    roster = choose_roster(given)
    assert shown(*replaced(roster, "a", "b:x", given).analysers) == ["b-2=b:x", "b=b:b1"]
    assert shown(*replaced(roster, "b", "b:x", given).analysers) == ["a=a:default", "b=b:x"]
    assert shown(replaced(roster, "report-writer", "b", given).writer) == ["report-writer=b:b1"]
    assert without(roster, "report-writer", given).writer is None


@pytest.mark.parametrize(("gone", "words"), [("a", "cannot go on"), ("lead", "cannot go on"), ("z", "no worker `z`")])
def test_some_workers_cannot_be_left_out(gone, words):
    given = settings(workers="a")
    with pytest.raises(Refused, match=words):
        without(choose_roster(given), gone, given)
