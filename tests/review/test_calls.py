import pytest

from tests.support.scripted import AGREE, DOUBT, THE_RETURN, finding, finds, record_of, votes

pytestmark = pytest.mark.slow

SHARED = "Summing a weight of None crashes"


def reviewed(world, *flags, code=0):
    return record_of(world.json("review", "feature", *flags, code=code))["crossVerification"]["findings"]


@pytest.mark.parametrize(
    ("alpha", "beta", "more"),
    [
        ([], [], []),
        ([SHARED], [SHARED], [("lead", "group")]),
        ([SHARED, "Own"], [], [("beta", "vote")]),
        ([SHARED], [SHARED, "Own"], [("lead", "group"), ("alpha", "vote")]),
    ],
)
def test_after_the_analyses_only_doubt_costs_a_call(world, reviewers, alpha, beta, more):
    reviewers.script("alpha", analyse=finds(*alpha))
    reviewers.script("beta", analyse=finds(*beta))

    findings = reviewed(world, "--fail-on", "high", code=4 if alpha else 0)

    assert [(call.worker, call.call) for call in reviewers.calls()[2:]] == more
    assert all(each["standing"] == "confirmed" for each in findings)
    assert not any(f"{vote['worker']}:" in str(each["sourceItems"]) for each in findings for vote in each["votes"])


def test_a_third_agent_judges_what_two_found_and_reads_it_once(world, reviewers):
    reviewers.script("alpha", analyse=finds(finding(SHARED, detail="In these words.")))
    reviewers.script("beta", analyse=finds(finding(SHARED, detail="In other words.")))
    reviewers.add("gamma", analyse=finds())

    reviewed(world)

    (call,) = reviewers.calls("vote")
    assert (call.worker, "In these words." in call.prompt, "In other words." in call.prompt) == ("gamma", True, False)


def test_there_is_a_writer_if_the_roster_names_one(world, reviewers):
    reviewed(world, "--workers", "alpha,beta,report-writer")

    assert len(reviewers.calls("write")) == 1


@pytest.mark.parametrize(("flags", "severity", "code"), [([], "medium", 0), (["--fail-on", "high"], "high", 4)])
def test_one_voter_corrects_and_lowers_a_finding_but_opens_no_gate(world, reviewers, flags, severity, code):
    ballot = votes(AGREE | {"severity": "low", "correction": "It takes two cards."})
    reviewers.script("beta", analyse=finds(), vote=ballot)

    (found,) = reviewed(world, *flags, code=code)

    assert (found["severity"], found["sources"][0]["severity"]) == (severity, "high")
    assert [(vote["severity"], vote["correction"]) for vote in found["votes"]] == [("low", "It takes two cards.")]


def test_a_dismissal_still_holds_for_a_finding_that_the_vote_lowered(world, reviewers):
    reviewers.script("beta", analyse=finds(), vote=votes(AGREE | {"severity": "low"}))
    (found,) = reviewed(world)
    world.okstra("dismiss", found["findingId"], "--why", "Known.")

    assert [each["dismissed"] for each in reviewed(world)] == ["Known."]


def test_what_one_voter_calls_older_than_the_change_stays_in_view(world, reviewers):
    reviewers.script("beta", analyse=finds(), vote=votes(DOUBT | {"basis": "pre-existing", "evidence": [THE_RETURN]}))

    (found,) = reviewed(world, "--fail-on", "high", code=5)

    assert (found["standing"], found["votes"][0]["basis"]) == ("not confirmed", "pre-existing")
    assert "true, but older than this change" in world.okstra("report", "--format", "md").stdout


def test_a_slight_finding_that_was_reproduced_costs_no_fifth_call(world, reviewers):
    world.provide("bwrap")
    proved = {
        "proof": {"command": ["sh", "-c", "! grep -q '// 10' cart.py"]},
        "fix": [{"path": "cart.py", "find": "// 10", "replace": "/ 10"}],
    }
    reviewers.script("alpha", analyse=finds(SHARED, finding("Own", **proved)))
    reviewers.script("beta", analyse=finds(SHARED, finding("Slight", "low", **proved)))

    findings = reviewed(world)

    assert [(each["title"], each["standing"]) for each in findings] == [
        ("Own", "confirmed"),
        (SHARED, "confirmed"),
        ("Slight", "unverified"),
    ]
    _, _, _, ballot = reviewers.calls()
    assert "Brought in by this change" in ballot.prompt
    assert "+    return price(cart) + weight / 10" in ballot.prompt


def test_an_unchanged_review_starts_no_sandbox(world, reviewers):
    started, bwrap = world.folder / "started", world.bin / "bwrap"
    bwrap.write_text(f"#!/bin/sh\n: > {started}\n")
    bwrap.chmod(0o755)
    reviewed(world)
    started.unlink()

    reviewed(world, "--fail-on", "high", code=4)

    assert not started.exists()
