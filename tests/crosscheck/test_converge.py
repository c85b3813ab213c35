import pytest

from tests.support.scripted import AGREE, CRASH, DOUBT, FAILURE, REFUTE, THE_SUM, finding, finds, record_of, votes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

INVENTED = {"path": "nowhere.py", "line": 1, "quote": "made up"}


def checked(world, *flags, code=0):
    return record_of(world.json("run", FAILURE, "--quick", *flags, code=code))


def standings(record):
    return {each["title"]: each["standing"] for each in record["crossVerification"]["findings"]}


def test_votes_decide_how_lone_findings_stand(world, pair):
    pair.script("alpha", analyse=finds("true", "doubted", "wrong", "unsupported", "ignored"))
    ballot = {"true": AGREE, "doubted": DOUBT, "wrong": REFUTE, "unsupported": REFUTE | {"evidence": [INVENTED]}}
    pair.script("beta", analyse=finds(), vote={"votes": ballot})

    assert standings(checked(world)) == {
        "true": "confirmed",
        "doubted": "not confirmed",
        "wrong": "refuted",
        "unsupported": "not confirmed",
        "ignored": "unverified",
    }


def test_the_second_round_shows_the_arguments_but_never_a_name(world, agents):
    agents.add("alpha", analyse=finds("A claim"))
    agents.add("beta", analyse=finds())
    agents.add("gamma", analyse=finds(), vote=votes(REFUTE))

    assert standings(checked(world, "--max-rounds", 2)) == {"A claim": "disputed"}
    first, second = (call.prompt for call in agents.calls("vote", "beta"))
    assert "See the code." in second
    assert "See the code." not in first
    assert ("not settled by the last round" in first, "not settled by the last round" in second) == (False, True)
    assert not any(name in call.prompt for call in agents.calls() for name in ("alpha", "beta", "gamma"))


def test_an_invented_citation_is_marked_and_put_to_a_vote_even_when_all_make_it(world, pair):
    for name in ("alpha", "beta"):
        pair.script(name, analyse=finds(finding("Shared", evidence=[INVENTED])), vote=votes(DOUBT))

    (found,) = checked(world)["crossVerification"]["findings"]

    assert (found["standing"], found["ungrounded"], found["evidence"][0]["status"]) == ("disputed", True, "missing")
    assert "UNGROUNDED" in pair.calls("vote")[0].prompt


def test_findings_with_a_repeated_id_are_all_kept(world, pair):
    pair.script("alpha", analyse=finds(finding("One", id="1"), finding("Two", id="1"), finding("Three")))

    assert set(standings(checked(world))) == {"One", "Two", "Three", "Weight is None"}


def test_contradictory_and_unasked_votes_count_for_nothing(world, pair):
    ballot = [{"id": "F-001", **AGREE}, {"id": "f-001", **DOUBT}, {"id": "F-009", **AGREE}]
    pair.script("beta", analyse=finds(), vote={"answer": {"votes": ballot}})

    assert standings(checked(world, code=5)) == {"Weight is None": "unverified"}


def test_when_the_lead_fails_the_local_matcher_groups_and_its_merges_face_a_vote(world, pair):
    pair.script("alpha", group=CRASH)

    verification = checked(world)["crossVerification"]

    assert verification["groupedBy"] == "local"
    assert [len(each["votes"]) for each in verification["findings"]] == [1]


def test_a_batch_too_large_for_one_prompt_is_split_and_loses_no_vote(world, pair):
    pair.script("alpha", analyse=finds(*(finding(f"Claim {n}", detail="word " * 20_000) for n in range(5))))
    pair.script("beta", analyse=finds())

    assert list(standings(checked(world)).values()) == ["confirmed"] * 5
    assert sorted(len(call.items) for call in pair.calls("vote")) == [1, 2, 2]


def test_no_answer_at_all_is_a_failure_that_names_each_worker(world, pair):
    pair.script("alpha", analyse=CRASH)
    pair.script("beta", analyse=finds(blocked="I could not read the code"))

    out = world.okstra("run", FAILURE, code=1).stdout

    assert "alpha (analyse) gave no answer" in out
    assert "beta (analyse) gave no answer" in out
    assert "okstra resume" in out


def test_one_answer_confirms_nothing(world, pair):
    pair.script("beta", analyse=CRASH)

    record = checked(world, code=5)

    assert standings(record) == {"Weight is None": "unverified"}
    assert record["finalVerdict"]["nextStep"].startswith("okstra resume")


def test_failed_voters_are_no_agreement(world, pair):
    pair.script("beta", analyse=finds(), vote=CRASH)

    record = checked(world, code=5)

    assert standings(record) == {"Weight is None": "unverified"}
    assert record["crossVerification"]["finalState"] == "aborted-non-result"


def test_one_lost_among_three_passes_and_every_view_says_so(world, pair):
    pair.add("gamma", analyse=CRASH)

    screen = world.okstra("run", FAILURE, "--quick").stdout

    for view in (screen, world.okstra("report", "--format", "md").stdout):
        assert "Only 2 of 3 analysers answered" in view
    assert "1 of its calls failed" in world.okstra("status").stdout


