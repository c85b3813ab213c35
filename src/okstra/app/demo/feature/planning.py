"""Planning: two of three agents break one step of the draft, and the rewrite mends it."""

from okstra.app.demo.agent import Asked, Json, agree, cite, cross_check, finding, ledger_of_answers
from okstra.app.demo.feature.discovery import THE_SIGNATURE, THE_THRESHOLD
from okstra.app.demo.feature.plan import FLAWED, LOOK_UP, MENDED, plan

CALLERS = "checkout() is the only place that builds an Order, so a new field breaks no caller"
TESTS = "The tests run with python3 -m unittest, and need nothing installed"

_THE_ORDER = ("checkout.py", "return Order(goods, shipping, total=goods + shipping)")
_THE_COMMAND = ("tests/__init__.py", "Run with: python3 -m unittest")
_TRIED = {
    "Dir": "I looked for a step that touches the cart or uses a float, and found none.",
    "Step": "I tried it with an empty cart, no code and a code in lower case; it holds.",
    "Dep": "I looked for an import from a stage that it does not depend on; there is none.",
    "Val": "It runs from the root with no network, and fails if a total is a cent off.",
    "Rb": "Nothing is stored, so nothing is left behind.",
    "Req": "I followed the brief's words to the steps and the test, and they meet.",
    "Prep": "I tried the old call, `checkout(cart)`; the default keeps it working.",
    "Var": "The brief has no second kind of code.",
}


def answer(asked: Asked) -> Json | None:
    if "requirementCoverage" in asked.fields:
        return _write_up(asked)
    if asked.call == "analyse" and "Someone will write an implementation plan" in asked.prompt:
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
    """Only the very first draft is flawed."""
    draft = plan(MENDED if '"requirementCoverage"' in asked.prompt else FLAWED)
    return draft | {"supersessionLedger": ledger_of_answers(asked)}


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
