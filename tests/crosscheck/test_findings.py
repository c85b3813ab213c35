import pytest

from okstra.crosscheck.answers import CastVote, ProofScript
from okstra.crosscheck.convergence import finalize
from okstra.crosscheck.findings import Proof, Vote
from okstra.crosscheck.rules import Claims, as_group, effective_basis, pooled_evidence, ranked_findings, severity_after
from okstra.model.base import replace
from okstra.model.words import Severity
from tests.support.convergence import cited, criticised, played, seeded, source


def proof(status):
    return Proof(status=status, script=ProofScript())


def classified(merged, *rounds, cites=None, proofs=None, **config):
    """`merged` holds each finding's sources by its id; `cites`, the evidence that each voter gave in round 1."""
    groups = [as_group(name, sources) for name, sources in merged.items()]
    final = finalize(played(seeded(*groups, rounds=len(rounds) or 1, **config), *rounds))
    votes = [Vote(round=1, worker=worker, verdict="disagree", evidence=each) for worker, each in (cites or {}).items()]
    return ranked_findings(final.findings, Claims(merged, proofs or {}, votes=dict.fromkeys(merged, votes)))


@pytest.mark.parametrize(
    ("verdict", "basis", "statuses", "effective"),
    [
        ("disagree", "counter-evidence", ["missing", "verified"], "counter-evidence"),
        ("disagree", "counter-evidence", ["relocated"], "counter-evidence"),
        ("disagree", "counter-evidence", ["unquoted", "mismatch", "missing", "external"], "burden-not-met"),
        ("disagree", "counter-evidence", [], "burden-not-met"),
        ("disagree", "burden-not-met", ["verified"], "burden-not-met"),
        ("disagree", "pre-existing", [], "pre-existing"),
        ("disagree", None, ["verified"], "burden-not-met"),
        ("agree", "counter-evidence", ["verified"], None),
        ("supplement", None, [], None),
    ],
)
def test_counter_evidence_needs_a_checked_citation(verdict, basis, statuses, effective):
    assert effective_basis(CastVote(id="F", verdict=verdict, basis=basis), list(map(cited, statuses))) == effective


@pytest.mark.parametrize(
    ("answers", "status", "standing"),
    [
        ({"b": "agree", "c": "agree"}, "verified", "confirmed"),
        ({"b": "agree", "c": "supplement"}, "verified", "mostly confirmed"),
        ({"b": "counter", "c": "agree"}, "verified", "disputed"),
        ({"b": "counter"}, "verified", "refuted"),
        ({"b": "burden", "c": "burden"}, "verified", "refuted"),
        ({"b": "burden", "c": "burden"}, "missing", "not confirmed"),
        ({"b": "counter"}, "mismatch", "not confirmed"),
        ({"b": "burden", "c": "error"}, "verified", "not confirmed"),
        ({"b": "error", "c": "timeout"}, "verified", "unverified"),
    ],
)
def test_a_class_in_plain_words(answers, status, standing):
    [finding] = classified({"F": [source("a:1")]}, answers, cites={"b": [cited(status)]}, adversarial=True)
    assert finding.standing == standing


def test_of_two_disputed_findings_the_one_with_more_backers_comes_first():
    answers = {"b": "agree", "c": {"one": "counter", "two": "agree"}, "d": "counter"}
    merged = {name: [source(f"a:{name}")] for name in ("one", "two")}
    findings = classified(merged, answers, analysers="abcd", adversarial=True)
    assert [finding.finding_id for finding in findings] == ["two", "one"]


def test_a_single_analysers_findings_are_unverified_even_when_two_of_them_were_grouped():
    merged = {"F": [source("a:1", evidence=[cited()]), source("a:2")]}
    [finding] = classified(merged, analysers="a", proofs={"F": proof("reproduced")})
    assert (finding.classification, finding.unverified, finding.standing) == ("worker-unique", True, "unverified")


def test_a_finding_has_its_origins_words_and_the_highest_severity():
    sources = [
        source("a:1", "Total is wrong", detail="It skips the card", severity="low", tickets=["T"]),
        source("b:1", "Bad sum", severity="high", tickets=["T"], evidence=[cited()]),
    ]
    [finding] = classified({"F": sources}, proofs={"F": proof("not-reproduced")})
    assert (finding.title, finding.detail, finding.severity) == ("Total is wrong", "It skips the card", "high")
    assert (finding.ticket_ids, finding.source_items, finding.sources) == (["T"], ["a:1", "b:1"], sources)
    assert (finding.evidence, finding.proof) == ([cited()], proof("not-reproduced"))


@pytest.mark.parametrize(
    ("grades", "gates", "severity"),
    [
        ([], [], "high"),
        ([None], [], "high"),
        (["critical"], ["medium"], "critical"),
        (["low"], [], "low"),
        (["low"], ["critical"], "low"),
        (["low"], ["medium"], "medium"),
        (["low"], ["medium", "high"], "high"),
        (["low", None], [], "high"),
        (["low", "info"], ["high"], "low"),
        (["low", "critical", "medium"], ["high"], "medium"),
    ],
)
def test_voters_move_a_severity_but_one_alone_cannot_take_it_below_a_gate(grades, gates, severity):
    votes = [Vote(round=1, worker=str(n), verdict="agree", severity=grade) for n, grade in enumerate(grades)]
    assert severity_after(votes, Severity.HIGH, map(Severity, gates)) == severity


