from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.convergence import apply_round, finalize, plan_round
from okstra.crosscheck.convergence.records import Converged, Group, RoundResults, WorkState
from okstra.crosscheck.convergence.replay import replay_faults
from tests.support.convergence import FAILURES, VOTES, answered, criticised, group, played, seeded

IDS = ["1", "2", "3", "4"]
WORKERS = "abcd"

# Every value of these is listed beforehand, since one draw from a list costs far less than a draw for each part.
raisers = st.one_of(st.sampled_from(list(product(WORKERS, repeat=size))) for size in range(1, 5))
ballots = st.sampled_from(list(product([*VOTES, "silent"], repeat=len(IDS) + 1))).map(
    lambda votes: dict(zip([*IDS, "gap"], votes, strict=True))
)
states = st.builds(
    lambda raised, **config: seeded(
        *(group(name, workers, challenge=challenge) for name, (workers, challenge) in zip(IDS, raised, strict=True)),
        **config,
    ),
    st.tuples(*[st.tuples(raisers, st.booleans())] * len(IDS)),
    analysers=st.sampled_from(["abcd", "abc", "ab", "a"]),
    rounds=st.integers(1, 3),
    adversarial=st.booleans(),
)
rounds = st.tuples(*[ballots | st.sampled_from(FAILURES)] * len(WORKERS)).map(
    lambda answers: dict(zip(WORKERS, answers, strict=True))
)
scripts = st.tuples(rounds, rounds, rounds)


def to_the_end(state, script):
    for answers in script:
        if plan_round(state).dispatches:
            state = played(state, answers)
    return state


@given(states, scripts, st.randoms(use_true_random=True))
def test_the_order_of_answers_changes_nothing(start, script, random):
    state = start
    for answers in script:
        if (plan := plan_round(state)).dispatches:
            shuffled = {key: random.sample(items, len(items)) for key, items in answered(plan, answers).items()}
            state = apply_round(state, plan, RoundResults(round=plan.round, **shuffled))
    assert state == to_the_end(start, script)


@given(states, scripts, rounds)
def test_no_finding_is_lost_and_every_state_replays(start, script, gap_votes):
    state = criticised(to_the_end(start, script), [Group(finding_id="gap")], gap_votes)
    final = finalize(state)
    assert [each.finding_id for each in final.findings + final.unsupported_gaps] == [*IDS, "gap"]
    assert sum(final.final_classification_counts.model_dump().values()) == len(final.findings)
    assert replay_faults(WorkState.model_validate_json(state.model_dump_json())) == []
    assert replay_faults(Converged.model_validate_json(final.model_dump_json())) == []


@given(states, rounds, rounds, st.sampled_from(WORKERS), st.sampled_from(FAILURES))
def test_a_failed_call_counts_as_the_voters_earlier_word_and_no_more(start, first, second, worker, failure):
    def scored(answer):
        return [each.classification for each in to_the_end(start, [first, second | {worker: answer}]).findings]

    assert scored(failure) == scored(first[worker])


@given(states, scripts, st.integers(0, 2), st.sampled_from(FAILURES))
def test_a_round_of_failed_calls_never_raises_a_class(start, script, good_rounds, failure):
    before = to_the_end(start, script[:good_rounds])
    after = to_the_end(before, [dict.fromkeys(WORKERS, failure)])
    assert [each.classification for each in after.findings] == [each.classification for each in before.findings]
    assert plan_round(after).action == "finalize"


@given(states, scripts)
def test_nothing_is_upheld_without_a_second_analysers_word(start, script):
    for finding in finalize(to_the_end(start, script)).findings:
        if finding.classification.upheld:
            backers = {vote.worker for vote in finding.votes if vote.verdict in ("agree", "supplement")}
            assert len(start.analysers) > 1
            assert not finding.unverified
            assert backers or len(finding.raised_by & set(start.analysers)) > 1
