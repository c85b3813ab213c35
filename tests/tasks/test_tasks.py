"""Looking tasks up, and the user's own status of them."""

import json

import pytest

from okstra.model.errors import OkstraError
from okstra.model.questions import Question
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from okstra.tasks.history import work_records
from okstra.text import digest
from tests.support.in_process import cli, printed, refusal


@pytest.fixture
def register(inside):
    def one(group, name, more=""):
        brief = f".okstra/briefs/{group}-{name}.md"
        inside.write({brief: f"---\ntask-group: {group}\ntask-id: {name}\n---\n# About {name}\n\n{more}"})
        cli("set-work-status", brief, "todo")
        return find_task(project_at(None), f"{group}:{name}")

    return one


def test_with_no_task_the_listings_are_empty_and_create_nothing(inside):
    assert printed("status")["taskKey"] is None
    assert printed("task-list")["tasks"] == []
    assert "no task" in refusal("task-show")
    assert list(inside.root.iterdir()) == []


@pytest.mark.parametrize("name", ["dev-1", "DEV-1", "billing:dev-1", "shop:billing:dev-1"])
def test_a_task_is_found_by_any_end_of_its_key(register, name):
    register("billing", "dev-1")

    assert cli("resolve-task-key", name).stdout == "shop:billing:dev-1\n"
    assert printed("status", name)["next"] == "okstra next dev-1"


@pytest.mark.parametrize("command", ["status", "task-show", "resolve-task-key", "report"])
def test_an_ambiguous_id_lists_its_matches(register, command):
    register("a", "t"), register("b", "t")

    assert "shop:a:t, shop:b:t" in refusal(command, "t")
    assert "no task “u”" in refusal(command, "u")
    assert {task["next"] for task in printed("task-list")["tasks"]} == {"okstra next shop:a:t", "okstra next shop:b:t"}


@pytest.mark.parametrize("content", ["", "[]", '{"schemaVersion": 1}', '{"schemaVersion": 99}'])
def test_a_damaged_task_is_named_and_hides_no_other(register, content):
    register("a", "whole")
    register("a", "broken").manifest.write_text(content)

    for command in ("status", "task-list"):
        result = cli(command)
        assert ("whole" in result.stdout, "shop:a:broken" in result.stderr) == (True, True)
    assert "task-manifest.json" in refusal("status", "broken")

    find_task(project_at(None), "whole").manifest.write_text(content)
    assert all(cli(command).stdout.startswith("No task could be read") for command in ("status", "task-list"))


def test_finishing_a_task_without_a_run_needs_a_note_and_notes_form_a_chain(inside, register):
    task = register("a", "t")
    assert "needs a note" in refusal("set-work-status", "t", "done")
    assert printed("status")["workStatus"] == "todo"
    inside.write({"note.txt": "Mended by hand.\r\n".encode("utf-16")})

    cli("set-work-status", "t", "blocked", "--note", "No access.")
    cli("set-work-status", "t", "done", "--note-file", "note.txt")

    shown, (first, second) = printed("task-show", "t"), work_records(task)
    assert (shown["workStatus"], shown["registrationSource"]) == ("done", "direct")
    assert [each["text"] for each in shown["decisions"]] == ["blocked: No access.", "done: Mended by hand."]
    earlier = (task.folder / "work-records" / f"{second.previous}.json").read_text()
    assert (first.previous, digest(earlier), json.loads(earlier)["note"]) == (None, second.previous, "No access.")


def test_a_cycle_among_related_tasks_is_refused_and_registers_nothing(register):
    register("a", "one", "## Related Task Graph\n- depends-on: two\n")

    with pytest.raises(OkstraError, match=r"two depends-on one depends-on two|one depends-on two depends-on one"):
        register("a", "two", "## Related Task Graph\n- depends-on: one\n")

    assert [task["taskKey"] for task in printed("task-list")["tasks"]] == ["shop:a:one"]


def test_a_sibling_hears_of_finished_work_and_the_map_comes_only_when_asked_for(inside, pair, register):
    inside.commit({"cart.py": "changed\n"})
    register("a", "one"), register("a", "two")
    cli("set-work-status", "one", "done", "--note", "Mended by hand.")

    plain, mapped = (printed("run", "--task-key", "two", "--dry-run", *more)["prompt"] for more in ([], ["--repo-map"]))

    assert "not cross-verified: Mended by hand." in plain
    assert ("cart.py (2 commits)" in plain, "cart.py (2 commits)" in mapped) == (False, True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--task-id", "u"], "different tasks"),
        (["--task-group", "b"], "different tasks"),
        (["--clarification-response", "answers.json"], "takes in no answers"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(inside, pair, register, flags, words):
    register("a", "t")
    question = Question(kind="decision", statement="Which way?", origin="F-001")
    QuestionLedger(project_at(None).task("a", "t")).enter([question])
    inside.write({"answers.json": '{"answers": [{"id": "C-001", "text": "This way."}]}'})

    assert words in refusal("run", "--task-key", "a:t", "--dry-run", *flags)


def test_a_sentence_without_quotes_is_shown_with_them(inside):
    assert '"why is it slow"' in cli("run", "why", "is", "it", "slow").stderr
