import pytest

from okstra.crosscheck.convergence import finalize, plan_round
from tests.support.convergence import classes, group, played, seeded

QUEUED = None


def after_one_round(votes, raised_by="a", **config):
    answers = dict(zip("vwxyz", votes.split(), strict=False))
    state = seeded(group("F", raised_by, challenge=True), analysers=[*raised_by, *answers], **config)
    return played(state, answers).findings[0].classification


@pytest.mark.parametrize(
    ("votes", "result"),
    [
        ("agree", "full-consensus"),
        ("agree supplement", "full-consensus"),
        ("supplement", "full-consensus"),
        ("agree error", "full-consensus"),
        ("agree supplement counter", "partial-consensus"),
        ("agree agree agree burden burden", "partial-consensus"),
        ("agree agree burden error timeout", "partial-consensus"),
        ("burden", "worker-unique"),
        ("counter burden", "worker-unique"),
        ("burden silent", "worker-unique"),
        ("agree burden", QUEUED),
        ("agree agree burden counter", QUEUED),
        ("agree burden burden", QUEUED),
        ("silent error", QUEUED),
    ],
)
def test_collaborative_scoring(votes, result):
    assert after_one_round(votes) == result


@pytest.mark.parametrize(
    ("votes", "result"),
    [
        ("burden", "worker-unique"),
        ("counter burden", "worker-unique"),
        ("counter timeout", "worker-unique"),
        ("agree", "full-consensus"),
        ("agree agree not-run", "full-consensus"),
        ("agree counter", QUEUED),
        ("agree agree agree agree counter", QUEUED),
        ("agree burden burden", QUEUED),
        ("supplement burden burden error error", QUEUED),
        ("agree burden", "partial-consensus"),
        ("agree agree burden burden", "partial-consensus"),
        ("agree supplement", "partial-consensus"),
        ("supplement", "partial-consensus"),
        ("silent error", QUEUED),
    ],
)
def test_adversarial_scoring(votes, result):
    assert after_one_round(votes, adversarial=True) == result


@pytest.mark.parametrize("adversarial", [False, True])
def test_a_finding_of_several_workers_is_contested_where_another_would_be_unique(adversarial):
    assert after_one_round("counter counter", raised_by="ab", adversarial=adversarial) == "contested"
    assert after_one_round("agree agree", raised_by="ab", adversarial=adversarial) == "full-consensus"


@pytest.mark.parametrize("adversarial", [False, True])
@pytest.mark.parametrize("failure", ["timeout", "error", "not-run", "silent"])
def test_a_failed_call_does_not_erase_an_objection(adversarial, failure):
    state = seeded(group("F", "a"), adversarial=adversarial, rounds=3)
    state = played(state, {"b": "agree", "c": "counter"}, {"b": "agree", "c": failure})
    assert [each.finding_id for each in state.queue] == ["F"]


@pytest.mark.parametrize(("second", "result"), [("agree", "full-consensus"), ("burden", "worker-unique")])
def test_a_later_vote_replaces_the_same_voters_earlier_one(second, result):
    state = played(seeded(group("F", "a")), {"b": "agree", "c": "counter"}, {"b": second, "c": second})
    assert classes(state) == {"F": (result, False)}


@pytest.mark.parametrize(
    ("adversarial", "second", "result"),
    [
        (False, {"b": "agree", "c": "counter"}, "contested"),
        (False, {"b": "supplement", "c": "error"}, "partial-consensus"),
        (False, {"b": "error", "c": "counter"}, "contested"),
        (True, {"b": "agree", "c": "error"}, "contested"),
    ],
)
def test_what_is_left_is_contested_unless_most_collaborative_votes_of_all_rounds_support_it(
    adversarial, second, result
):
    state = played(seeded(group("F", "a"), adversarial=adversarial), {"b": "agree", "c": "counter"}, second)
    assert classes(state) == {"F": (result, False)}


SPLIT = {"b": "agree", "c": "counter"}
AGREED = {"b": "agree", "c": "agree"}
FAILED = {"b": "timeout", "c": "error"}


@pytest.mark.parametrize(
    ("config", "rounds", "reason", "final_state"),
    [
        ({"enabled": False}, [], "auto-disabled", "converged"),
        ({"enabled": False, "rounds": 1}, [], "auto-disabled", "converged"),
        ({"analysers": "a"}, [], "auto-disabled", "converged"),
        ({}, [FAILED], "all-reverify-non-result", "aborted-non-result"),
        ({"rounds": 1}, [FAILED], "all-reverify-non-result", "aborted-non-result"),
        ({"rounds": 3}, [SPLIT, FAILED], "all-reverify-non-result", "aborted-non-result"),
        ({"rounds": 3}, [SPLIT, SPLIT, FAILED], "all-reverify-non-result", "aborted-non-result"),
        ({"rounds": 1}, [AGREED], "max-rounds-1", "converged"),
        ({"rounds": 1}, [SPLIT], "max-rounds-1", "max-rounds-reached"),
        ({}, [AGREED], "queue-empty", "converged"),
        ({}, [{"b": "agree", "c": "error"}], "queue-empty", "converged"),
        ({}, [SPLIT, AGREED], "not-skipped", "converged"),
        ({"rounds": 3}, [SPLIT, AGREED], "not-skipped", "converged"),
        ({}, [SPLIT, SPLIT], "not-skipped", "max-rounds-reached"),
        ({}, [{}, {}], "not-skipped", "max-rounds-reached"),
        ({"rounds": 3}, [SPLIT, SPLIT, SPLIT], "not-skipped", "max-rounds-reached"),
    ],
)
def test_how_the_loop_is_labelled(config, rounds, reason, final_state):
    state = played(seeded(group("F", "a"), **config), *rounds)
    assert plan_round(state).action == "finalize"
    final = finalize(state)
    assert (final.round2_skipped_reason, final.final_state, final.total_rounds) == (reason, final_state, len(rounds))


@pytest.mark.parametrize("groups", [[], [group("F", "ab")]])
@pytest.mark.parametrize(("rounds", "reason"), [(1, "max-rounds-1"), (2, "queue-empty")])
def test_no_round_is_held_when_nobody_has_anything_to_judge(groups, rounds, reason):
    final = finalize(seeded(*groups, rounds=rounds))
    assert (final.round2_skipped_reason, final.final_state, final.round_history) == (reason, "converged", [])
