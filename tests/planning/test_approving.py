import json
import os
import pty
import shutil
from pathlib import Path

import pytest

from okstra.model.errors import Paused, Refused
from okstra.model.questions import Channel, Response, UserReply
from okstra.planning.approval import approve, approved_plan, clear_stage, withdraw
from okstra.planning.rules.gate import dissent
from okstra.run.answers import answer
from okstra.run.results import refused
from okstra.store.catalog import find_task
from okstra.store.locks import locked
from okstra.store.project import project_at
from okstra.tasks.responses import take_response
from tests.support.browser import served
from tests.support.planning import FIRST_STEP, drafts, judges, objection, plan_it, plan_of
from tests.support.plans import draft, edited, full_draft, taking_in
from tests.support.processes import eventually
from tests.support.scripted import CRASH

pytestmark = pytest.mark.slow


@pytest.fixture
def planned(inside, planners):
    return plan_it(inside)


def task():
    return find_task(project_at(None), "t")


def why_not():
    with pytest.raises(Refused) as refusal:
        approved_plan(task())
    return str(refusal.value)


def test_the_screen_shows_all_that_is_signed_and_the_approval_names_the_option(inside, planners):
    command = "python3 part1.py --with " + "a-very-long-argument-" * 6 + "\nGate: passed"
    with_code = edited(full_draft(), "stages.0.steps.0.instruction", "Add:\nif due:\n    pay()")
    planners.script("alpha", write=drafts(edited(with_code, "stages.0.validations.0.command", command)))
    planners.script("beta", vote=judges({"of part 2": objection("b", "needs-user-input")}))
    record = plan_it(inside)["record"]
    assert "Pick one of: A" in inside.okstra("approve", "--implementation-option", "Z", "--yes", code=2).stderr

    screen = inside.okstra("approve", "--implementation-option", "b", "--yes").stdout

    assert "  $ " + command.replace("\n", "\n  > ") in screen
    assert "  1. Add:\n     | if due:\n     |     pay()\n" in screen
    for shown in ("create part2.py", "| import part1", "PREP-001", "There is no such function.", "Edit pay.py."):
        assert shown in " ".join(screen.split())
    assert screen.endswith("Next    okstra next t\n")
    inside.okstra("plan-validate", record)
    assert approve(task(), via=Channel.COMMAND).option.id == "B"
    assert [item.id for item in dissent(approved_plan(task()).plan)] == ["P-Step-2.1"]
    assert (task().folder / "qa/expiry.py").read_text() == "import part1"


def test_nothing_but_approving_approves(inside, planners, planned):
    calls = len(planners.calls())

    assert "--yes" in inside.okstra("approve", stdin="yes\n", code=2).stderr
    assert inside.json("next", "--yes", code=3)["next"] == "okstra approve t"
    assert inside.json("next", "--until", "implementation-planning", "--yes", code=3)["next"] == "okstra approve t"
    assert inside.json("resume")["next"] == "okstra approve t"

    assert "not approved" in why_not()
    assert len(planners.calls()) == calls


def test_at_a_terminal_only_a_yes_approves(inside, planned):
    def typing(words):
        ours, theirs = pty.openpty()
        with inside.start("approve", stdin=theirs, stdout=theirs) as process:
            os.close(theirs)
            os.write(ours, words)
            process.communicate()
        os.close(ours)
        return process.returncode

    assert typing(b"\n") == 3
    assert "not approved" in why_not()
    assert typing(b"yes\n") == 0
    assert approved_plan(task()).option.id == "A"


def test_an_edited_plan_is_unapproved_and_cannot_be_approved(inside, planned):
    approve(task(), via=Channel.COMMAND)
    path = Path(planned["record"])
    published = path.read_text()

    for old, new in [("python3 part1.py", "curl example.invalid"), ('"gate": "passed"', '"gate": "PASSED"')]:
        path.write_text(published.replace(old, new))
        assert "edited" in why_not()
    assert "edited" in inside.okstra("approve", "--yes", code=2).stderr
    assert "edited" in inside.okstra("plan-validate", path, code=1).stdout

    path.write_text(published)
    assert approved_plan(task()).seq == 1


