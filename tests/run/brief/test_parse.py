import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.run.brief import confirms_scope, parse_brief

HEADINGS = [
    *(
        "# {}",
        "### {}",
        "##{}",
        "## {} ##",
        "## {}:",
        "## **{}**",
        "## 2. {}",
        "## ✅ {} (required)",
        "{}\n===",
        "{}\n---",
    ),
    *("**{}**", "**{}:**", "**{}**:", "__{}__", "*{}*", "{}:", "{}", "h2. {}", "== {} ==", "<h3>{}</h3>", "[{}]"),
]
BULLETS = [
    "- ",
    "* ",
    "+ ",
    "1. ",
    "2) ",
    "(a) ",
    "- [x] ",
    "• ",
    "– ",
    "   - ",
    "\t* ",
    "> - ",
    "-\u00a0",
    "",
]
SECTIONS = {
    "Expected Behavior": ["Gift cards check out.", "The total is right."],
    "Preserved Behavior": ["Books are taxed."],
    "Expected Outcome": ["Support hears no more of it."],
    "Expected State": ["version: 2", "TAX_MODE=eu"],
    "Related Task Graph": ["depends-on: dev-1"],
    "Reporter Confirmations": ["Scope: the checkout only."],
    "Tickets": ["DEV-7, DEV-8"],
    "Additional Context": ["Nothing to list."],
}


def written(heading="## {}", bullet="- ", case=str):
    parts = [f"{heading.format(case(name))}\n\n" + "".join(f"{bullet}{e}\n" for e in s) for name, s in SECTIONS.items()]
    return "\n".join(["Gift cards\n", *parts])


def read(text):
    return parse_brief(text).model_dump(exclude={"text", "sha256"}, exclude_defaults=True, by_alias=False)


def items(text):
    return [(item.id, item.text) for item in parse_brief(text).items]


def test_every_section_is_read():
    assert read(written()) == {
        "title": "Gift cards",
        "tickets": ["DEV-7", "DEV-8"],
        "items": [
            {"id": "EB-001", "text": "Gift cards check out."},
            {"id": "EB-002", "text": "The total is right."},
            {"id": "PB-001", "text": "Books are taxed."},
            {"id": "EO-001", "text": "Support hears no more of it."},
        ],
        "expected_state": ["version: 2", "TAX_MODE=eu"],
        "related": [{"relation": "depends-on", "task": "dev-1"}],
        "confirmations": ["Scope: the checkout only."],
    }


@pytest.mark.parametrize("heading", HEADINGS)
def test_any_style_of_heading_and_list_reads_the_same(heading):
    plain = read(written())

    for bullet in BULLETS:
        assert read(written(heading, bullet)) == plain, bullet


@pytest.mark.parametrize("case", [str.upper, str.lower, lambda name: name.replace("vior", "viours")])
def test_letter_case_and_british_spelling_do_not_matter(case):
    assert read(written(case=case)) == read(written())


@pytest.mark.parametrize(
    "item",
    [
        "EB-007: a",
        "EB-007 a",
        "**EB-007**: a",
        "**EB-007:** a",
        "[eb-7] a",
        "`EB-007` — a",
        "EB007. a",
        "| EB-007 | a |",
    ],
)
def test_an_id_is_kept_however_it_is_written(item):
    assert items(f"## Expected behavior\n{item}") == items(f"Add it.\n\n{item}") == [("EB-007", "a")]


def test_colour_codes_and_invisible_characters_hide_no_heading():
    assert items("Title\n\x1b[1m\ufeff## Expected behavior\x1b[0m\n\u200b- a\n") == [("EB-001", "a")]


def test_items_that_are_headings_themselves_are_kept():
    assert items("## Expected behavior\n### EB-004: a\n### EB-005\n\nb\n") == [("EB-004", "a"), ("EB-005", "b")]


def test_unnumbered_and_repeated_ids_take_free_ones():
    text = "## Expected behavior\n- a\n- EB-001: b\n- EB-001: c\n"

    assert items(text) == [("EB-002", "a"), ("EB-001", "b"), ("EB-003", "c")]
    assert parse_brief(text).warnings == ["EB-001 is used more than once; a later one is read as EB-003."]


