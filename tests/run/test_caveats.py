import pytest

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.convergence.records import FinalState
from okstra.crosscheck.findings import Proof
from okstra.model.base import replace
from okstra.model.calls import CallReport
from okstra.model.roster import Roster, Worker
from okstra.model.words import Severity
from okstra.run.outcome import of_calls, of_roster, of_verification
from tests.support.phases import settled, verification
from tests.support.records import call


def assert_says(caveats, expected):
    """`expected` is empty, or the one caveat's kind, some of its words, and whether it is a failure."""
    assert [(each.kind, each.is_failure) for each in caveats] == ([expected[::2]] if expected else [])
    assert all(expected[1] in each.text for each in caveats)


def worker(name, **fields):
    return Worker(id=name, provider=name, vendor=name, model="m", **fields)


@pytest.mark.parametrize(
    ("analyser", "executor", "expected"),
    [
        ({}, {}, ()),
        ({"note": "Scripted."}, {"note": "Scripted."}, ("provider-note", "Scripted.", False)),
        ({"confined": False}, {}, ("unconfined", "Unconfined: a.", False)),
        ({}, {"confined": False}, ("unconfined", "The executor is unconfined", False)),
        ({"confined": False, "runner": "native-session"}, {}, ("handed-off", "Handed off: a.", False)),
    ],
)
def test_whoever_cannot_be_confined_or_seen_is_named_once(analyser, executor, expected):
    roster = Roster(analysers=[worker("a", **analyser), worker("b")], executor=worker("coder", **executor))

    assert_says(list(of_roster(roster)), expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ()),
        ({"status": "timeout", "reason": "Too slow."}, ("call-failed", "a (analyse) gave no answer: Too slow.", True)),
        ({"status": "error", "superseded": True}, ()),
        ({"status": "not-run", "cause": "hand-off"}, ()),
        ({"violations": ["It wrote a.py."]}, ("contract-violation", "It wrote a.py.", True)),
        ({"model_differs": True, "model_served": "mini"}, ("model-differs", "a-model and was served mini", False)),
    ],
)
def test_a_call_that_went_wrong_is_shown(fields, expected):
    assert_says(list(of_calls([CallReport(**call("a", **fields))])), expected)


def proved(status, **runs):
    proof = Proof(status=status, script=ProofScript(), runs=runs, reason="No sandbox.")
    return [replace(settled("confirmed")[0], proof=proof)]


@pytest.mark.parametrize(
    ("changes", "analysers", "expected"),
    [
        ({"findings": proved("reproduced")}, 2, ()),
        ({}, 3, ("analyser-lost", "Only 2 of 3", True)),
        ({"statements": ["one"], "self_checked": True}, 2, ("one-analyser", "not a cross-check", True)),
        ({"self_checked": True}, 2, ("one-vendor", "self-checked", False)),
        ({"final_state": FinalState.ABORTED_NON_RESULT}, 2, ("voting-aborted", "aborted", True)),
        ({"findings": settled("unverified", "confirmed", "unverified")}, 2, ("unverified", "2 findings", False)),
        ({"grouped_by": "local"}, 2, ("local-grouping", "approximate", False)),
        ({"findings": proved("could-not-run") * 2}, 2, ("proof-not-run", "No sandbox.", False)),
        ({"findings": proved("inconclusive", code=1, fixed=1)}, 2, ("checks-never-pass", "worktree-sync", False)),
        ({"findings": proved("inconclusive", code=1, fixed=1) + proved("reproduced", code=1, fixed=0)}, 2, ()),
        ({"findings": proved("inconclusive", code=1)}, 2, ()),
    ],
)
def test_whatever_weakens_a_cross_check_is_shown(changes, analysers, expected):
    assert_says(list(of_verification(replace(verification([]), **changes), analysers, None)), expected)


def test_the_findings_at_the_gate_are_listed_as_they_stand():
    checked = replace(verification(settled("confirmed", "refuted", "disputed")), self_checked=True)

    *_, last = of_verification(checked, 2, Severity.MEDIUM)

    assert_says([last], ("fail-on", "--fail-on medium: F-001 (self-checked), F-003 (disputed).", False))
