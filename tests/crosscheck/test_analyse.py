"""An analysis counts only if it shows that its worker read the code."""

import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import CART, FAILURE, THE_SUM, finding, finds, record_of, votes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

IN_THE_DIFF = {"path": "cart.py", "line": 4, "quote": "print(total([]))"}
BLIND = finds(examined=[IN_THE_DIFF], unknowns=["Jeder Werkzeugaufruf wurde abgelehnt."])
GATE = ("--fail-on", "high")


@pytest.fixture(autouse=True)
def change(world, agents):
    world.commit({"prices.py": "def price(cart):\n    return len(cart)\n"})
    world.write({"cart.py": f"{CART}{IN_THE_DIFF['quote']}\n"})


def blindly(*titles):
    return finds(*(finding(title, evidence=[IN_THE_DIFF]) for title in titles), examined=[])


def standings(record):
    return {each["title"]: each["standing"] for each in record["crossVerification"]["findings"]}


def test_an_agent_that_read_nothing_is_told_why_fails_and_is_asked_again_on_resume(world, pair):
    pair.script("alpha", analyse=finds(unknowns=["With mode 0600 other users cannot read the files."]))
    pair.script("beta", analyse=[BLIND, BLIND, finds()])

    record = reviewed(world, *GATE, code=5)

    assert record["finalVerdict"]["verdictToken"] == "inconclusive"
    calls = [(call["worker"], call["cause"], call["attempts"]) for call in record["executionStatus"]]
    assert calls == [("alpha", None, 1), ("beta", "unexamined", 2)]
    assert "Nothing in it shows that you read the code" in pair.calls(worker="beta")[1].prompt
    assert record_of(world.json("resume"))["finalVerdict"]["verdictToken"] == "clean"
    assert len(pair.calls()) == 4


def test_the_findings_of_both_attempts_are_kept_once_each_and_judged(world, pair):
    pair.script("alpha", analyse=[blindly("Prints on import", "Empty cart"), blindly("Empty cart", "Debug output")])
    pair.script("beta", analyse=finds())

    record = reviewed(world, *GATE, code=4)

    assert standings(record) == dict.fromkeys(["Empty cart", "Debug output", "Prints on import"], "confirmed")
    world.okstra("run-audit")


def test_a_retry_that_finds_nothing_does_not_take_back_the_first_attempts_finding(world, pair):
    pair.script("alpha", analyse=[blindly("Prints on import"), finds()])
    pair.script("beta", analyse=finds())
    assert standings(reviewed(world, *GATE, code=4)) == {"Prints on import": "confirmed"}


def test_beside_two_that_read_the_code_one_that_did_not_has_no_vote(world, pair):
    both(pair, analyse=finds())
    pair.add("gamma", analyse=blindly("Prints on import"))
    [found] = reviewed(world, *GATE, code=4)["crossVerification"]["findings"]
    assert [vote["worker"] for vote in found["votes"]] == ["alpha", "beta"]


def test_resume_asks_again_even_though_the_run_could_do_without_the_answer(world, pair):
    both(pair, analyse=finds())
    pair.add("gamma", analyse=[BLIND, BLIND, finds("Weight is None")])
    reviewed(world, *GATE)
    assert standings(record_of(world.json("resume", code=4))) == {"Weight is None": "confirmed"}


def test_resume_takes_in_that_a_provider_has_been_declared_to_see_only_the_prompt(world, agents):
    agents.add("alpha", analyse=finds())
    agents.add("beta", analyse=BLIND)
    reviewed(world, *GATE, code=5)
    settings = world.okstra_home / "config.toml"
    settings.write_text(settings.read_text().replace("[providers.beta]", "[providers.beta]\nreads-files = false"))
    assert "Saw only the prompt" in world.okstra("resume").stdout


def test_a_critic_that_read_nothing_fails_and_its_gap_is_judged(world, pair):
    both(pair, analyse=finds())
    pair.add("gamma", critic=blindly("Prints on import"))
    record = reviewed(world, *GATE, "--workers", "alpha,beta", "--critic", "gamma", code=4)
    assert [call["cause"] for call in record["executionStatus"] if call["call"] == "critic"] == ["unexamined"]


def test_a_quote_in_a_finding_is_enough(world, pair):
    both(pair, analyse=finds(finding("Weight is None", evidence=[THE_SUM]), examined=[]))
    assert {call["attempts"] for call in record_of(world.json("run", FAILURE))["executionStatus"]} == {1}


def test_no_quote_is_asked_for_where_the_prompt_shows_all_the_code(world, pair):
    (world.root / "prices.py").unlink()
    both(pair, analyse=finds(examined=[]))
    assert reviewed(world, *GATE)["finalVerdict"]["verdictToken"] == "clean"


def test_a_provider_that_sees_only_the_prompt_may_pass_and_every_view_says_so(world, agents):
    agents.add("alpha", analyse=finds())
    agents.add("beta", {"reads-files": False}, analyse=BLIND)

    views = [world.okstra("review", "--quick", *GATE).stdout]

    views += [world.okstra("report", "--format", form).stdout for form in ("md", "json", "sarif")]
    views += [path.read_text() for path in world.root.glob(".okstra/**/reports/*.html")]
    assert ["Saw only the prompt" in view for view in views] == [True] * 5
    assert ["You cannot open files" in agents.calls(worker=name)[0].prompt for name in ("alpha", "beta")] == [0, 1]
    world.okstra("run-audit")


def test_a_ballot_with_no_vote_is_a_failed_call_that_resume_makes_again(world, pair):
    empty = {"answer": {"votes": []}}
    pair.script("beta", analyse=finds(), vote=[empty, empty, votes()])
    world.okstra("run", FAILURE, "--quick", code=5)
    assert standings(record_of(world.json("resume"))) == {"Weight is None": "confirmed"}
