"""What three agents make of the gift card failure. Some of it is wrong on purpose.

The demo plays the analysis. The way from there to a verified fix is for a user who goes on by hand.
"""

from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, cross_check, disagree, finding, id_of, ledger_of_answers

SUM = "Shipping adds up weights, and a gift card's weight of None makes that raise TypeError"
SUM_AGAIN = "shipping_cents() crashes on any product that has no weight"
NONE = "gift_card() builds a product whose weight is None rather than 0"
CHARGED = "The customer's card is charged before the crash, and never refunded"
TAX = "The tax table has no rate for gift cards, so the look-up raises KeyError"
EXPIRY = "Gift cards are rejected because their expiry date is compared in the wrong time zone"

THE_SUM = ("pricing.py", "grams = sum(product.weight_grams for product in cart)")
THE_NONE = ("catalog.py", 'return Product("Gift card", "gift", value_cents, weight_grams=None)')
_THE_HOLD = ("checkout.py", "hold = card.authorize(goods)")
_THE_RATE = ("pricing.py", "percent = TAX_PERCENT.get(product.category, 0)")

SKIP = "Let shipping count a product without a weight as weighing nothing"
ONLY_READER = "shipping_cents() is the only reader of a product's weight"

_MENDED_SUM = "grams = sum(product.weight_grams or 0 for product in cart)"
_COMMIT = "Count a missing weight as 0 in shipping\n\nA gift card has no weight, and adding that up crashed checkout."
_INVARIANT = "Shipping for goods that have a weight costs what it did."


def answer(asked: Asked) -> Json | None:
    if asked.call == "route":
        return {"phase": "error-analysis"}
    scripts = {
        "error-analysis": _analyse,
        "implementation-option-selection": _choose,
        "implementation-planning": _plan,
        **dict.fromkeys(("fix", "implementation", "final-verification"), _build),
    }
    return scripts[asked.phase](asked) if asked.phase in scripts else None


def _analyse(asked: Asked) -> Json | None:
    if "causes" in asked.fields:
        return _write_up(asked)
    if asked.call == "analyse":
        return _analyses().get(asked.worker)
    titles = (SUM, SUM_AGAIN, NONE, CHARGED, TAX, EXPIRY)
    return cross_check(asked, titles, [[SUM, SUM_AGAIN]], lambda: _votes(asked.worker))


def _analyses() -> dict[str, Json]:
    traceback = {"path": "<repro>", "quote": "unsupported operand type(s) for +: 'int' and 'NoneType'"}
    invented = {"path": "payments/gift_cards.py", "line": 88, "quote": "if card.expires_at < datetime.now():"}
    misplaced = cite(*THE_SUM) | {"line": 9}
    first = [
        finding(SUM, "high", "`sum()` meets `None` at the first gift card in the cart.", cite(*THE_SUM), traceback),
        finding(NONE, "medium", "No other product lacks a weight, and no caller expects it.", cite(*THE_NONE)),
    ]
    second = [
        finding(SUM_AGAIN, "high", "The type allows `None`, but the sum does not handle it.", misplaced),
        finding(CHARGED, "high", "`authorize()` runs before shipping, and nothing undoes it.", cite(*_THE_HOLD)),
    ]
    third = [
        finding(TAX, "high", "Only books and toys have a rate.", cite("pricing.py", "TAX_PERCENT = {")),
        finding(EXPIRY, "medium", "A naive local time is compared with a date in UTC.", invented),
    ]
    return {
        "scripted-a": {"findings": first, "lens": "followed the traceback"},
        "scripted-b": {"findings": second, "lens": "order of side effects", "unknowns": ["When a hold lapses."]},
        "scripted-c": {"findings": third, "lens": "what is special about gift cards"},
    }


