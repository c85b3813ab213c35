import pytest

from okstra.crosscheck.convergence import apply_critic_gaps, apply_round, finalize, plan_gap_round, plan_round, seed
from okstra.crosscheck.convergence.records import GapResults, Group, Groups, RoundResults
from okstra.model.base import replace
from okstra.model.errors import Refused
from tests.support.convergence import answered, classes, criticised, group, played, seeded


def batches(plan):
    return [(batch.worker, batch.finding_ids) for batch in plan.dispatches]


def dumped(models):
    return [model.model_dump() for model in models]


def test_settings_default_to_two_light_collaborative_rounds():
    state = seed(Groups(workers=[{"workerId": "a"}, {"workerId": "b"}], groups=[]))
    assert state.config.model_dump() == {
        "enabled": True,
        "adversarial": False,
        "effectiveMaxRounds": 2,
        "verificationMode": "lightweight",
    }


def test_adversarial_mode_forces_full_reanalysis():
    assert seeded(adversarial=True, verificationMode="lightweight").config.verification_mode == "full-reanalysis"
    assert seeded(verificationMode="full-reanalysis").config.verification_mode == "full-reanalysis"


def test_round_zero_classifies_what_several_raised_and_queues_the_rest_in_input_order():
    state = seeded(group("9", "c"), group("2", "ab"), group("5", "ab", challenge=True), group("1", "aa"))
    assert [each.finding_id for each in state.queue] == ["9", "5", "1"]
    assert state.findings[1].classification == "full-consensus"


@pytest.mark.parametrize(
    "sources",
    [
        {"discoveredBy": {"c": {"itemId": 1}, "b": {}}},
        {"sourceItems": ["c:1", "b:x:1"]},
        {"originWorker": "b", "sourceItems": ["c:1"]},
    ],
)
def test_any_of_a_groups_fields_may_name_its_sources_and_the_origin_defaults_to_the_first_on_the_roster(sources):
    state = seeded(Group(finding_id="F", challenge=True, **sources))
    assert state.findings[0].origin_worker == "b"
    assert batches(plan_round(state)) == [("a", ["F"])]


def test_a_worker_id_may_hold_a_colon():
    raised = Group(finding_id="F", origin_worker="claude:opus", source_items=["claude:opus:1"])
    assert batches(plan_round(seeded(raised, analysers=["claude", "claude:opus"]))) == [("claude", ["F"])]


def test_each_analyser_judges_what_it_did_not_raise_in_roster_and_queue_order():
    plan = plan_round(seeded(group("3", "a"), group("1", "b"), group("2", "ac", challenge=True), analysers="cba"))
    assert (plan.action, plan.round, plan.skipped_workers) == ("dispatch", 1, [])
    assert batches(plan) == [("c", ["3", "1"]), ("b", ["3", "2"]), ("a", ["1"])]


def test_an_analyser_with_nothing_to_judge_is_skipped_and_the_writer_is_in_neither_list():
    plan = plan_round(seeded(group("F", "a"), analysers="ab"))
    assert batches(plan) == [("b", ["F"])]
    assert dumped(plan.skipped_workers) == [{"worker": "a", "reason": "no items to verify"}]


def test_a_finding_that_every_analyser_raised_goes_to_all_but_its_origin():
    assert batches(plan_round(seeded(group("F", "bac", challenge=True)))) == [("a", ["F"]), ("c", ["F"])]


def test_an_outside_source_is_judged_and_is_no_support():
    state = seeded(group("alone", "x"), group("with-a", "ax"), analysers="ab")
    assert batches(plan_round(state)) == [("a", ["alone"]), ("b", ["alone", "with-a"])]
    assert classes(played(state, {"a": "agree", "b": {"with-a": "burden"}})) == {
        "alone": ("full-consensus", False),
        "with-a": ("worker-unique", False),
    }


def test_a_resolved_finding_never_returns_to_the_queue():
    state = played(seeded(group("1", "a"), group("2", "a")), {"b": "agree", "c": {"1": "agree", "2": "burden"}})
    plan = plan_round(state)
    assert (plan.round, batches(plan)) == (2, [("b", ["2"]), ("c", ["2"])])


@pytest.mark.parametrize("status", ["timeout", "error", "not-run"])
def test_a_failed_batch_is_recorded_and_whatever_it_voted_is_void(status):
    state = seeded(group("F", "a"))
    plan = plan_round(state)
    results = answered(plan, {"b": "burden", "c": "agree"})
    results["dispatches"][1] |= {"status": status, "durationMs": 7}
    state = apply_round(state, plan, RoundResults(round=1, **results))
    assert [vote.verdict for vote in state.findings[0].votes] == ["disagree", "verification-error"]
    assert state.round_history[0].model_dump() == {
        "round": 1,
        "inputQueueSize": 1,
        "resolvedCount": 1,
        "carriedForwardCount": 0,
        "dispatches": [
            {"worker": "b", "status": "completed", "durationMs": None},
            {"worker": "c", "status": status, "durationMs": 7},
        ],
        "skippedWorkers": [
            {"worker": "a", "reason": "no items to verify"},
            {"worker": "c", "reason": "dispatch-non-result", "terminalStatus": status},
        ],
    }