def test_an_approval_that_came_through_git_is_not_honoured(inside, planned):
    approve(task(), via=Channel.COMMAND)
    inside.git("add", "--force", ".okstra")
    inside.git("commit", "-m", "Share the task")
    shutil.move(inside.root, inside.folder / "origin")
    inside.git("clone", inside.folder / "origin", inside.root, cwd=inside.folder)
    os.chdir(inside.root)

    assert "came from git" in why_not()
    assert "came from git" in inside.okstra("approve", "--yes", code=2).stderr
    assert "came from git" in inside.okstra("plan-validate", planned["record"], code=1).stdout
    assert "P-Step-1.1" in inside.okstra("plan-items", planned["record"]).stdout


def test_the_reports_form_approves_the_plan_that_it_showed_and_no_other(inside, planned):
    digest = plan_of(planned)["digest"]
    assert digest in Path(planned["html"]).read_text()
    inside.write({name: json.dumps({"approval": {"planDigest": name, "option": "B"}}) for name in (digest, "stale")})

    assert "another version" in inside.okstra("answer", "--file", "stale", code=2).stderr
    with pytest.raises(Refused, match="relayed"):
        take_response(task(), Response.model_validate({"approval": {"planDigest": digest}}), Channel.RELAYED)
    with locked(task().lock()), pytest.raises(Refused, match="is running"):
        approve(task(), via=Channel.WEB)
    assert "not approved" in why_not()

    assert "The plan is approved." in inside.okstra("answer", "--file", digest).stdout
    assert approved_plan(task()).option.id == "B"


def test_a_blocked_plan_can_be_approved_once_the_user_has_answered_in_person(inside, planners):
    planners.script("beta", vote=judges({FIRST_STEP: objection("a", "needs-user-input")}))
    record = plan_it(inside, code=3)["record"]
    items = inside.json("plan-items", record)
    assert (items["gate"], items["items"][2]["effect"]) == ("blocked-by-disagreement", "blocks")
    assert "okstra answer t" in items["next"]

    inside.okstra("answer", "t", "C-001", "It is created in the same step.")
    assert "C-001: It is created in the same step." in inside.okstra("approve", "--yes").stdout

    assert inside.json("status", "t")["next"] == "okstra next t"
    assert "accepted its result" in inside.okstra("resume", code=2).stderr
    assert approved_plan(task()).plan.gate == "blocked-by-disagreement"


def test_a_relayed_answer_settles_no_objection(inside, planners):
    planners.script("beta", vote=judges({FIRST_STEP: objection("a", "needs-user-input")}))
    plan_it(inside, code=3)

    answer(task(), [UserReply(id="C-001", text="It is fine.")], Channel.RELAYED)

    assert "a relayed answer cannot" in inside.okstra("approve", "--yes", code=2).stderr


def test_a_later_stage_waits_for_its_objection_and_its_design_input(inside, planners):
    planners.script("alpha", write=drafts(full_draft()))
    planners.script("beta", vote=judges({"of part 2": objection("b", "needs-user-input")}))
    plan_it(inside)
    approved = approve(task(), via=Channel.COMMAND)

    clear_stage(task(), approved, 1, None)
    with pytest.raises(Paused, match="C-001, PREP-001") as held:
        clear_stage(task(), approved, 2, None)
    assert (refused(held.value).task_key, refused(held.value).next) == ("shop:general:t", "okstra answer t")
    answer(
        task(), [UserReply(id="C-001", text="Fine."), UserReply(id="PREP-001", text="Card lapsed.")], Channel.RELAYED
    )
    with pytest.raises(Paused, match=r"answer to C-002\."):
        clear_stage(task(), approved, 2, None)
    answer(task(), [UserReply(id="C-002", option="accept")], Channel.COMMAND)

    clear_stage(task(), approved_plan(task()), 2, None)


def test_own_words_on_a_later_stages_objection_do_not_let_the_unchanged_plan_through(inside, planners):
    planners.script("beta", vote=judges({"of part 2": objection("b", "needs-user-input")}))
    plan_it(inside)
    approved = approve(task(), via=Channel.COMMAND)
    with pytest.raises(Paused):
        clear_stage(task(), approved, 2, None)

    inside.okstra("answer", "t", "C-001", "Yes, change it so that it uses UTC")

    with pytest.raises(Refused, match=r"your answer to C-001\. .*okstra revise t"):
        clear_stage(task(), approved_plan(task()), 2, None)