def test_an_item_keeps_its_wrapped_lines_sub_bullets_and_code():
    text = (
        "## Expected behavior\nAll of these:\n- [ ] One\n  wrapped\n  - under\n### Output\n- It prints:\n```\nok\n```\n"
    )

    assert items(text) == [("EB-001", "One wrapped - under"), ("EB-002", "It prints: ok")]


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        ("The total is\nrounded up", ["The total is rounded up"]),
        (f"{'Long ' * 12}in\nUTC", [f"{'Long ' * 12}in UTC"]),
        ("It adds\nIt rounds", ["It adds", "It rounds"]),
        ("it adds\nit rounds", ["it adds", "it rounds"]),
        ("It adds.\nit rounds", ["It adds.", "it rounds"]),
        ("It adds\n\nit rounds", ["It adds", "it rounds"]),
        ("EB-001: It shows:\n- the tax", ["It shows: - the tax"]),
        ("- It prints\n```\n1. ok\n```", ["It prints 1. ok"]),
        ("||Case||Total||\n|Empty|0|\n|full|9|", ["Empty | 0", "full | 9"]),
        ("<p>It adds.</p>\nN/A", ["It adds."]),
    ],
)
def test_lines_are_one_item_only_where_one_goes_on_from_another(lines, texts):
    assert [text for _, text in items(f"## Expected behavior\n{lines}")] == texts


def test_expected_values_stand_one_to_a_line():
    assert parse_brief("## Expected state\nTAX_MODE=eu\ndebug=0").expected_state == ["TAX_MODE=eu", "debug=0"]


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("## Expected behavior\n- a\n## Other\n- b", "a"),
        ("## Expected behavior\n- a\n### Other\n- b", "a b"),
        ("## Expected behavior\n- a\n### Logs\n- b", "a"),
        ("## Expected behavior\n- a\n\nOther\n-----\n- b", "a"),
        ("# Expected behavior\n- a\n\nOther\n-----\n- b", "a b"),
        ("# Expected behavior\n- a\n\nOther.\n===\n- b", "a"),
        ("## Expected behavior\nA.\n-----\nB\n***\n- c\n-----\n- d", "A. B c d"),
        ("## Expected behavior\n#12", "#12"),
        ("## Expected behavior: a\n- b", "a b"),
        ("Expected behavior:\nOn mobile:\n- a\n\nOther:\n- b", "a"),
        ("**Expected behavior**\n- a\n\n**Version**: 2\n- b", "a"),
        ("**Expected behavior:** a b", "a b"),
        ("**Expected behavior** is unclear", ""),
        ("Expected behavior.\n- a", ""),
        ("expected\n- a", ""),
        ("Expected: 3", ""),
        ("Expected: three rows", "three rows"),
    ],
)
def test_where_a_section_begins_and_ends(text, texts):
    assert " ".join(each for _, each in items(f"Title\n\n{text}")) == texts


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("- a <!-- x -->b<!-- y -->c", ["a bc"]),
        ("- `<!--` opens, `-->` closes", ["`<!--` opens, `-->` closes"]),
        ("- a\n<!-- x\n```\n- y -->\n- b\n```", ["a", "b"]),
        ("- a <!-- x\n\n- y -->\n- b", ["a", "b"]),
        ("- a\n```\nlog```\n- b\n```\n## Logs\n```", ["a log", "b ## Logs"]),
        ("- a\n  ```\n  ## Logs\n  ```\n- b", ["a ## Logs", "b"]),
        ("- a\n<pre>\n## Logs\n</pre>\n```\n```\n- b", ["a ## Logs", "b"]),
    ],
)
def test_a_comment_or_a_block_of_code_hides_only_what_it_holds(text, texts):
    assert [each for _, each in items(f"## Expected behavior\n{text}")] == texts


def test_plain_lines_above_a_rule_are_not_lost():
    assert items("## Expected behavior\nIt works\n---\n") == [("EB-001", "It works")]


