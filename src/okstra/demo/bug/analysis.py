"""What three agents make of the gift card failure. Some of it is wrong on purpose."""

from okstra.demo.agent import Asked, Json, agree, cite, cross_check, disagree, finding, id_of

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


def answer(asked: Asked) -> Json | None:
    if "causes" in asked.fields:
        return _write_up(asked)
    if asked.call == "analyse" and "Find out why the failure" in asked.prompt:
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
    by_a = {
        CHARGED: agree("The hold is placed and never released, so the customer cannot use that money."),
        TAX: disagree("The look-up has a default, so an unknown category is taxed at 0.", cite(*_THE_RATE)),
        EXPIRY: disagree("There is no such file, and no product has an expiry date."),
    }
    by_others = {
        SUM: agree("The traceback ends on this line.", cite(*THE_SUM)),
        NONE: agree("This is the only place that passes `None`.", cite(*THE_NONE)),
        CHARGED: disagree("`authorize()` only reserves. The charge is `capture()`, which is never reached.", capture),
        TAX: disagree("`.get()` cannot raise KeyError, and the traceback shows a TypeError.", cite(*_THE_RATE)),
        EXPIRY: disagree("I searched the repository for expiry and time zones, and found nothing."),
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
