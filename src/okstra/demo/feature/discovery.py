"""Requirements discovery: the brief leaves one thing open, and the user is asked."""

from okstra.demo.agent import Asked, Json, agree, cite, cross_check, disagree, finding, id_of

NEW = "Nothing in the shop knows of discounts, so this is a new feature"
NEW_AGAIN = "checkout() takes only a cart, and an Order has no field for a discount"
SHIPPING = "The brief does not say whether free shipping is judged before or after the discount"
ROWS = "A test fixes the receipt at three rows, so the discount row must appear only with a code"
FLOATS = "Prices are floats, so a percentage would leave fractions of a cent"

QUESTION = "Does an order still ship free when the discount takes it below 50.00?"

THE_SIGNATURE = ("checkout.py", "def checkout(cart):")
THE_THRESHOLD = ("checkout.py", "shipping = 0 if goods >= FREE_SHIPPING_FROM else SHIPPING_CENTS")
_THE_TEST = ("tests/test_checkout.py", "def test_the_receipt_has_three_rows(self):")


def answer(asked: Asked) -> Json | None:
    if "workKind" in asked.fields:
        return _write_up(asked)
    if asked.call == "analyse":
        return _analyses().get(asked.worker)
    return cross_check(asked, (NEW, NEW_AGAIN, SHIPPING, ROWS, FLOATS), [[NEW, NEW_AGAIN]], _votes)


def _analyses() -> dict[str, Json]:
    ambiguity = "Goods of 52.00 ship free today. With 10% off they come to 46.80, which is below the threshold."
    first = [
        finding(NEW, "info", "No function takes a code, and no table lists any.", cite(*THE_SIGNATURE)),
        finding(SHIPPING, "high", ambiguity, cite(*THE_THRESHOLD)),
    ]
    second = [
        finding(NEW_AGAIN, "info", "Both have to grow.", cite(*THE_SIGNATURE), cite("checkout.py", "class Order:")),
        finding(ROWS, "medium", "A row that always shows 0.00 would break PB-001.", cite(*_THE_TEST)),
    ]
    third = [finding(FLOATS, "medium", "The receipt divides by 100.", cite("receipt.py", "cents / 100"))]
    return {"scripted-a": {"findings": first}, "scripted-b": {"findings": second}, "scripted-c": {"findings": third}}


def _votes() -> dict[str, Json]:
    return {
        NEW: agree("I searched for discounts and codes, and found none."),
        SHIPPING: agree("The brief never mentions shipping, and the readings differ by 5.00.", cite(*THE_THRESHOLD)),
        ROWS: agree("The test counts the rows of an order without a code.", cite(*_THE_TEST)),
        FLOATS: disagree("That is only for display. Money is in whole cents.", cite("cart.py", "unit_cents: int")),
    }


def _write_up(asked: Asked) -> Json:
    answered = "The user has answered" in asked.prompt
    requirements = [
        {"text": "`checkout(cart)` keeps working for callers that pass no code.", "findingIds": [id_of(asked, NEW)]},
        {"text": "The receipt of an order without a code keeps its three rows.", "findingIds": [id_of(asked, ROWS)]},
    ]
    settled = {"text": "Free shipping is judged before the discount.", "findingIds": [id_of(asked, SHIPPING)]}
    return {
        "headline": "Discount codes are a new feature that reaches checkout and the receipt.",
        "summary": "The shop has no notion of a discount yet. The work is to look a code up and work out what it is "
        "worth, and then to use that in `checkout()` and on the receipt. Orders without a code must not change.",
        "workKind": "feature",
        "requirements": [*requirements, settled] if answered else requirements,
        "route": "implementation-option-selection",
        "routeReason": "Nothing is broken, and there is more than one place where a discount could be applied.",
        "endStateCoverage": [
            {"id": name, "state": "addressed", "explanation": explanation}
            for name, explanation in {
                "EB-001": "Money is in whole cents already, so rounding down is well defined.",
                "EB-002": "New behaviour, with nothing in its way.",
                "EB-003": "It needs a code in `checkout()` and a discount on the order.",
                "PB-001": "The existing tests pin the totals and the rows.",
            }.items()
        ],
        "questions": [] if answered else [_question(asked)],
    }


def _question(asked: Asked) -> Json:
    options = [{"label": "Yes, judge it before the discount", "effect": "A code can never make an order dearer."}]
    options.append({"label": "No, judge it after the discount", "effect": "Some orders with a code pay 5.00 more."})
    return {"statement": QUESTION, "findingId": id_of(asked, SHIPPING), "options": options}