def test_a_tracker_issue_is_read_past_its_comments_logs_and_screenshots():
    brief = parse_brief(
        "<!-- Thanks!\n## Expected behavior\n- from the template\n-->\n"
        "**Describe the bug**\nPaying with a gift card shows a blank page.\n\n"
        "**Expected behavior**\n<!-- Be brief -->\nThe order is placed.\n![shot](https://example.invalid/a.png)\n\n"
        "**Actual behavior**\nNothing.\n\n"
        "### Logs\n```text\n# Expected Outcome\n- intent-check: no\nExpected: three rows\n```\n"
        "### Preserved behavior\n\n_No response_\n"
    )

    assert brief.title == "Paying with a gift card shows a blank page."
    assert [(item.id, item.text) for item in brief.items] == [("EB-001", "The order is placed.")]
    assert not brief.hypotheses


def test_wiki_markup_numbers_its_lists_with_hashes():
    text = "h2. Expected behaviour\n# One\n## under\n# Two !shot.png|thumbnail!\nh2. Logs\n"
    text += "{code:java}\nh2. Tickets\nX-1\n{code}"

    assert items(text) == [("EB-001", "One - under"), ("EB-002", "Two")]
    assert not parse_brief(text).tickets


@pytest.mark.parametrize("slip", ["```", "<!-- oops"])
def test_what_is_never_closed_hides_nothing(slip):
    assert items(f"Title\n{slip}\n## Expected behavior\n- a\n") == [("EB-001", "a")]


@pytest.mark.parametrize(
    "text",
    [
        "---\ntickets: [DEV-1, '#12']\n---\nx",
        "---\nTickets: DEV-1, #12\n---\nx",
        "\n---\nticket:\n- DEV-1\n- '#12'\n...\nx",
        "---\ntitle: a: b\ntickets:\n\t- DEV-1\n\t- #12\n---\nx",
        "---\n# A comment.\n\nticket-id:\n- id: DEV-1\n- ~\n- null\n- '#12'\n---\nx",
        "---\ntitle: a: b\nticket: DEV-1\n\n- '#12'\nProse.\n- DEV-2\n---\nx",
        "Tickets: DEV-1 and #12\nIt fails, and badly.",
        "## Tickets\n- [DEV-1](https://example.invalid/DEV-1): cards, too\n- https://example.invalid/issues/12",
    ],
)
def test_tickets(text):
    assert parse_brief(text).tickets == ["DEV-1", "#12"]


@pytest.mark.parametrize(("title", "tickets"), [("[DEV-12] it fails", ["DEV-12"]), ("UTF-8 names fail", [])])
def test_a_title_may_open_with_its_ticket(title, tickets):
    assert parse_brief(title).tickets == tickets


def test_front_matter_keeps_values_as_typed():
    brief = parse_brief("---\nTask_ID: 0123\ngroup: no\nlenses: tests, docs\nmax-candidates: 3\n---\n# T")

    assert (brief.task_id, brief.task_group, brief.lenses, brief.max_candidates) == ("0123", "no", ["tests", "docs"], 3)


def test_front_matter_may_settle_the_phase_and_its_scope():
    brief = parse_brief(
        "---\ntask-group: shop\ntask-type: question\nscope: [src, docs]\nlenses: tests and docs\n---\nx"
    )

    assert (brief.task_group, brief.task_type, brief.scope) == ("shop", "question", ["src", "docs"])
    assert brief.lenses == ["tests", "docs"]


def test_a_count_that_makes_no_sense_is_ignored_with_a_warning():
    brief = parse_brief("---\nmax-candidates: many\n---\nx")

    assert brief.max_candidates is None
    assert "“many” is ignored" in brief.warnings[0]


@pytest.mark.parametrize(("repeats", "last"), [(20, "is read as EB-021."), (21, "And 1 more warning.")])
def test_at_most_twenty_warnings_are_spelled_out(repeats, last):
    assert parse_brief("".join(f"- EB-001: {number}\n" for number in range(repeats + 1))).warnings[-1].endswith(last)


def test_front_matter_that_is_not_yaml_loses_nothing_and_warns():
    brief = parse_brief("---\ntitle: Bug: it fails\nid: dev-1\n## Expected behavior\n- a\n---\nMore.")

    assert (brief.title, brief.task_id, brief.items[0].text) == ("Bug: it fails", "dev-1", "a")
    assert "not valid YAML (line 2)" in brief.warnings[0]


