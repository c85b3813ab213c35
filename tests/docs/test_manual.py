"""What the manual names must exist."""

import json
import re
import tomllib

import click
import pytest

from okstra.crosscheck.findings import Finding
from okstra.model.settings import ProviderSettings, Settings
from okstra.report.record import Record
from okstra.store.settings import GLOBAL_ONLY, key_name, parse_settings
from tests.docs.pages import PAGES, blocks, headings, rows, spans
from tests.support.commands import every_command, flags_of, invocations, parse
from tests.support.world import CHECKOUT

each_page = pytest.mark.parametrize("page", PAGES)


def faults(lines, *, whole):
    for line in lines:
        for args in invocations(line):
            try:
                parse(args, whole=whole)
            except click.UsageError as error:
                yield f"{line}: {error.format_message()}"


def code_in(page):
    return [span.content for span in spans(page, "code_inline")]


@each_page
def test_every_okstra_command_parses(page):
    typed = "".join(blocks(page, "", "sh", "console")).replace("\\\n", "").splitlines()
    mentioned = [re.sub(r"[][]", "", code) for code in code_in(page) if "COMMAND" not in code]

    assert [*faults(typed, whole=True), *faults(mentioned, whole=False)] == []


@pytest.mark.parametrize(
    "line",
    ["okstra revew", "okstra run x --quik", "x | okstra report --format pdf", "okstra check", "okstra cancel a b"],
)
def test_a_wrong_command_would_be_noticed(line):
    assert list(faults([line], whole=True))


@each_page
def test_every_flag_that_is_named_alone_exists(page):
    real = {flag for context in every_command() for flag in flags_of(context.command)} | {"--help", "--version"}

    assert {code.split()[0] for code in code_in(page) if re.match(r"--\w", code)} - real == set()


@each_page
def test_every_make_target_exists(page):
    named = re.findall(r"(?m)^make ([\w-]+)", "\n".join([*code_in(page), *blocks(page, "sh")]))

    assert set(named) <= set(re.findall(r"(?m)^([\w-]+):", (CHECKOUT / "Makefile").read_text()))


@each_page
def test_every_test_module_or_benchmark_that_is_named_exists(page):
    packages = "|".join(folder.name for folder in (*CHECKOUT.glob("src/okstra/*/"), *CHECKOUT.glob("tests/*/")))
    named = [code for code in code_in(page) if re.fullmatch(rf"({packages}|tests|benchmarks|fuzz)/[\w/]*(\.py)?", code)]

    assert [
        path for path in named if not any((CHECKOUT / top / path).exists() for top in ("", "src/okstra", "tests"))
    ] == []


@each_page
def test_every_example_of_settings_is_valid(page):
    for example in blocks(page, "toml"):
        if "project" not in tomllib.loads(example):  # a package's pyproject.toml
            parse_settings(example, page)


def links(page):
    addresses = (span.attrs.get("href") or span.attrs["src"] for span in spans(page, "link_open", "image"))
    for path, _, anchor in (address.partition("#") for address in addresses if "://" not in address):
        yield ((CHECKOUT / page).parent / path if path else CHECKOUT / page).resolve(), anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings(page)}


@each_page
def test_every_link_leads_somewhere(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]

    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(CHECKOUT.resolve().glob("docs/**/*.md")) - {to for to, _ in links("README.md")} == set()


@pytest.mark.parametrize(
    ("page", "heading", "model"),
    [
        ("docs/reference/settings.md", "Keys", Settings),
        ("docs/reference/settings.md", "An agent's keys", ProviderSettings),
        ("docs/reference/records.md", "The record", Record),
        ("docs/reference/records.md", "A finding", Finding),
    ],
)
def test_a_table_of_keys_has_those_of_its_model(page, heading, model):
    listed = [key for keys, _ in rows(page, heading) for key in keys]

    assert sorted(listed) == sorted(field.alias for field in model.model_fields.values())


def test_the_table_of_settings_gives_the_real_defaults_and_marks_what_a_project_cannot_set():
    defaults, table = Settings().model_dump(mode="json"), rows("docs/reference/settings.md", "Keys")

    literal = {key: json.loads(cells[1].strip("`")) for keys, cells in table for key in keys if cells[1][:1] == "`"}
    assert literal == {key: value for key, value in defaults.items() if value not in (None, [], {})}
    assert {key for keys, cells in table for key in keys if "*Global only.*" in cells[2]} == set(
        map(key_name, GLOBAL_ONLY)
    )
