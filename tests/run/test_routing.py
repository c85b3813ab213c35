import pytest

from tests.support.scripted import CRASH, FAILURE, finds, record_of

pytestmark = pytest.mark.usefixtures("quickly")
AT_ITS_LIMIT = {"exit": 1, "stderr": "You've hit your usage limit."}


def kinds(record):
    return [call["call"] for call in record["executionStatus"]]


def test_one_call_chooses_the_phase_and_is_part_of_its_cost(world, pair):
    pair.script("alpha", route={"answer": {"phase": "question"}})

    record = record_of(world.json("run", "합계는 어디서 계산되나요?", "--quick"))

    assert record["header"]["taskType"] == "question"
    assert kinds(record) == ["route", "analyse", "analyse", "group"]
    assert not record["executionStatus"][0]["superseded"]
    assert "합계는 어디서 계산되나요?" in pair.calls("route")[0].prompt
    world.okstra("run-audit")


def test_a_failed_call_leads_to_discovery_and_fails_nothing(world, pair):
    pair.script("alpha", route=CRASH)

    done = world.okstra("run", FAILURE, "--quick")

    assert "so the task starts in requirements-discovery" in done.stdout
    assert world.json("status")["failedCalls"] == 0


def test_a_call_at_a_usage_limit_leads_to_discovery_and_leaves_a_run_to_resume(world, pair):
    pair.script("alpha", route=AT_ITS_LIMIT, analyse=[AT_ITS_LIMIT, finds()])

    paused = world.okstra("run", FAILURE, "--quick", code=3)
    record = record_of(world.json("resume"))

    assert "so the task starts in requirements-discovery" in paused.stdout
    assert record["header"]["taskType"] == "requirements-discovery"
    assert (len(pair.calls("route")), len(pair.calls("analyse", worker="beta"))) == (1, 1)
    world.okstra("run-audit")


def test_the_choice_is_not_handed_off(world, agents):
    world.configure('[providers.host]\nrunner = "native-session"\n[providers.guest]\nrunner = "native-session"')

    paused = world.json("run", FAILURE, "--workers", "host,guest", "--quick", code=3)

    assert paused["next"].startswith("okstra resume")
    assert world.json("status")["taskType"] == "requirements-discovery"


def test_a_batch_waits_for_a_call_at_a_usage_limit(world, pair):
    limit = AT_ITS_LIMIT | {"stderr": "You've hit your usage limit. Try again in 1 second."}
    pair.script("alpha", route=[limit, {"answer": {"phase": "question"}}])
    world.commit({"briefs/a.md": "Where is the total?"})

    (row,) = world.json("batch", "briefs", "--quick", "--wait")["briefs"]

    assert record_of(row)["header"]["taskType"] == "question"


def test_the_call_counts_against_the_cap_and_is_not_paid_twice(world, pair):
    world.okstra("run", FAILURE, "--max-calls", "1", code=3)
    assert [call.call for call in pair.calls()] == ["route"]

    record = record_of(world.json("resume", "--max-calls", "5"))

    assert kinds(record) == ["route", "analyse", "analyse", "group", "write"]
    assert len(pair.calls()) == 5


def test_a_dry_run_and_a_brief_check_only_say_that_a_call_will_choose(world, pair):
    for command in (["run", FAILURE, "--dry-run"], ["brief", "check", FAILURE]):
        assert "one small call will choose" in world.okstra(*command).stdout

    assert not pair.calls()
    assert not (world.root / ".okstra").exists()


def test_a_batch_asks_once_for_each_brief_that_does_not_say(world, pair):
    world.commit({"briefs/a.md": FAILURE, "briefs/b.md": "---\ntask-type: question\n---\nWhere is the total?"})

    for _ in range(2):
        world.okstra("batch", "briefs", "--quick")

    assert (len(pair.calls("route")), len(pair.calls("analyse"))) == (1, 4)


def test_the_price_comes_first_and_history_is_only_told_where_there_is_some(world, pair):
    first = world.okstra("run", FAILURE, "--task-type", "error-analysis").stdout
    second = world.okstra("run", "The total is empty", "--dry-run").stdout

    assert "To a verified branch: about 13 calls" in first
    assert "earlier run" not in first
    assert "Going by 1 earlier run of this project, error-analysis alone will take about" in second
    assert "their cost was not reported" in second


def test_a_brief_in_a_file_has_its_phase_chosen_too(world, pair):
    world.write({"bug.md": f"# Gift cards\n\n{FAILURE}\n"})

    assert record_of(world.json("run", "bug.md", "--quick"))["header"]["taskType"] == "error-analysis"