@pytest.mark.parametrize(
    ("entry", "related"),
    [
        ("- Depends on DEV-1, DEV-2 (the importer)", [("depends-on", "DEV-1"), ("depends-on", "DEV-2")]),
        ("- **blocked by**: `billing:tax`", [("depends-on", "billing:tax")]),
        ("- Follow-up: dev-3 - once shipped", [("follow-up", "dev-3")]),
        ("- DEV-4 (parent)", [("parent", "DEV-4")]),
        ("| From | Relation | To |\n|---|---|---|\n| DEV-9 | blocks | DEV-5 |", [("blocks", "DEV-5")]),
        ("- DEV-5 blocks DEV-9", [("depends-on", "DEV-5")]),
        ("- DEV-5 blocks DEV-6", []),
        (
            "- requires: tax first, billing, DEV-1 too, and maybe more",
            [("depends-on", name) for name in ("tax", "billing", "DEV-1")],
        ),
        (
            "- parent: https://example.invalid/browse/DEV-1/\n- blocks → DEV-2",
            [("parent", "DEV-1"), ("blocks", "DEV-2")],
        ),
        ("- depends-on: none\n- blocks: N/A", []),
        ("- see the wiki", []),
    ],
)
def test_related_tasks(entry, related):
    brief = parse_brief(f"---\nid: dev-9\n---\n## Related task graph\n{entry}")

    assert [(each.relation, each.task) for each in brief.related] == related
    assert bool(brief.warnings) == (not related)


def test_front_matter_may_name_related_tasks():
    related = parse_brief("---\ndepends_on: [dev-1, dev-2]\n---\nx").related

    assert [(each.relation, each.task) for each in related] == [("depends-on", "dev-1"), ("depends-on", "dev-2")]


def test_only_a_confirmed_intent_is_no_hypothesis():
    text = "- intent-check: a\n- Intent-Check: b\n  [CONFIRMED 2026-01-02]\n- `conversion-block:` c\n"
    text += (
        "- intent-check: d [UNCONFIRMED]\n## Notes\n- [CONFIRMED] intent-check: e - intent-check: f - intent-check: g"
    )

    found = [(each.kind, each.text) for each in parse_brief(text).hypotheses]

    assert found == [
        ("intent-check", "a"),
        ("conversion-block", "c"),
        *(("intent-check", text) for text in ("d [UNCONFIRMED]", "f", "g")),
    ]


@pytest.mark.parametrize(
    ("entry", "confirmed"),
    [
        ("Scope confirmed.", True),
        ("- [x] I confirm the scope: src, not tests", True),
        ("- **Scope:** confirmed", True),
        ("- [ ] Scope confirmed", False),
        ("- The scope is not yet confirmed", False),
        ("- Scope confirmed: no", False),
        ("- Is the scope right?", False),
        ("- Billing is out of scope", False),
        ("<!-- Scope confirmed -->", False),
    ],
)
def test_scope_confirmation(entry, confirmed):
    assert confirms_scope(parse_brief(f"Map it\n\n## Reporter confirmations\n{entry}")) is confirmed


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'gift'\n",
            "KeyError: 'gift'",
        ),
        ("Traceback (most recent call last):\n  File", "Traceback (most recent call last)"),
        ("Subject: The title: is lost", "The title: is lost"),
        ("# Bug report: the subject: is lost", "Bug report: the subject: is lost"),
        ("Ticket: DEV-1\nIt fails\nwhen paying", "It fails"),
        ("It fails so:\n- at once", "It fails so"),
        ("x" * 200, "x" * 119 + "…"),
        ("", ""),
    ],
)
def test_a_title_is_what_the_brief_opens_with_or_a_tracebacks_exception(text, title):
    assert parse_brief(text).title == title


PIECES = [
    *"#*-|:>`[]=\n\n\n \té",
    "---",
    "```",
    "<!--",
    "-->",
    "h2. ",
    "EB-1",
    "Expected behavior",
    "Tickets",
    "blocks",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join))
def test_any_text_is_a_brief_whose_ids_are_distinct(text):
    brief = parse_brief(text)

    assert brief.text == text
    assert len({item.id for item in brief.items}) == len(brief.items)