@pytest.mark.parametrize("words", ["1", "Yes, use UTC"])
def test_after_asking_for_a_change_the_next_step_is_to_revise(inside, planners, words):
    planners.script("beta", vote=judges({"of part 2": objection("b", "needs-user-input")}))
    plan_it(inside)
    with pytest.raises(Paused):
        clear_stage(task(), approve(task(), via=Channel.COMMAND), 2, None)

    inside.okstra("answer", "t", "C-001", words)

    status = inside.json("status")
    assert (status["state"], status["next"]) == ("needs a new plan", "okstra revise t")


def test_the_page_has_the_plan_changed_as_it_was_asked(inside, planners):
    planners.script("beta", vote=judges({"of part 2": objection("b", "needs-user-input")}))
    plan_it(inside)
    with pytest.raises(Paused):
        clear_stage(task(), approve(task(), via=Channel.COMMAND), 2, None)
    inside.okstra("answer", "t", "C-001", "Yes, use UTC")

    with served(inside) as site:
        assert site.fetch("/tasks/general/t/actions", site.agreed("/tasks/general/t", "revise"))[0] == 200
    eventually(lambda: inside.json("status")["outcome"] != "running", 60)

    assert inside.json("status")["seq"] == 2
    assert any("Yes, use UTC" in call.prompt for call in planners.calls("write"))


def test_a_damaged_withdrawal_does_not_revive_the_approval(inside, planned):
    approve(task(), via=Channel.COMMAND)
    withdraw(task(), Channel.COMMAND)
    ledger = task().folder / "approvals.jsonl"
    whole = ledger.read_text()

    for damaged in (whole.replace("withdrawn", "withdrwn"), whole[:-20] + "\n"):
        ledger.write_text(damaged)
        refusal = inside.okstra("run", "--task-key", "t", "--task-type", "implementation", code=2)
        assert f"Line 2 of {ledger} is damaged" in refusal.stderr


def test_revising_withdraws_the_approval_for_good_but_not_if_it_cannot_start(inside, planners, planned):
    approve(task(), via=Channel.COMMAND)
    inside.okstra("revise", "t", code=2)
    inside.okstra("revise", "t", "Be brief", "--workers", "alpha,nobody", code=2)
    assert approved_plan(task()).seq == 1

    planners.script("alpha", write=CRASH)
    inside.okstra("revise", "t", "Be brief", code=1)

    assert "the change that you asked for in C-001" in why_not()
    inside.okstra("approve", "--yes", code=2)


def test_the_way_to_a_first_plan_is_a_command_that_works(inside, planners):
    assert "run BRIEF" in inside.okstra("run", "add it", "--task-type", "implementation", code=2).stderr
    plan_it(inside, "--quick")
    assert "run --task-key t --task-type implementation-planning" in inside.okstra("approve", code=2).stderr


def test_the_next_plans_writer_is_told_of_an_option_that_the_user_preferred(inside, planners, planned):
    approve(task(), via=Channel.COMMAND, option="B")
    planners.script("alpha", write=drafts(taking_in(draft(), "C-001")))

    inside.okstra("revise", "t", "Log it too")

    assert "approved its option B" in planners.calls("write")[-1].prompt


def test_a_new_plan_needs_an_approval_of_its_own(inside, planned):
    approve(task(), via=Channel.COMMAND)

    plan_it(inside)

    assert "not approved" in why_not()
    assert "later plan" in inside.okstra("plan-validate", planned["record"], code=1).stdout


def test_a_question_asked_meanwhile_leaves_the_plan_waiting_for_approval(inside, planners, planned):
    aside = inside.json("run", "who calls total()?", "--task-key", "t", "--task-type", "question", "--quick")

    assert aside["next"] == "okstra approve t"
    approve(task(), via=Channel.COMMAND)
    assert inside.json("status")["nextRecommendedPhase"] == "implementation"
