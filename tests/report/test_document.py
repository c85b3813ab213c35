from datetime import timedelta, timezone

import pytest

from okstra.report.blocks import ApprovalForm, Bullets, Card, Facts, Paragraph, Ref, Section, Table
from okstra.report.html import render_html
from okstra.report.markdown import render_markdown
from tests.report.reading import read_html
from tests.support.records import START, call, cited, finding, full_deliverable, full_record, question, record, vote


def test_the_verdict_comes_first_and_the_audit_last(read):
    text = read(full_record(), full_deliverable()).text
    order = ["so total() fails", "okstra next gift-card", "gemini timed out", "2 changed files", "Why it fails"]
    order += ["Tax ignores", "Rounding can", "Should gift cards be taxed", "Shipping is charged", "Put to the vote"]
    order += ["Time at work", "at least $0.84", "data flow"]
    assert sorted(order, key=text.index) == order


def test_each_finding_appears_once(read):
    text = read(full_record()).text
    assert [text.count(each.title.replace("`", "")) for each in full_record().cross_verification.findings] == [1] * 6


def test_refuted_findings_are_folded_away():
    in_view, folded = render_html(full_record(), []).split("<summary><h2>", 1)
    assert [f'id="F-00{n}"' in in_view for n in range(1, 7)] == [True] * 5 + [False]
    assert 'id="F-006"' in folded


def test_the_legend_explains_only_the_standings_that_occur(read):
    text = read(record([finding()])).text
    assert "Found by several agents" in text
    assert "disputed" not in text


@pytest.mark.parametrize("render", [render_html, render_markdown])
def test_low_and_informational_findings_are_folded(render):
    page = render(record([finding(1, severity="low"), finding(2), finding(3, severity="info")]), [])
    before, folded = page.split("2 low or informational findings")
    assert [f"Claim number {n}" in before for n in (1, 2, 3)] == [False, True, False]
    assert "<details><summary>" in before[-30:]
    assert "Claim number 3" in folded.rpartition("</details>")[0]


def test_every_time_is_in_one_named_zone(read):
    elsewhere = START.astimezone(timezone(timedelta(hours=9)))
    made = record(header={"created_at": elsewhere}, user_decisions=[{"text": "Go on.", "at": elsewhere}])
    assert read(made).text.count("2026-03-04 09:30 UTC") == 2


def test_one_vendor_is_self_checked_and_not_confirmed(read):
    text = read(record([finding()], checked={"self_checked": True})).text
    assert "1 self-checked" in text
    assert "1 confirmed" not in text


def test_finding_independently_is_kept_apart_from_agreeing(read):
    merged = finding(by=["claude", "codex"], votes=[vote("codex"), vote("gemini")])
    text = read(record([merged])).text
    assert "Found independently by 2: claude, codex · Agreed when asked: gemini" in text
    assert "codex stands by it, which adds no support" in text


def test_an_outside_source_is_not_independent_support(read):
    text = read(record([finding(by=["claude", "linter"])])).text
    assert "Raised by: claude, linter" in text
    assert "independently" not in text


def test_a_merged_finding_is_told_once_and_its_other_wordings_are_folded(read):
    text = read(full_record()).text
    assert text.count("A gift card has tax_class=None") == 1
    assert text.index("1 other wording") < text.index("Unguarded RATES")
    assert "codex in its own words Unguarded RATES lookup raises KeyError: None. Only gift cards reach it." in text


def test_a_failed_call_erases_no_objection_and_is_no_agreement(read):
    votes = [vote("codex", "disagree", "No."), vote("gemini", "verification-error", "")]
    votes += [vote("codex", "verification-error", "", round=2)]
    text = read(record([finding(standing="disputed", votes=votes)])).text
    assert "Raised by: claude · Disagreed: codex" in text
    assert "gemini gave no vote" in text


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        (cited(), "shop/cart.py:14 quote verified"),
        (cited(side="base"), "before the change quote verified"),
        (
            cited("relocated", claimed={"path": "cart.py", "line": 2}),
            "cited as cart.py:2 quote verified, place corrected",
        ),
        (cited(path="<repro>"), "From the output of the reproduction quote verified"),
        (cited("unquoted"), "place exists, no quote to check"),
        (cited("mismatch"), "does not match the file The agent quoted: tax ="),
        (cited("missing"), "no such file"),
        (cited("missing", candidates=["a/x.py", "b/x.py"]), "could be any of a/x.py, b/x.py fits several files"),
        (cited("external", "the log", None), "the log outside the code, unchecked"),
    ],
)
def test_a_citation_says_how_it_was_checked(read, evidence, words):
    assert words in read(record([finding(evidence=[evidence])])).text


def test_a_wrong_citation_is_never_folded_away():
    evidence = [cited(line=line) for line in (10, 20, 30)] + [cited("missing", "gone.py")]
    page = render_html(record([finding(evidence=evidence)]), [])
    assert page.index("gone.py") < page.index("1 more citation") < page.index("cart.py:30")


