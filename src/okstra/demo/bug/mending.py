"""From the cause to a verified fix, with nothing going wrong on the way."""

from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, cross_check, finding, id_of, ledger_of_answers
from okstra.demo.bug.analysis import THE_NONE, THE_SUM

SKIP = "Let shipping count a product without a weight as weighing nothing"
ONLY_READER = "shipping_cents() is the only reader of a product's weight"

_MENDED_SUM = "grams = sum(product.weight_grams or 0 for product in cart)"
_INVARIANT = "Shipping for goods that have a weight costs what it did."


def choose(asked: Asked) -> Json | None:
    if asked.call == "analyse" and "Propose how the task below could be done" in asked.prompt:
        return {"findings": [finding(SKIP, "info", "The type allows `None`, so the sum should.", cite(*THE_SUM))]}
    if "setAside" not in asked.fields:
        return cross_check(asked, [SKIP], [[SKIP]], lambda: {SKIP: agree("It covers any such product.")})
    option = {
        "findingId": id_of(asked, SKIP),
        "title": "Shipping skips what has no weight",
        "mechanism": "The sum of weights takes a missing weight for 0.",
        "boundaries": "Pricing changes. The catalog does not.",
        "tradeOff": "A weight that was left out by mistake ships free, where it used to crash.",
        "invariants": [_INVARIANT],
        "scores": {"fit": 5, "safety": 4, "simplicity": 5, "maintainability": 4, "reversibility": 5},
    }
    summary = "All three agents would mend the sum, since a product may have no weight by design."
    return {"headline": "Shipping should allow for a missing weight.", "summary": summary, "options": [option]}


def plan(asked: Asked) -> Json | None:
    if asked.call == "analyse" and "Someone will write an implementation plan" in asked.prompt:
        return {"findings": [finding(ONLY_READER, "info", "The catalog only sets it.", cite(*THE_NONE))]}
    if asked.call == "vote" and all(name.startswith("P-") for name in asked.items):
        return ballot(asked, dict.fromkeys(asked.items.values(), agree("I tried a cart of one gift card; it holds.")))
    if "requirementCoverage" in asked.fields:
        return _PLAN | {"supersessionLedger": ledger_of_answers(asked)}
    return cross_check(asked, [ONLY_READER], [[ONLY_READER]], lambda: {ONLY_READER: agree("I found no other.")})


def build(asked: Asked) -> Json | None:
    if asked.call == "implement":
        pricing = Path("pricing.py")
        pricing.write_text(pricing.read_text(encoding="utf-8").replace(THE_SUM[1], _MENDED_SUM), encoding="utf-8")
        return {"summary": "A missing weight counts as 0."}
    if asked.call == "analyse" and ("implemented one stage" in asked.prompt or "the last check" in asked.prompt):
        return {"findings": []}
    summary = "A cart with a gift card checks out, because shipping now takes a missing weight for 0."
    return {"summary": summary} if "regressionNotes" in asked.fields else None


_STAGE: Json = {
    "number": 1,
    "title": "Ship what has no weight for nothing",
    "steps": [
        {
            "name": "sum",
            "instruction": "In `shipping_cents()`, count a weight of `None` as 0.",
            "files": [{"path": "pricing.py", "action": "modify"}],
        }
    ],
    "validations": [{"name": "reproduce", "command": "python3 reproduce.py", "shows": "A gift card checks out."}],
    "rollback": "Revert the commit.",
}
_PLAN: Json = {
    "headline": "One stage: the sum of weights allows for a missing one.",
    "summary": "One line of `pricing.py` changes, and the script that showed the failure checks it.",
    "directionRealization": {
        "mechanism": "`shipping_cents()` takes `None` for 0.",
        "boundaries": "Only `pricing.py` changes.",
        "invariants": [{"invariant": _INVARIANT, "keptBy": "The formula is not touched."}],
    },
    "stages": [_STAGE],
    "requirementCoverage": [
        {
            "id": "R-001",
            "statement": "A cart with a gift card checks out.",
            "source": "brief:text",
            "sourceNote": "checkout fails when the cart holds a gift card",
            "status": "covered",
            "stages": [1],
            "steps": ["sum"],
            "validations": ["reproduce"],
        }
    ],
    "whyNoVariation": "There is one way to weigh a cart.",
}
