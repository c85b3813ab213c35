"""Option selection: one sound direction, one with a safety blocker, and one that is refuted."""

from okstra.demo.agent import Asked, Json, agree, cite, cross_check, disagree, finding, id_of
from okstra.demo.feature.discovery import THE_SIGNATURE, THE_THRESHOLD

MODULE = "Work the discount out in a module of its own, and let checkout() subtract it"
MODULE_AGAIN = "Give checkout() an optional code, and keep the table of codes apart from it"
NEGATIVE = "Put the discount in the cart, as a line with a negative price"
RECEIPT = "Apply the code where the receipt is printed"

_THE_SUM = ("cart.py", "return sum(line.unit_cents * line.count for line in cart)")
_THE_TOTAL = ("checkout.py", "return Order(goods, shipping, total=goods + shipping)")
_ITEMS = ("EB-001", "EB-002", "EB-003", "PB-001")


def answer(asked: Asked) -> Json | None:
    if "setAside" in asked.fields:
        return _write_up(asked)
    if asked.call == "analyse":
        return _proposals().get(asked.worker)
    return cross_check(asked, (MODULE, MODULE_AGAIN, NEGATIVE, RECEIPT), [[MODULE, MODULE_AGAIN]], _votes)


def _proposals() -> dict[str, Json]:
    first = [finding(MODULE, "info", "Shipping is settled first, on the full price.", cite(*_THE_TOTAL))]
    second = [
        finding(MODULE_AGAIN, "info", "Callers that pass no code are untouched.", cite(*THE_SIGNATURE)),
        finding(NEGATIVE, "info", "The sum takes a negative line as it is.", cite(*_THE_SUM)),
    ]
    third = [finding(RECEIPT, "info", "Only one function changes.", cite("receipt.py", "def receipt(order):"))]
    return {"scripted-a": {"findings": first}, "scripted-b": {"findings": second}, "scripted-c": {"findings": third}}


def _votes() -> dict[str, Json]:
    risk = "It works, but the line lowers `goods`, so shipping has to learn to skip it or customers are overcharged."
    return {
        MODULE: agree("The total is made in one place, and a default keeps old callers working.", cite(*_THE_TOTAL)),
        NEGATIVE: agree(risk, cite(*THE_THRESHOLD)) | {"verdict": "supplement"},
        RECEIPT: disagree("The amount charged is fixed before any receipt is printed.", cite(*_THE_TOTAL)),
    }


def _write_up(asked: Asked) -> Json:
    covered = [{"id": name, "state": "addressed", "explanation": "By the mechanism."} for name in _ITEMS]
    module = {
        "findingId": id_of(asked, MODULE),
        "title": "A discounts module that checkout calls",
        "mechanism": "A new module turns a code and an amount into a discount. `checkout()` takes an optional code, "
        "subtracts the discount and records it on the order, from which the receipt reads it.",
        "boundaries": "Checkout and the receipt change. The cart does not.",
        "tradeOff": "Discounts can be tested on their own, at the price of one more module.",
        "invariants": ["Free shipping is judged before the discount.", "Money stays in whole cents."],
        "scores": {"fit": 5, "safety": 5, "simplicity": 4, "maintainability": 5, "reversibility": 4},
        "coverage": covered,
    }
    negative = {
        "findingId": id_of(asked, NEGATIVE),
        "title": "A negative line in the cart",
        "mechanism": "A code adds a line with a negative price, which the existing sum takes in.",
        "boundaries": "The cart changes, and whatever reads it must tell goods from discounts.",
        "tradeOff": "It is the least code, but a cart no longer holds only goods.",
        "invariants": ["The discount line does not count towards free shipping."],
        "safetyBlockers": ["The line lowers the sum that decides free shipping, so some orders would be overcharged."],
        "scores": {"fit": 4, "safety": 2, "simplicity": 5, "maintainability": 2, "reversibility": 4},
        "coverage": covered,
    }
    refuted = {"findingId": id_of(asked, RECEIPT), "reason": "It would show a discount and charge the full price."}
    return {
        "headline": "The choice is whether a discount belongs to checkout or to the cart.",
        "summary": "Two directions would work. One keeps discounts in a module that checkout calls; the other makes a "
        "discount a line of the cart, which is less code and gets in the way of free shipping. A third was refuted.",
        "options": [negative, module],
        "setAside": [refuted],
    }
