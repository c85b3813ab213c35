"""The plan that the demo's writer drafts. Its first version would charge some customers for shipping that is free."""

from okstra.app.demo.agent import Json

FLAWED = (
    "Take the discount off `goods` as soon as it is summed, so that the rest of `checkout()` needs no change. "
    "`checkout(cart, code=None)` records it in a new field, `Order.discount`."
)
MENDED = (
    "Settle shipping on the full `goods`, and take the discount off only the total. "
    "`checkout(cart, code=None)` records it in a new field, `Order.discount`."
)
LOOK_UP = "Write `discount_cents(code, goods)`. It looks the code up in any letter case, and rounds down with `//`."

_CONFORMANCE = """import sys

sys.path.insert(0, ".")

from cart import Line
from checkout import checkout

order = checkout([Line("Lamp", 5200)], "SPRING10")
assert (order.shipping, order.total) == (0, 4680), order
"""


def plan(checkout_step: str) -> Json:
    return {
        "headline": "Two stages: work out what a code is worth, then use it at checkout and on the receipt.",
        "summary": "The first stage adds a discounts module with its tests, and changes nothing that exists. The "
        "second gives `checkout()` an optional code and the receipt a discount row. Orders without a code stay as "
        "they are.",
        "directionRealization": {
            "mechanism": "`discounts.py` turns a code and an amount into cents, and `checkout()` calls it.",
            "boundaries": "`checkout.py` and `receipt.py` change. `cart.py` is not touched.",
            "invariants": [
                {
                    "invariant": "Free shipping is judged before the discount.",
                    "keptBy": "Stage 2 and `qa/shipping.py`.",
                },
                {"invariant": "Money stays in whole cents.", "keptBy": "Integer division in stage 1."},
            ],
        },
        "stages": [_discounts(), _checkout(checkout_step)],
        "requirementCoverage": _REQUIREMENTS,
        "endStateCoverage": [
            {"id": row["source"].removeprefix("brief:"), "state": "addressed", "explanation": f"By {row['id']}."}
            for row in _REQUIREMENTS
        ],
        "designDetails": [
            {
                "surface": "public-interface",
                "stages": [2],
                "detail": "`checkout(cart, code=None)`. `Order.discount` is in cents, and 0 without a code.",
            }
        ],
        "whyNoVariation": "Every code is a percentage, so a table is enough.",
        "conformanceScripts": [
            {"path": "qa/shipping.py", "interpreter": "python3", "content": _CONFORMANCE, "stages": [2]}
        ],
    }


def _step(name: str, instruction: str, action: str, path: str) -> Json:
    return {"name": name, "instruction": instruction, "files": [{"path": path, "action": action}]}


def _discounts() -> Json:
    refuse = "Make it raise `UnknownCode`, a `ValueError` that names the code, for one that is not in the table."
    tests = "Test SPRING10 in both letter cases, an amount that does not divide evenly, and an unknown code."
    return {
        "number": 1,
        "title": "Work out what a code is worth",
        "goal": "A module that can be tested without a cart.",
        "steps": [
            _step("look-up", LOOK_UP, "create", "discounts.py"),
            _step("refuse", refuse, "modify", "discounts.py"),
            _step("test-discounts", tests, "create", "tests/test_discounts.py"),
        ],
        "validations": [
            {
                "name": "discount-tests",
                "command": "python3 -m unittest tests.test_discounts",
                "shows": "Codes are valued, rounded and refused as the brief says.",
            }
        ],
        "rollback": "Delete the two new files; nothing uses them yet.",
    }


def _checkout(checkout_step: str) -> Json:
    row = "Add a Discount row after Goods, only when the order has a discount."
    tests = "Test the total and the receipt of an order with a code, and one that ships free only before its discount."
    return {
        "number": 2,
        "title": "Use codes at checkout",
        "goal": "A customer with a code pays less, and sees why.",
        "dependsOn": [1],
        "steps": [
            _step("apply", checkout_step, "modify", "checkout.py"),
            _step("show", row, "modify", "receipt.py"),
            _step("test-orders", tests, "create", "tests/test_discounted_orders.py"),
        ],
        "validations": [
            {
                "name": "all-tests",
                "command": "python3 -m unittest",
                "shows": "Discounted orders are right, and the existing tests pass unchanged.",
            }
        ],
        "rollback": "Revert the stage's commit. No stored order changes.",
    }


def _covered(number: int, item: str, statement: str, stage: int, *steps: str) -> Json:
    row = {"id": f"R-{number:03}", "statement": statement, "source": f"brief:{item}", "status": "covered"}
    return row | {"stages": [stage], "steps": steps, "validations": ["discount-tests" if stage == 1 else "all-tests"]}


_REQUIREMENTS = [
    _covered(1, "EB-001", "A known code is worth its percentage, rounded down.", 1, "look-up"),
    _covered(2, "EB-002", "An unknown code is refused by name.", 1, "refuse"),
    _covered(3, "EB-003", "The total and the receipt show the discount.", 2, "apply", "show"),
    _covered(4, "PB-001", "An order without a code is unchanged.", 2, "apply", "show"),
]