def test_an_ungrounded_finding_is_marked(read):
    assert "None of its citations matches" in read(record([finding(ungrounded=True)])).text
    assert "None of its citations matches" not in read(record([finding()])).text


@pytest.mark.parametrize(
    "trouble",
    [{"execution_status": [call("codex", status="error")]}, {"outcome": "inconclusive"}, {"outcome": "failed"}],
)
def test_no_findings_after_a_failure_never_looks_clean(read, trouble):
    failed = record(**trouble)
    assert "not a clean result" in read(failed).text
    assert "none of them raised" not in read(failed).text
    assert "badge good" not in [attributes.get("class") for _, attributes in read_html(failed).tags]


def test_no_findings_from_agents_that_answered_says_so(read):
    superseded = call("codex", status="error", superseded=True)
    assert "none of them raised a finding" in read(record(execution_status=[call("codex"), superseded])).text


@pytest.mark.parametrize(
    ("usages", "words"),
    [
        ([{}], "1 unknown unknown"),
        ([{"total_tokens": 1200, "cost_usd": 0.5}, {}], "2 at least 1,200 at least $0.50"),
        ([{"total_tokens": 1200, "cost_usd": 0.004}], "1 1,200 $0.0040"),
    ],
)
def test_unknown_cost_is_never_zero(read, usages, words):
    unsent = call("gemini", status="not-run", attempts=0, usage={})
    calls = [*(call("codex", usage=usage) for usage in usages), unsent]
    assert f"Total {words}" in read(record(execution_status=calls)).text


def test_only_calls_with_something_to_tell_are_listed(read):
    calls = [call("claude"), call("codex", attempts=2), call("gemini", status="timeout", reason="Too slow.")]
    text = read(record(execution_status=calls)).text
    assert "What happened codex analyse Attempts: 2 gemini analyse timeout Too slow." in text


def test_lines_that_several_voters_cite_are_shown_once(read):
    votes = [vote(worker, evidence=[cited(), cited(path="tax.py")]) for worker in ("codex", "gemini")]
    text = read(record([finding(votes=votes)])).text
    assert (text.count("tax.py:14 quote verified"), text.count("def total")) == (2, 2)


def test_an_id_in_prose_leads_to_its_card():
    page = render_html(record([finding()], human_summary="See F-001, not F-0011 or UTF-8."), [])
    assert 'See <a href="#F-001">F-001</a>, not F-0011 or UTF-8.' in page


def test_the_timeline_leaves_out_the_days_a_run_rested(read):
    calls = [call("claude", seconds=30), call("codex", start=10, seconds=30), call("writer", start=90_000, seconds=5)]
    assert "pauses left out: 45 s" in read(record(execution_status=calls)).text


def test_a_ticket_without_findings_stands_out(read):
    assert "SHOP-41 F-001 none none SHOP-52 none none none" in read(full_record()).text


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"exit_code": 2}, "failed with exit code 2"),
        ({"exit_code": 0}, "the failure did not show"),
        (
            {"exit_code": None, "problem": "It ran out of time."},
            "could not finish the reproduction command. It ran out",
        ),
    ],
)
def test_the_reproduction_says_what_happened(read, result, words):
    output = "\n".join(f"line {n}" for n in range(100))
    text = read(record(repro={"command": "make check", "output": output} | result)).text
    assert words in text
    assert "$ make check line 60" in text
    assert "The last 40 of 100 lines" in text


def test_forms_name_the_command_to_type(read):
    text = read(record(clarification_items=[question()]), [ApprovalForm("abc")]).text
    assert "okstra answer shop:billing:gift-card C-001 TEXT" in text
    assert "okstra approve shop:billing:gift-card" in text


def test_an_answer_shows_every_pick_and_that_it_was_relayed(read):
    answer = {"text": "1, 2", "option": "exempt", "more_options": ["standard"], "disposition": "select"}
    asked = question(several=True, state="answered", answer=answer | {"via": "relayed", "at": START})
    text = read(record(clarification_items=[asked])).text.replace(":", "")
    assert "Chosen Never tax them · Tax them at the standard rate Given through an agent" in text


def test_a_question_is_optional_only_if_the_task_can_go_on_without_it(read):
    asked = [question(1, blocks_approval=False), question(2, blocks_approval=False, assumption="Never.")]
    text = read(record(clarification_items=asked)).text
    assert text.index("needs your answer") < text.index("C-002") < text.index("optional")


def test_what_is_empty_is_left_out(read):
    hollow = Section("Hollow", [Section("Inner", [Bullets([""]), Facts([("Label", [])]), Table(["A"], [])])])
    text = read(record(), [hollow]).text
    assert not [word for word in ("Hollow", "Inner", "Label", "Questions", "Refuted findings") if word in text]


def test_links_lead_somewhere():
    tags = read_html(full_record(), [*full_deliverable(), Paragraph(Ref("F-999")), Card("A", [], "Stage 1")]).tags
    targets = {attributes["href"] for name, attributes in tags if name == "a" and "href" in attributes}
    assert {"#F-001", "#Stage-1"} <= targets
    assert targets <= {f"#{attributes.get('id')}" for _, attributes in tags}
