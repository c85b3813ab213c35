"""One whole run and one whole review through the installed command, for `make check`."""

from pathlib import Path

from tests.support.scripted import CART, FAILURE, REFUTE, finds, record_of, votes


def two_who_disagree(agents, **steps):
    """Both raise one finding. The other, which only `alpha` raises, is refuted."""
    agents.add("alpha", analyse=finds("Weight is None", "Shipping is never added"), **steps)
    agents.add("beta", vote=votes(Shipping=REFUTE), **steps)


def standings(record):
    return {each["title"]: each["standing"] for each in record["crossVerification"]["findings"]}


def test_a_failure_is_analysed_voted_on_and_reported(world, agents):
    two_who_disagree(agents)

    result = world.json("run", FAILURE)

    assert standings(record_of(result)) == {"Weight is None": "confirmed", "Shipping is never added": "refuted"}
    assert "A weight is missing." in Path(result["html"]).read_text()
    assert world.json("status")["outcome"] == "completed"


def test_a_change_is_reviewed_voted_on_and_fails_the_gate(world, agents):
    two_who_disagree(agents, write={"answer": {"summary": "Mend the sum."}})
    world.commit({"cart.py": "def total(cart):\n    return 0\n"})
    world.write({"cart.py": CART})

    result = world.json("review", "--workers", "alpha,beta,report-writer", "--fail-on", "high", code=4)

    assert standings(record_of(result)) == {"Weight is None": "confirmed", "Shipping is never added": "refuted"}
    assert "+    weight = sum(" in agents.calls("analyse")[0].prompt
    assert "Mend the sum." in Path(result["html"]).read_text()
