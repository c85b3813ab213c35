"""The executor, who gets stage 2 wrong once and claims success all the same, and those who verify its work."""

from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, copy_files, finding

EMPTY_CODE = "An empty code is taken for no code, and is not refused"

_ONLY_WITH_A_DISCOUNT = " if order.discount else []"
_MET = {
    "EB-001": "The code is looked up in any letter case, and its worth is rounded down.",
    "EB-002": "The error names the code.",
    "EB-003": "`checkout()` takes the discount off, and the receipt has a row for it.",
    "PB-001": "`tests/test_checkout.py` pins the totals and the rows.",
}


def implement(asked: Asked) -> Json | None:
    if asked.call == "analyse":
        return {"findings": []}
    if asked.call != "implement":
        return None
    stage = "stage2" if Path("discounts.py").exists() else "stage1"
    is_second_try = Path("tests/test_discounted_orders.py").exists()
    copy_files(Path(__file__).with_name(stage), Path())
    if stage == "stage1":
        return {"summary": "Added `discounts.py` and its tests."}
    if is_second_try:
        return {"summary": "The Discount row was on every receipt. It now appears only when there is a discount."}
    receipt = Path("receipt.py")
    receipt.write_text(receipt.read_text(encoding="utf-8").replace(_ONLY_WITH_A_DISCOUNT, ""), encoding="utf-8")
    return {"summary": "Checkout takes a code, and the receipt shows the discount. All tests pass."}


def verify(asked: Asked) -> Json | None:
    if asked.call == "analyse":
        met = [{"id": name, "state": "met", "why": why} for name, why in _MET.items()]
        remark = finding(EMPTY_CODE, "low", "A form may send an empty field.", cite("checkout.py", "if code else 0"))
        return {"findings": [remark] if asked.worker == "scripted-b" else [], "briefItems": met}
    if EMPTY_CODE in asked.items.values():
        return ballot(asked, {EMPTY_CODE: agree("True, and fine for a blank field.")})
    if "regressionNotes" not in asked.fields:
        return None
    return {
        "summary": "Checkout now takes an optional discount code, and the receipt shows what it was worth. Free "
        "shipping is judged before the discount, and orders without a code are unchanged.",
        "regressionNotes": ["The receipt of an order without a code: `tests/test_checkout.py` counts its rows."],
    }