def test_a_batch_that_the_results_pass_over_was_not_run():
    state = seeded(group("F", "a"), analysers="ab")
    final = finalize(apply_round(state, plan_round(state), RoundResults(round=1)))
    assert (final.round_history[0].dispatches[0].status, final.final_state) == ("not-run", "aborted-non-result")


def test_an_unanswered_item_stays_queued_and_ends_unverified():
    only_first = {"b": {"1": "agree"}}
    state = played(seeded(group("1", "a"), group("2", "a"), group("3", "ab"), analysers="ab"), only_first, only_first)
    counts = [(r.input_queue_size, r.resolved_count, r.carried_forward_count) for r in state.round_history]
    assert counts == [(2, 1, 1), (1, 0, 1)]
    assert [(vote.round, vote.verdict) for vote in state.findings[1].votes] == [
        (1, "verification-error"),
        (2, "verification-error"),
    ]
    assert classes(state) == {"1": ("full-consensus", False), "2": ("contested", True), "3": ("full-consensus", False)}


def test_a_challenged_agreement_that_got_no_vote_is_unverified():
    assert classes(played(seeded(group("F", "ab", challenge=True)), {"c": "error"})) == {"F": ("contested", True)}


@pytest.mark.parametrize(
    ("given", "basis"),
    [
        ({"verdict": "disagree"}, "burden-not-met"),
        ({"verdict": "disagree", "basis": "counter-evidence"}, "counter-evidence"),
        ({"verdict": "agree", "basis": "counter-evidence"}, None),
    ],
)
def test_only_a_disagreement_has_a_basis_and_it_is_taken_as_given(given, basis):
    state = seeded(group("F", "a"), analysers="ab")
    vote = {"findingId": "F", "worker": "b", "explanation": "See line 3", **given}
    results = RoundResults(round=1, dispatches=[{"worker": "b", "status": "completed"}], votes=[vote])
    assert dumped(apply_round(state, plan_round(state), results).findings[0].votes) == [
        {"round": 1, "worker": "b", "verdict": given["verdict"], "basis": basis, "explanation": "See line 3"}
    ]


def test_with_convergence_off_challenge_has_no_effect_and_lone_findings_are_unverified():
    state = seeded(group("1", "ab", challenge=True), group("2", "a"), enabled=False)
    assert classes(state) == {"1": ("full-consensus", False), "2": ("worker-unique", True)}


def test_a_single_analyser_confirms_nothing():
    state = seeded(group("own-two", "aa"), group("with-outside", "ax"), analysers="a")
    assert set(classes(state).values()) == {("worker-unique", True)}


def test_the_final_state_counts_each_class():
    groups = [
        group("full", "ab"),
        group("also-full", "bc"),
        *(group(name, "a") for name in ("partial", "open", "lost")),
    ]
    state = seeded(*groups, adversarial=True, rounds=1)
    b = {"partial": "agree", "open": "agree", "lost": "burden"}
    final = finalize(played(state, {"b": b, "c": {"partial": "burden", "open": "counter", "lost": "burden"}}))
    assert (final.task_key, final.config) == ("shop:cart:1", state.config)
    assert final.final_classification_counts.model_dump() == {
        "fullConsensus": 2,
        "partialConsensus": 1,
        "contested": 1,
        "workerUnique": 1,
    }


def test_repeated_ids_are_refused():
    with pytest.raises(Refused, match="finding id F is used twice"):
        seeded(group("F", "a"), group("F", "b"))
    with pytest.raises(Refused, match="worker id a is used twice"):
        seeded(analysers="aba")


def test_finalizing_while_a_round_is_due_is_refused():
    with pytest.raises(Refused, match="round 1 is due"):
        finalize(seeded(group("F", "a")))


DONE = {"worker": "b", "status": "completed"}
VOTE = {"findingId": "F", "worker": "b", "verdict": "agree"}


@pytest.mark.parametrize(
    ("results", "problem"),
    [
        ({"round": 2}, "of round 2, but round 1 is due"),
        ({"votes": [VOTE | {"worker": "a"}]}, "a voted on F, which is outside its batch"),
        ({"votes": [VOTE | {"worker": "writer"}]}, "outside its batch"),
        ({"votes": [VOTE | {"findingId": "agreed"}]}, "outside its batch"),
        ({"votes": [VOTE, VOTE]}, "b voted twice on F"),
        ({"votes": [VOTE], "dispatches": []}, "no dispatch says how its batch ended"),
        ({"dispatches": [DONE, DONE]}, "two dispatches for b"),
        ({"dispatches": [DONE | {"worker": "a"}]}, "a, who has no batch"),
    ],
)
def test_results_that_do_not_answer_the_plan_are_refused(results, problem):
    state = seeded(group("F", "a"), group("agreed", "ac"))
    with pytest.raises(Refused, match=problem):
        apply_round(state, plan_round(state), RoundResults(**{"round": 1, "dispatches": [DONE]} | results))


