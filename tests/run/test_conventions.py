"""Which of the team's rule files the workers get."""

from types import SimpleNamespace

import pytest

from okstra.model.manifest import Profile
from okstra.run.conventions import Conventions


def conventions(files, *paths, prefix=""):
    return Conventions(SimpleNamespace(text_from_top=files.get, prefix=prefix), Profile.rule_files, paths)


def names(files, *paths):
    return [file.name for file in conventions(files, *paths).files]


def test_rules_come_from_every_folder_on_the_way_and_from_no_other():
    wanted = [".claude/CLAUDE.md", "AGENTS.md", "src/CLAUDE.md", "src/pay/AGENTS.md"]
    files = {name: name for name in (*wanted, "docs/AGENTS.md", "src/pay/deep/AGENTS.md", "src/paypal/AGENTS.md")}

    assert names(files, "src/pay/card.py", "../elsewhere.py") == names(files, "src/pay") == wanted


def test_in_a_monorepo_the_way_starts_above_the_project():
    files = {name: name for name in ("apps/AGENTS.md", "apps/blog/AGENTS.md", "apps/shop/pay/AGENTS.md", "style.md")}

    found = conventions(files | {"apps/shop/CLAUDE.md": "@../../style.md"}, "pay/a.py", prefix="apps/shop/").files

    assert {file.name: file.folder for file in found} == {
        "../AGENTS.md": "",
        "CLAUDE.md": "",
        "../../style.md": "",
        "pay/AGENTS.md": "pay",
    }


def test_the_same_text_is_given_once_for_each_folder():
    files = dict.fromkeys(("CLAUDE.md", "AGENTS.md", "a/AGENTS.md", "b/AGENTS.md"), "No floats.")

    assert names(files, "a/x", "b/x") == ["CLAUDE.md", "a/AGENTS.md", "b/AGENTS.md"]


@pytest.mark.parametrize(
    "text", ["@../docs/my\\ style.md", "See @../docs/my\\ style.md.", "- @./../docs/my\\ style.md#tabs"]
)
def test_an_import_is_read_from_beside_its_file(text):
    files = {"src/CLAUDE.md": text, "docs/my style.md": "@more.md", "docs/more.md": "More.", "more.md": "Other."}

    assert names(files, "src/a.py") == ["src/CLAUDE.md", "docs/my style.md", "docs/more.md"]


@pytest.mark.parametrize("text", ["`@a.md`", "```\n@a.md\n```", "me@a.md", "<!-- @a.md -->", "@~/a.md @/a.md @../a.md"])
def test_code_addresses_and_files_outside_are_no_imports(text):
    assert names({"CLAUDE.md": text, "a.md": "A."}) == ["CLAUDE.md"]


def test_a_cycle_is_named_and_two_ways_to_one_file_are_none():
    cycle = conventions({"CLAUDE.md": "@a.md", "a.md": "@b.md", "b.md": "Back to @a.md"})

    assert [file.name for file in cycle.files] == ["CLAUDE.md", "a.md", "b.md"]
    assert ["a.md → b.md → a.md" in warning for warning in cycle.warnings] == [True]
    assert not conventions({"CLAUDE.md": "@AGENTS.md @a.md", "AGENTS.md": "@a.md", "a.md": "A."}).warnings


def test_what_does_not_fit_is_named_and_not_quoted():
    files = {f"{folder}/AGENTS.md": folder * 39_000 for folder in "abc"}

    assert [bool(file.text) for file in conventions(files, *"abc").files] == [True, True, False]
