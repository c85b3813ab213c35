import pytest

from okstra.crosscheck.narrative import Narrative, StateCheck, coverage_defects, repeated_ids, state_checks
from okstra.model.brief import BriefItem
from tests.support.phases import WORDS


@pytest.mark.parametrize(("ids", "times"), [(["eb 001"], None), (["EB-002"], 0), (["EB-001", "eb-001"], 2)])
def test_each_item_of_the_brief_is_accounted_for_exactly_once(ids, times):
    rows = [{"id": name, "state": "addressed", "explanation": "So."} for name in ids]

    defects = coverage_defects(Narrative(**WORDS, end_state_coverage=rows), [BriefItem(id="EB-001", text="")])

    assert defects == ([] if times is None else [f"endStateCoverage must hold EB-001 exactly once, not {times} times."])


def test_an_id_is_used_once():
    assert repeated_ids("causes", "ABA") == ["causes uses the id A more than once."]


def test_each_expected_value_is_reported_in_the_briefs_words_and_is_unknown_if_passed_over():
    reported = [StateCheck(expected=text, result="differing", found="us") for text in ("`tax_mode = eu`", "OTHER=1")]

    assert [
        (each.expected, each.result, each.found) for each in state_checks(["DEBUG=0", "TAX_MODE=eu"], reported)
    ] == [
        ("DEBUG=0", "unknown", ""),
        ("TAX_MODE=eu", "differing", "us"),
    ]
