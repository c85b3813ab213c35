import pytest

from okstra.crosscheck.convergence import finalize
from okstra.crosscheck.convergence.records import Converged, Group, WorkState
from okstra.crosscheck.convergence.replay import replay_faults
from tests.support.convergence import criticised, group, played, seeded

SPLIT = {"b": {"1": "agree", "2": "agree"}, "c": {"1": "agree", "2": "burden"}}
STATE = criticised(
    played(seeded(group("1", "a"), group("2", "a")), SPLIT, SPLIT), [Group(finding_id="G")], {"a": "burden"}
)


def edited(state, where, value):
    *path, last = where
    stored = target = state.model_dump(mode="json")
    for step in path:
        target = target[step]
    target[last] = value
    return stored


@pytest.mark.parametrize(
    ("where", "value", "difference"),
    [
        (
            ("findings", 1, "classification"),
            "full-consensus",
            'findings[2].classification is "full-consensus" in the record, and "contested" when rebuilt.',
        ),
        (("findings", 0, "unverified"), True, "findings[1].unverified is true in the record, and false"),
        (("findings", 0, "votes"), [], "findings[1].votes has 0 entries in the record, and 4 when rebuilt."),
        (("finalClassificationCounts", "contested"), 0, "finalClassificationCounts.contested is 0"),
        (("finalState",), "converged", "finalState is"),
        (("round2SkippedReason",), "queue-empty", "round2SkippedReason is"),
        (("totalRounds",), 1, "totalRounds is 1"),
        (("roundHistory", 1, "resolvedCount"), 1, "roundHistory[1].resolvedCount is 1"),
        (("roundHistory", 1, "dispatches", 0, "status"), "timeout", "findings[2].votes[2].verdict is"),
        (("findings", 0, "votes", 0, "worker"), "a", "cannot be replayed. a voted on 1, which is outside its batch."),
        (("findings", 0, "votes", 0, "round"), 9, "findings[1].votes[0].round is 9"),
        (("config", "effectiveMaxRounds"), 1, "cannot be replayed"),
        (("unsupportedGaps", 0, "votes", 0, "verdict"), "agree", "unsupportedGaps has 1"),
        (("criticRound",), None, "unsupportedGaps has 1"),
    ],
)
def test_an_edited_final_state_differs_from_its_replay(where, value, difference):
    assert difference in "\n".join(replay_faults(Converged.model_validate(edited(finalize(STATE), where, value))))


def test_a_finding_taken_off_the_queue_by_hand_is_noticed():
    stored = WorkState.model_validate(edited(STATE, ("findings", 1, "classification"), "full-consensus"))
    assert replay_faults(stored) == [
        'findings[2].classification is "full-consensus" in the record, and null when rebuilt.'
    ]