@pytest.mark.parametrize(
    ("severity", "vote", "code"), [("high", AGREE, 4), ("high", DOUBT, 5), ("high", REFUTE, 0), ("low", AGREE, 0)]
)
def test_fail_on_gates_by_severity_and_standing(world, pair, severity, vote, code):
    pair.script("alpha", analyse=finds(finding("A claim", severity)))
    pair.script("beta", analyse=finds(), vote=votes(vote))

    assert checked(world, "--fail-on", "HIGH", code=code)["exitCode"] == code


def test_voters_who_cite_no_code_cannot_clear_a_finding(world, agents):
    agents.add("alpha", analyse=finds("A claim"))
    for name in ("beta", "gamma"):
        agents.add(name, analyse=finds(), vote=votes(DOUBT | {"explanation": "Every tool call was denied."}))

    assert standings(checked(world, "--fail-on", "high", code=5)) == {"A claim": "not confirmed"}


def test_without_convergence_nobody_votes(world, pair):
    pair.script("beta", analyse=finds())

    assert standings(checked(world, "--no-convergence")) == {"Weight is None": "unverified"}
    assert not pair.calls("vote")


def test_challenge_all_and_no_adversarial_reach_the_voters(world, pair):
    checked(world, "--challenge-all", "--no-adversarial")

    (call,) = pair.calls("vote")
    assert "you need not reopen the files" in call.prompt


def test_the_critics_supported_gaps_join_the_findings_and_the_rest_stay_on_record(world, pair):
    pair.add("gamma", critic=finds("A real gap", "A false gap"))
    for name in ("alpha", "beta"):
        pair.script(name, vote=votes(false=REFUTE))

    record = checked(world, "--workers", "alpha,beta", "--critic", "gamma")

    assert standings(record) == {"Weight is None": "confirmed", "A real gap": "confirmed"}
    assert [gap["title"] for gap in record["crossVerification"]["refutedGaps"]] == ["A false gap"]
    assert "F-001: Weight is None" in pair.calls("critic")[0].prompt


def test_a_gap_that_divides_the_analysers_stays_in_view_and_keeps_the_gate_in_doubt(world, pair):
    pair.add("gamma", critic=finds(finding("A moot gap", "critical")))
    pair.script("beta", vote=votes(moot=REFUTE))

    record = checked(world, "--workers", "alpha,beta", "--critic", "gamma", "--fail-on", "critical", code=5)

    assert [gap["title"] for gap in record["crossVerification"]["disputedGaps"]] == ["A moot gap"]
    assert record["crossVerification"]["refutedGaps"] == []
    assert "A moot gap" in world.okstra("report", "--format", "md").stdout.partition("Refuted findings")[0]


def test_after_an_aborted_vote_the_critics_gaps_are_left_as_questions(world, pair):
    pair.add("gamma", critic=finds("A gap"))
    pair.script("beta", analyse=finds(), vote=CRASH)

    record = checked(world, "--workers", "alpha,beta", "--critic", "gamma", code=5)

    assert [(q["kind"], q["statement"][-5:]) for q in record["clarificationItems"]] == [("unverified-gap", "A gap")]


def test_a_gap_that_nobody_could_judge_keeps_the_gate_in_doubt(world, pair):
    pair.add("gamma", critic=finds(finding("A gap", "critical")))
    for name in ("alpha", "beta"):
        pair.script(name, analyse=finds(), vote=CRASH)

    record = checked(world, "--workers", "alpha,beta", "--critic", "gamma", "--fail-on", "critical", code=5)

    assert [(gap["title"], gap["unverified"]) for gap in record["crossVerification"]["disputedGaps"]] == [
        ("A gap", True)
    ]
    report = world.okstra("report", "--format", "md").stdout
    assert "A gap" in report.partition("still in doubt")[2] and "1 **unverified**" in report
    assert "No findings" not in report and "none of them raised" not in report


def test_a_proof_is_run_and_shown_to_the_voters(world, pair):
    world.provide("bwrap")
    script = "echo broken$((6*7)); grep 'or 0' cart.py"
    proof = {"files": [{"path": "check.sh", "content": script}], "command": ["sh", "check.sh"]}
    fix = [{"path": "cart.py", "find": "item.weight", "replace": "item.weight or 0"}]
    pair.script("alpha", analyse=finds(finding("Proved", evidence=[THE_SUM], proof=proof, fix=fix)))

    first, _ = checked(world)["crossVerification"]["findings"]

    assert (first["title"], first["proof"]["status"]) == ("Proved", "reproduced")
    assert all(words in pair.calls("vote", "beta")[0].prompt for words in ("broken42", "passes with the patch"))


def test_an_absolute_path_in_an_unconfined_workers_own_clone_is_checked(world, pair):
    clone = world.okstra_home / "worktrees/shop/general/t.copy"
    cites = finding("Seen in the clone", evidence=[THE_SUM | {"path": f"{clone}/cart.py"}])
    pair.add("gamma", {"read_only": False}, analyse=finds(cites))

    findings = checked(world, "--task-id", "t", "--workers", "alpha,gamma")["crossVerification"]["findings"]

    assert pair.calls("analyse", "gamma")[0].cwd == str(clone)
    assert {(each["evidence"][0]["path"], each["evidence"][0]["status"]) for each in findings} == {
        ("cart.py", "verified")
    }
