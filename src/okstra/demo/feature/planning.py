"""The plan that the demo's writer drafts. Its first version would charge some customers for shipping that is free."""

from okstra.demo.agent import Asked, Json, agree, cite, cross_check, finding, ledger_of_answers
from okstra.demo.feature.discovery import THE_SIGNATURE, THE_THRESHOLD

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
CALLERS = "checkout() is the only place that builds an Order, so a new field breaks no caller"
TESTS = "The tests run with python3 -m unittest, and need nothing installed"
_THE_ORDER = ("checkout.py", "return Order(goods, shipping, total=goods + shipping)")
_THE_COMMAND = ("tests/__init__.py", "Run with: python3 -m unittest")
_TRIED = {
    "Dir": "I looked for a step that touches the cart or uses a float, and found none.",
    "Step": "I tried it with an empty cart, no code and a code in lower case; it holds.",
    "Dep": "I looked for an import from a stage that it does not depend on; there is none.",
    "Val": "It runs from the root with no network, and fails if a total is a cent off.",
    "Req": "I followed the brief's words to the steps and the test, and they meet.",
    "Prep": "I tried the old call, `checkout(cart)`; the default keeps it working.",
}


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


def answer(asked: Asked) -> Json | None:
    if "requirementCoverage" in asked.fields:
        return _write_up(asked)
    if "edits" in asked.fields:
        return _edits(asked)
    if asked.call == "analyse":
        return _analysis(asked.worker)
    if asked.call == "vote" and all(name.startswith("P-") for name in asked.items):
        return {"votes": [{"id": name, **_vote(asked.worker, name, title)} for name, title in asked.items.items()]}
    return cross_check(asked, (CALLERS, TESTS), [[CALLERS], [TESTS]], _votes_on_findings)


def _analysis(worker: str) -> Json:
    callers = finding(CALLERS, "info", "The tests only read its fields.", cite(*_THE_ORDER), cite(*THE_SIGNATURE))
    tests = finding(TESTS, "info", "They use the standard library alone.", cite(*_THE_COMMAND))
    return {"findings": {"scripted-a": [callers], "scripted-b": [callers, tests]}.get(worker, [tests])}


def _votes_on_findings() -> dict[str, Json]:
    return {
        CALLERS: agree("I searched for `Order(`, and this is the only one.", cite(*_THE_ORDER)),
        TESTS: agree("They import only `unittest` and the shop.", cite(*_THE_COMMAND)),
    }


def _write_up(asked: Asked) -> Json:
    """Write the plan. Only the very first draft is flawed."""
    draft = plan(MENDED if '"requirementCoverage"' in asked.prompt else FLAWED)
    return draft | {"supersessionLedger": ledger_of_answers(asked)}


def _edits(asked: Asked) -> Json:
    """Mend the flawed step, if the plan still has it."""
    mend = {"item": "P-Step-2.1", "action": "change", "values": [{"key": "instruction", "value": MENDED}]}
    return {"edits": [mend] if FLAWED in asked.prompt else [], "supersessionLedger": ledger_of_answers(asked)}


def _vote(worker: str, name: str, title: str) -> Json:
    if FLAWED.startswith(title) and worker in _OBJECTIONS:
        objection = {"verdict": "DISAGREE", "kind": "e", "fixability": "planner-fixable"}
        return objection | {"explanation": _OBJECTIONS[worker], "evidence": [cite(*THE_THRESHOLD)]}
    if MENDED.startswith(title):
        return {"verdict": "AGREE", "explanation": "Goods of 52.00 with SPRING10 now ship free, and cost 46.80."}
    if LOOK_UP.startswith(title) and worker == "scripted-c":
        return {"verdict": "SUPPLEMENT", "explanation": "A code pasted with a space after it will count as unknown."}
    return {"verdict": "AGREE", "explanation": _TRIED[name.split("-")[1]]}


_OBJECTIONS = {
    "scripted-a": "Goods of 52.00 with SPRING10 become 46.80 before the threshold is tested, so the order is charged "
    "5.00 for shipping. The direction says that free shipping is judged before the discount.",
    "scripted-b": "The next line decides shipping from `goods`, so lowering it first costs customers their free "
    "shipping. Subtract the discount from the total instead.",
}