def _votes(worker: str) -> dict[str, Json]:
    capture = cite("checkout.py", "card.capture(hold, total)")
    fields = cite("catalog.py", "class Product:")
    by_a = {
        CHARGED: agree("The hold is placed and never released, so the customer cannot use that money."),
        TAX: disagree("The look-up has a default, so an unknown category is taxed at 0.", cite(*_THE_RATE)),
        EXPIRY: disagree("There is no such file, and no product has an expiry date.", fields),
    }
    by_others = {
        SUM: agree("The traceback ends on this line.", cite(*THE_SUM)),
        NONE: agree("This is the only place that passes `None`.", cite(*THE_NONE)),
        CHARGED: disagree("`authorize()` only reserves. The charge is `capture()`, which is never reached.", capture),
        TAX: disagree("`.get()` cannot raise KeyError, and the traceback shows a TypeError.", cite(*_THE_RATE)),
        EXPIRY: disagree("I searched the repository for expiry and time zones, and found nothing.", fields),
    }
    return by_a if worker == "scripted-a" else by_others


def _write_up(asked: Asked) -> Json:
    causes = [
        {
            "id": "RC-1",
            "statement": "Shipping cannot add up a weight of None",
            "findingIds": [id_of(asked, SUM)],
            "support": "The traceback ends in `shipping_cents()`, on the line that sums the weights.",
            "strongestEvidenceAgainst": "Tax is computed first and might have failed earlier. It has a default.",
            "confidence": "high",
            "disprovedBy": "The same failure with a gift card whose weight is 0.",
            "downstreamOf": ["RC-2"],
        },
        {
            "id": "RC-2",
            "statement": "Gift cards are created without a weight",
            "findingIds": [id_of(asked, NONE)],
            "support": "`gift_card()` is the only place that passes `weight_grams=None`.",
            "strongestEvidenceAgainst": "The field's type allows `None`, so this may be intended.",
            "confidence": "high",
            "disprovedBy": "Another part of the shop that relies on `None` to mean a digital product.",
        },
    ]
    return {
        "headline": "A gift card has no weight, and the shipping cost crashes when it adds the weights up.",
        "summary": "`gift_card()` sets the weight to `None`, and `shipping_cents()` sums weights without allowing for "
        "that, so every cart with a gift card raises a TypeError. The crash comes after a hold has been placed on the "
        f"customer's card; whether that amounts to a charge is disputed ({id_of(asked, CHARGED)}).",
        "symptom": "checkout fails when the cart holds a gift card",
        "failureCondition": "`checkout()` is given a cart with a gift card: it raises TypeError and returns no total.",
        "causes": causes,
    }


def _choose(asked: Asked) -> Json | None:
    if asked.call == "analyse":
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


def _plan(asked: Asked) -> Json | None:
    if asked.call == "analyse":
        return {"findings": [finding(ONLY_READER, "info", "The catalog only sets it.", cite(*THE_NONE))]}
    if asked.call == "vote" and all(name.startswith("P-") for name in asked.items):
        return ballot(asked, dict.fromkeys(asked.items.values(), agree("I tried a cart of one gift card; it holds.")))
    if "requirementCoverage" in asked.fields:
        return _PLAN | {"supersessionLedger": ledger_of_answers(asked)}
    return cross_check(asked, [ONLY_READER], [[ONLY_READER]], lambda: {ONLY_READER: agree("I found no other.")})


def _build(asked: Asked) -> Json | None:
    if asked.call == "implement":
        pricing = Path("pricing.py")
        pricing.write_text(pricing.read_text(encoding="utf-8").replace(THE_SUM[1], _MENDED_SUM), encoding="utf-8")
        accounts = [{"id": name, "mended": True} for name in ("F-001", "F-002")]
        return {"summary": "A missing weight counts as 0."} | (
            {"findings": accounts} if "findings" in asked.fields else {"commitMessage": _COMMIT}
        )
    if asked.call == "analyse" and asked.phase != "fix":
        met = {"id": "brief", "state": "met", "why": "`shipping_cents()` takes None for 0, as `reproduce.py` shows."}
        return {"findings": [], "briefItems": [met]}
    summary = "A cart with a gift card checks out, because shipping now takes a missing weight for 0."
    return {"title": _STAGE["title"], "summary": summary} if "regressionNotes" in asked.fields else None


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
