from datetime import UTC, datetime

import pytest

from okstra.analysis.improvement_discovery import rules
from okstra.analysis.improvement_discovery.focus import completed_focus, focus_questions, given_focus
from okstra.analysis.improvement_discovery.records import Focus, ImprovementsDraft, Lens
from okstra.crosscheck.findings import Finding
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.questions import Channel, UserReply, answered
from okstra.run.brief import parse_brief
from tests.support.phases import WORDS, candidate, settled
from tests.support.records import cited, finding
from tests.support.scripted import finds, record_of

FOCUS = Focus(lenses=["correctness"], most_candidates=2)
OPEN = given_focus(parse_brief("improve it"), [])
RUN = ("run", "improve the shop", "--task-id", "t", "--task-type", "improvement-discovery")


def draft(*candidates, **fields):
    return ImprovementsDraft.model_validate(WORDS | {"candidates": list(candidates)} | fields)


@pytest.mark.parametrize(
    ("candidates", "focus", "words"),
    [
        ([candidate(1), candidate(2), candidate(3)], {}, "Keep the best 2"),
        ([candidate(2)], {}, "Number the candidates"),
        ([candidate(1), candidate(2, "docs")], {}, "was not asked for"),
        ([candidate(1)], {"lenses": [Lens.CORRECTNESS, Lens.DOCS]}, "must hold docs exactly once"),
        ([candidate(1)], {"paths": ["sho"]}, "nothing within the scope"),
        ([candidate(1), candidate(2, findingIds=["F-001"])], {}, "share a finding"),
        ([candidate(1, overlaps=[{"relation": "needs", "id": "I-009"}])], {}, "I-009, which does not exist"),
    ],
)
def test_a_defective_draft_is_told_what_is_wrong(candidates, focus, words):
    (defect,) = rules.defects(draft(*candidates), settled(*["confirmed"] * 3), replace(FOCUS, **focus))

    assert words in defect


def test_severity_consensus_and_sources_come_from_the_findings():
    claimed = candidate(severity="critical", standing="confirmed", sources=["me"])

    (found,) = rules.improvements(draft(claimed), settled("disputed"), FOCUS).candidates

    assert (found.severity, found.standing, found.sources) == ("medium", "disputed", ["claude:1"])


@pytest.mark.parametrize(
    ("change", "named", "verdict"),
    [
        ({}, ["F-001"], "no-candidates"),
        ({}, [], "blocked"),
        ({"standing": "disputed"}, ["F-001"], "blocked"),
        ({"severity": "high"}, ["F-001"], "blocked"),
        ({"evidence": [cited("missing")]}, ["F-001"], "blocked"),
    ],
)
def test_a_lens_is_clear_only_for_a_cited_reason_that_held(change, named, verdict):
    reason = Finding.model_validate(finding(**{"severity": "info"} | change))
    empty = draft(emptyLenses=[{"lens": "correctness", "reason": "All guarded.", "findingIds": named}])

    assert rules.verdict(rules.improvements(empty, [reason], FOCUS)) == verdict


def focus_after(*words):
    asked = [
        answered(question, UserReply(id="", text=text), Channel.COMMAND, datetime.now(UTC))
        for question, text in zip(focus_questions(OPEN), words, strict=True)
    ]
    return completed_focus(OPEN, asked, ["src/a.py", "tests/b.py"])


def test_answers_settle_the_scope_and_the_lenses():
    assert focus_after("./src/, tests", "3 and docs") == replace(
        OPEN, paths=["src", "tests"], lenses=["security", "docs"]
    )
    assert focus_after("all but tests", "all") == replace(OPEN, scope_in_words="all but tests", lenses=list(Lens))
    assert focus_after("1", "1") == completed_focus(OPEN, focus_questions(OPEN), [])
    with pytest.raises(Refused, match="not an option"):
        focus_after("1", "docs, speed")


def test_what_the_brief_settles_is_not_asked():
    assert focus_questions(given_focus(parse_brief("---\nlenses: [Tests]\n---\nx"), ["src"])) == []
    with pytest.raises(Refused, match="lens “speed”"):
        given_focus(parse_brief("---\nlenses: speed\n---\nx"), [])


@pytest.mark.slow
def test_only_the_first_lens_differs_and_picked_candidates_become_tasks(world, pair, quickly):
    empty = [{"lens": lens, "reason": "Not examined."} for lens in list(Lens)[1:]]
    written = {"candidates": [candidate(n) for n in (1, 2, 3)], "emptyLenses": empty, "followUps": [{"title": "No"}]}
    pair.script("alpha", analyse=finds("One", "Two", "Three"), write={"answer": WORDS | written})
    pair.script("beta", analyse=finds("One"))

    record = record_of(world.json(*RUN, code=3))

    first, second = (pair.calls("analyse", name)[0].prompt.splitlines() for name in ("alpha", "beta"))
    assert first[:-1] == second[:-1]
    assert "No excerpt can show that" in pair.calls("vote")[0].prompt
    assert (first[-1].split()[3], second[-1].split()[3]) == ("correctness", "security")
    assert len({call["promptDigest"] for call in record["executionStatus"] if call["call"] == "analyse"}) == 1
    assert [bool(each["assumption"]) for each in record["clarificationItems"]] == [True, True, False]

    paid = len(pair.calls())
    world.okstra("answer", "t", "C-003", "I-001, 3")
    assert record_of(world.json("next", "t"))["improvementDiscovery"]["picked"] == ["I-001", "I-003"]
    assert sorted(path.parent.name for path in world.root.glob(".okstra/tasks/*/*/brief.md")) == [
        "mend-number-1",
        "mend-number-3",
        "t",
    ]
    assert "follow from it:\n  mend-number-1\n  mend-number-3\n" in world.okstra("resume", "t").stdout
    assert len(pair.calls()) == paid