def test_a_voter_who_rejects_a_finding_does_not_grade_it():
    vote = Vote(round=1, worker="b", verdict="disagree", severity="info")
    assert severity_after([vote], Severity.HIGH, []) == "high"


def test_a_finding_that_skips_the_vote_is_unverified_and_holds_no_round_open():
    final = finalize(seeded(replace(as_group("F", [source("a:1")]), skip_vote=True)))
    assert (final.findings[0].classification, final.findings[0].unverified) == ("worker-unique", True)
    assert (final.total_rounds, final.final_state) == (0, "converged")


def test_the_votes_are_those_that_were_counted_each_with_its_own_evidence():
    split = {"b": "counter", "c": "agree"}
    [finding] = classified({"F": [source("a:1")]}, split, split | {"c": "error"}, cites={"b": [cited()]})
    assert [(vote.round, vote.worker, vote.verdict, vote.evidence) for vote in finding.votes] == [
        (1, "b", "disagree", [cited()]),
        (1, "c", "agree", []),
        (2, "b", "disagree", []),
        (2, "c", "verification-error", []),
    ]


@pytest.mark.parametrize(
    ("statuses", "ungrounded"),
    [([], False), (["mismatch", "missing"], True), (["missing", "unquoted"], False), (["missing", "external"], False)],
)
def test_a_finding_whose_citations_are_all_wrong_is_marked_and_kept(statuses, ungrounded):
    evidence = [cited(status, line=line) for line, status in enumerate(statuses, 1)]
    [finding] = classified({"F": [source("a:1", evidence=evidence)]}, {"b": "agree"})
    assert finding.ungrounded is ungrounded


def test_evidence_holds_each_place_once_and_the_best_checked_first():
    logs = [cited("external", path="", line=None, quote=quote) for quote in ("one log", "another")]
    first = source("a:1", evidence=[cited("missing", "gone.py"), cited("mismatch", quote="x"), *logs])
    second = source("b:1", evidence=[cited("relocated", side="base"), cited(quote="y"), logs[0]])
    assert pooled_evidence([first, second]) == [
        cited(quote="y"),
        cited("relocated", side="base"),
        *logs,
        cited("missing", "gone.py"),
    ]


def test_what_is_upheld_ranks_by_severity_then_proof_standing_support_and_evidence():
    def raised(name, workers="a", **fields):
        return name, [source(f"{worker}:{name}", **fields) for worker in workers]

    strongest_first = [
        raised("mostly-and-reproduced", severity="critical"),
        raised("grave", severity="critical"),
        raised("mostly", severity="critical"),
        raised("by-three", "abc"),
        raised("by-two", "ab"),
        raised("checked", evidence=[cited()]),
        raised("two-agree"),
        raised("one-agrees"),
        raised("ungrounded", evidence=[cited("missing")]),
        raised("reproduced", severity="info"),
        raised("disputed", severity="critical"),
        raised("not-confirmed"),
        raised("unverified"),
        raised("refuted-and-reproduced", severity="critical"),
    ]
    b = {name: "agree" for name, _ in strongest_first[:-3]} | {"refuted-and-reproduced": "burden"}
    c = b | {"one-agrees": None, "disputed": "counter", "not-confirmed": "burden"}
    c |= {"mostly": "supplement", "mostly-and-reproduced": "supplement"}
    proofs = {name: proof("reproduced" if "reproduced" in name else "could-not-run") for name, _ in strongest_first}
    findings = classified(
        dict(reversed(strongest_first)), {"b": b, "c": c}, proofs=proofs, cites={"b": [cited()]}, adversarial=True
    )
    assert [finding.finding_id for finding in findings] == [name for name, _ in strongest_first]


def test_a_source_that_agrees_with_itself_is_no_further_support():
    sources = {name: [source(f"{worker}:{name}") for worker in "ab"] for name in ("unasked", "asked")}
    groups = [replace(as_group(name, each), challenge=name == "asked") for name, each in sources.items()]
    final = finalize(played(seeded(*groups, analysers="ab"), {"b": "agree"}))
    assert [finding.finding_id for finding in ranked_findings(final.findings, Claims(sources))] == ["unasked", "asked"]


def test_the_critics_unsupported_gaps_are_ranked_apart():
    gap = source("critic:1")
    final = finalize(criticised(seeded(), [as_group("G", [gap])], {"a": "counter"}))
    votes = {"G": [Vote(round=1, worker="a", verdict="disagree", evidence=[cited()])]}
    assert final.findings == []
    [refuted] = ranked_findings(
        final.unsupported_gaps, Claims({"G": [gap]}, {"G": proof("not-reproduced")}, votes=votes)
    )
    assert (refuted.standing, refuted.proof) == ("refuted", proof("not-reproduced"))
