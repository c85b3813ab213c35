import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.findings import Proof
from okstra.crosscheck.rules import VotingPolicy, could_merge, highest_severity, numbered, repair
from okstra.model.words import Severity
from tests.support.convergence import cited, source

TWO = {"a": "acme", "b": "bolt"}
THREE = TWO | {"a2": "acme"}


def repaired(proposal, tickets=((), (), (), ())):
    sources = {f"i{number}": source(f"w:{number}", tickets=each) for number, each in enumerate(tickets, 1)}
    return [[int(each.item_id) for each in group] for group in repair(proposal, sources)]


@pytest.mark.parametrize(
    ("proposal", "groups"),
    [
        ([["i4", "i2"], ["i3", "i1"]], [[1, 3], [2, 4]]),
        ([], [[1], [2], [3], [4]]),
        ([["i1", "i2"], ["i2", "i3"]], [[1, 2], [3], [4]]),
        ([["i1", "i9", "i1"], [], ["nonsense"]], [[1], [2], [3], [4]]),
        ([[" I1", "i3 "]], [[1, 3], [2], [4]]),
    ],
)
def test_a_proposal_is_repaired_and_put_in_roster_order(proposal, groups):
    assert repaired(proposal) == groups


def test_groups_are_split_by_ticket_set():
    tickets = [["A", "B"], ["B", "A", "A"], ["A"], ["unknown"], [], ["unknown"], []]
    assert repaired([[f"i{number}" for number in range(1, 8)]], tickets) == [[1, 2], [3], [4, 6], [5, 7]]


@given(st.lists(st.lists(st.sampled_from(["i1", "i2", "i3", "i4", "i5", ""]))))
def test_every_item_ends_in_exactly_one_group(proposal):
    assert sorted(item for group in repaired(proposal) for item in group) == [1, 2, 3, 4]


def test_a_group_is_as_severe_as_its_gravest_source():
    assert highest_severity([source("a:1", severity=each) for each in ("info", "medium", "low")]) == "medium"


@pytest.mark.parametrize(
    ("refs", "merges"),
    [([], False), (["a:1", "a:2"], False), (["a:1", "b:1"], True), (["tool:1"], False), (["tool:1", "tool:2"], True)],
)
def test_it_takes_two_voices_to_merge(refs, merges):
    assert could_merge(list(map(source, refs)), TWO) is merges


def test_findings_of_different_tickets_cannot_merge():
    assert not could_merge([source("a:1", tickets=["A"]), source("b:1", tickets=["B"])], TWO)


def grouped(*merged, vendors=TWO, proof=None, **policy):
    named = numbered(merged)
    proofs = dict.fromkeys(named, Proof(status=proof, script=ProofScript())) if proof else {}
    return VotingPolicy(vendors=vendors, **policy).groups(named, proofs)


def test_a_group_keeps_every_source_and_speaks_with_its_origins_words():
    evidence = [cited("external", path="", line=None), cited(line=3, end_line=5), cited(line=9)]
    origin = source("a:1.1", "Total ignores the gift card", tickets=["T-2", "T-1", "T-2"], evidence=evidence)
    first, second = grouped([origin, source("a:1.2"), source("b:F-1")], [source("b:F-2")])
    assert first.model_dump() == {
        "findingId": "F-001",
        "summary": "Total ignores the gift card",
        "ticketIds": ["T-1", "T-2"],
        "originWorker": "a",
        "originEvidence": "cart.py:3-5",
        "discoveredBy": {"a": {"itemId": "1.1"}, "b": {"itemId": "F-1"}},
        "sourceItems": ["a:1.1", "a:1.2", "b:F-1"],
        "challenge": False,
    }
    assert (second.finding_id, second.origin_evidence) == ("F-002", None)


@pytest.mark.parametrize(
    ("other", "status", "options", "challenged"),
    [
        ("b", "verified", {}, False),
        ("b", "relocated", {}, False),
        *(("b", status, {}, True) for status in ("unquoted", "mismatch", "missing", "external")),
        ("a2", "verified", {"vendors": THREE}, True),
        ("b", "unquoted", {"proof": "reproduced"}, False),
        ("b", "missing", {"proof": "reproduced"}, True),
        ("b", "verified", {"proof": "not-reproduced"}, True),
        ("b", "verified", {"proof": "inconclusive"}, True),
        ("b", "verified", {"proof": "could-not-run"}, False),
        ("outside", "verified", {}, True),
        ("b", "verified", {"approximate": True}, True),
        ("b", "verified", {"challenge_all": True}, True),
        ("b", "verified", {"gate": Severity.HIGH}, False),
        ("b", "verified", {"vendors": THREE}, False),
        ("b", "verified", {"vendors": THREE, "gate": Severity.CRITICAL}, False),
        ("b", "verified", {"vendors": THREE, "gate": Severity.HIGH}, True),
    ],
)
def test_when_an_agreement_must_still_face_a_vote(other, status, options, challenged):
    sources = [source("a:1", severity="low"), source(f"{other}:1", severity="high", evidence=[cited(status)])]
    assert grouped(sources, **options)[0].challenge is challenged


@pytest.mark.parametrize(
    ("raised", "options", "skipped"),
    [
        ("a:high b:low", {}, [False, True]),
        ("a:low b:info", {}, [False, True]),
        ("a:low", {}, [False]),
        ("a:high a:low", {}, [False, False]),
        ("a:high b:low b:medium", {}, [False, False, False]),
        ("a:high b:low", {"proof": None}, [False, False]),
        ("a:high b:low", {"gate": Severity.LOW}, [False, False]),
        ("a:high b:low", {"challenge_all": True}, [False, False]),
        ("a:high b:low", {"spares_minor": False}, [False, False]),
    ],
)
def test_no_second_voter_is_called_for_slight_findings_that_were_reproduced(raised, options, skipped):
    merged = [[source(ref, severity=ref[2:], evidence=[cited()])] for ref in raised.split()]
    groups = grouped(*merged, **{"proof": "reproduced", "spares_minor": True} | options)
    assert [group.skip_vote for group in groups] == skipped