@pytest.mark.parametrize("answers", [{}, {"b": "agree"}])
def test_a_plan_cannot_be_applied_twice(answers):
    state = seeded(group("F", "a"))
    with pytest.raises(Refused, match="stale"):
        apply_round(played(state, answers), plan_round(state), RoundResults(round=1))


def test_a_plan_must_hold_the_batches_that_are_due_but_need_not_list_the_skipped():
    state = seeded(group("F", "a"))
    plan = plan_round(state)
    assert apply_round(state, replace(plan, skipped_workers=[]), RoundResults(round=1)).round_history
    with pytest.raises(Refused, match="stale"):
        apply_round(state, replace(plan, dispatches=plan.dispatches[:1]), RoundResults(round=1))


def test_a_plan_to_finalize_cannot_be_applied():
    state = seeded()
    with pytest.raises(Refused, match="the rounds have ended"):
        apply_round(state, plan_round(state), RoundResults(round=1))


GAPS = [Group(finding_id=name) for name in ("kept", "refuted", "split", "unanswered")]


def test_every_analyser_votes_once_on_the_gaps_and_only_supported_ones_join_the_findings():
    state = played(seeded(group("F", "a"), analysers="ab"), {"b": "agree"})
    assert batches(plan_gap_round(state, GAPS)) == [(worker, [gap.finding_id for gap in GAPS]) for worker in "ab"]
    votes = {"kept": "agree", "refuted": "counter", "split": "agree"}
    final = finalize(criticised(state, GAPS, {"a": votes, "b": votes | {"split": "burden"}}))
    assert [(each.finding_id, each.origin_worker) for each in final.findings] == [("F", "a"), ("kept", "critic")]
    assert [(each.classification, each.unverified) for each in final.unsupported_gaps] == [
        ("worker-unique", False),
        ("contested", False),
        ("contested", True),
    ]
    assert final.final_classification_counts.model_dump() == {
        "fullConsensus": 2,
        "partialConsensus": 0,
        "contested": 0,
        "workerUnique": 0,
    }
    assert (final.critic_round.round, final.critic_round.input_queue_size) == (2, 4)


def test_the_round_on_the_gaps_leaves_what_the_loop_could_not_decide_alone():
    state = played(seeded(group("F", "a"), rounds=1), {"b": "agree", "c": "burden"})
    after = criticised(state, GAPS, {"a": "agree"})
    assert after.findings[0] == state.findings[0]
    assert (after.critic_round.resolved_count, after.critic_round.carried_forward_count) == (4, 0)


def test_a_mostly_supported_gap_joins_the_findings_under_its_critics_name():
    state = criticised(seeded(), [group("G", "k")], {"a": "agree", "b": "agree", "c": "burden"})
    assert [(each.classification, each.origin_worker) for each in finalize(state).findings] == [
        ("partial-consensus", "k")
    ]


def test_the_round_on_the_gaps_does_not_change_how_the_loop_ended():
    final = finalize(criticised(seeded(), GAPS, dict.fromkeys("abc", "error")))
    assert (final.final_state, final.round2_skipped_reason, final.total_rounds) == ("converged", "queue-empty", 0)


@pytest.mark.parametrize(
    "state", [played(seeded(group("F", "a"), analysers="ab"), {"b": "error"}), seeded(enabled=False)]
)
def test_gaps_stay_unverified_when_the_loop_was_aborted_or_is_off(state):
    assert plan_gap_round(state, GAPS).action == "finalize"
    assert [gap.unverified for gap in finalize(criticised(state, GAPS, {})).unsupported_gaps] == [True] * 4
    for votes in ({"dispatches": [DONE]}, {"votes": [VOTE]}):
        with pytest.raises(Refused, match="Nobody votes on gaps"):
            apply_critic_gaps(state, GapResults(gaps=GAPS, **votes))


@pytest.mark.parametrize(
    ("state", "problem"),
    [
        (seeded(group("F", "a")), "have not ended"),
        (criticised(seeded(), [], {}), "applied already"),
        (seeded(group("kept", "ab")), "finding id kept is used twice"),
    ],
)
def test_gaps_come_once_after_the_loop_with_ids_of_their_own(state, problem):
    with pytest.raises(Refused, match=problem):
        apply_critic_gaps(state, GapResults(gaps=GAPS))
