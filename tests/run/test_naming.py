import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.run.brief import parse_brief
from okstra.run.naming import task_id_for, task_id_in
from okstra.store.catalog import DEFAULT_GROUP
from okstra.store.project import project_at
from okstra.store.tasks import register
from okstra.text import digest, slug


def named(text, stem=None):
    return task_id_for(parse_brief(text), stem)


@pytest.mark.parametrize(
    ("name", "slugged"), [("DEV-7311", "dev-7311"), ("../Größe é.lock", "grosse-e-lock"), ("-a@{b}..c", "a-b-c")]
)
def test_a_slug_keeps_the_words(name, slugged):
    assert slug(name) == slugged


@given(st.text(max_size=200))
def test_any_name_gives_a_safe_slug_that_is_its_own_slug(name):
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", slug(name))
    assert len(slug(name)) <= 60
    assert slug(slug(name)) == slug(name)


def test_names_that_lose_letters_stay_apart():
    names = ["결제", "환불", "api 결제", "api 환불", "api", "🙂", "🙃", "...", "", "x" * 70 + "a", "x" * 70 + "b"]

    assert len(set(map(slug, names))) == len(names)
    assert (len(slug("x" * 61)), slug("x" * 60), slug("x" * 50 + " y" * 9).count("-")) == (60, "x" * 60, 1)
    assert slug("결제") == slug("\u1100\u1167\u11af\u110c\u1166"), "as macOS spells it"


@pytest.mark.parametrize(
    ("text", "stem", "task_id"),
    [
        ("---\nid: Cards\ntickets: DEV-1\n---\nx", "gift", "cards"),
        ("Checkout doesn't load", None, "checkout-doesnt-load-[0-9a-f]{8}"),
        ("Ticket: DEV-1", "gift", "dev-1"),
        ("Tickets: DEV-1, DEV-2", "Gift Cards", "gift-cards"),
        ("# Checkout fails for gift cards today", "issue (2)", "checkout-fails-for-gift-cards-[0-9a-f]{8}"),
    ],
)
def test_a_task_is_named_by_the_best_that_its_brief_offers(text, stem, task_id):
    assert re.fullmatch(task_id, named(text, stem))


def test_the_same_question_is_the_same_task_and_no_other_is():
    assert named("Is a > b?") == named("is a  > b?\n") != named("Is a < b?")


def test_an_edited_file_stays_the_same_task():
    assert named("# Add discount codes\nSoon.", "brief") == named("# Add discount codes\nNow.", "brief")


@pytest.mark.parametrize(("title", "stem"), [("Add discount codes", None), ("Bug report", "brief")])
def test_a_shared_title_is_not_the_same_task_unless_it_is_a_files_and_tells_it_from_others(title, stem):
    assert named(f"# {title}\nFor carts.", stem) != named(f"# {title}\nFor orders.", stem)


FORM = "### What version are you running?\n\n{}\n"


def ids_of(world, **texts):
    project = project_at(world.root)
    return [task_id_in(project, parse_brief(FORM.format(text)), world.root / name) for name, text in texts.items()]


def test_two_issues_on_one_form_are_two_tasks(inside):
    assert len(set(ids_of(inside, **{"issue.md": "1.0", "issue-2.md": "2.0", "other/issue.md": "3.0"}))) == 3


@pytest.mark.parametrize("heading", ["### {}", "**{}**"])
def test_a_file_that_is_overwritten_with_another_issue_is_another_task_and_an_edited_one_is_not(inside, heading):
    project = project_at(inside.root)

    def run_with(words):
        answers = {"What version are you running?": "1.0", "What went wrong?": words, "Checks": "- [x] I have read it"}
        brief = parse_brief("".join(f"{heading.format(name)}\n\n{text}\n\n" for name, text in answers.items()))
        task = project.task(DEFAULT_GROUP, task_id_in(project, brief, inside.root / "issue.md"))
        register(task, brief, brief_path="issue.md")
        return task.id

    texts = ["The cart crashes on a gift card.", "Tax on books is rounded down.", "The login page is blank at night."]
    ids = [run_with(text) for text in texts]

    assert len(set(ids)) == 3
    assert [run_with(f"{text} It began on Monday, after the upgrade.") for text in texts] == ids


def test_a_file_with_a_title_of_its_own_stays_one_task_however_it_is_rewritten(inside):
    project, path = project_at(inside.root), inside.root / "issue.md"
    first, second = (parse_brief(f"# Add discount codes\n## Why\n{why}\n") for why in ("Sales ask.", "To sell more."))
    task = project.task(DEFAULT_GROUP, task_id_in(project, first, path))
    register(task, first, brief_path="issue.md")

    assert task_id_in(project, second, path) == task.id


@pytest.mark.parametrize(("file", "recorded"), [("issue.md", "issue.md"), ("/downloads/issue.md", None)])
def test_a_task_that_was_named_by_its_title_alone_keeps_its_id_for_its_own_file(inside, file, recorded):
    old = f"what-version-are-you-running-{digest('what version are you running?')[:8]}"
    register(project_at(inside.root).task(DEFAULT_GROUP, old), parse_brief(FORM.format("1.0")), brief_path=recorded)

    own, other = ids_of(inside, **{file: "1.0\nEdited.", "issue-2.md": "2.0"})

    assert own == old != other
