import re

import pytest

from okstra.report.html import render_html
from okstra.report.language import Language
from okstra.report.translation import is_faithful, phrases_of
from tests.support.records import call, full_deliverable, full_record, record


def in_other_letters(made, deliverable):
    return Language("ko", {phrase: re.sub("[A-Za-z]", "가", phrase) for phrase in phrases_of(made, deliverable)})


def test_headings_labels_and_prose_are_all_translated_and_the_rest_is_not(read):
    made, deliverable = full_record(), full_deliverable()

    text = read(made, deliverable, language=in_other_letters(made, deliverable)).text

    english = [phrase for phrase in phrases_of(made, deliverable) if len(phrase) > 8 and phrase in text]
    assert english == []
    assert not [word for word in ("Findings", "confirmed", "Next step", "Save", "at least") if word in text]
    kept = ["shop/cart.py:14", "def total(cart):", "okstra next gift-card", "checkout fails when", "Only the EU shop."]
    assert all(each in text for each in kept)


def test_each_string_is_sent_once_and_code_is_not_sent():
    phrases = phrases_of(full_record(), full_deliverable())

    assert len(phrases) == len(set(phrases))
    assert "Send answers" in phrases
    assert not [phrase for phrase in phrases if "def total" in phrase or "shop/cart.py" in phrase]


@pytest.mark.parametrize("how", [{}, {"cost": None, "attempts": 2, "repaired": True, "superseded": True}])
def test_the_translators_own_call_needs_no_new_phrase(how):
    before = record(execution_status=[call("claude")])
    after = record(execution_status=[call("claude"), call("writer", "translate", 50, **how)], header={"seq": 2})

    assert set(phrases_of(after, [])) == set(phrases_of(before, []))


@pytest.mark.parametrize(
    ("translated", "faithful"),
    [
        ("`b` 다음 `a()`\n```\nx\n```", True),
        ("`b` 다음 `가()`\n```\nx\n```", False),
        ("`b` 와 `a()`", False),
        (" ", False),
    ],
)
def test_a_translation_must_keep_the_code(translated, faithful):
    assert is_faithful("`a()` after `b`:\n```\nx\n```", translated) is faithful


def test_a_translation_is_untrusted_text_too(read):
    language = Language("de", {"Findings": "<img src=x> [a](//b)"})

    assert "<img src=x> [a](//b)" in read(record(), language=language).text


@pytest.mark.parametrize(
    ("tag", "direction"), [("ko", "ltr"), ("ar-EG", "rtl"), ("az-Arab", "rtl"), ("ur-Latn", "ltr")]
)
def test_the_page_names_its_language_and_direction(tag, direction):
    assert f'<html lang="{tag}" dir="{direction}">' in render_html(record(), [], Language(tag))


def test_english_that_is_left_in_a_right_to_left_page_keeps_its_order():
    page = render_html(record(human_summary="`a()` runs first."), [], Language("ar", {"Findings": "النتائج"}))

    assert '<bdi dir="ltr"><code>a()</code> runs first.</bdi>' in page
    assert "<h2>النتائج</h2>" in page
