"""What three agents make of a change that adds paging. Two claims bring a check and a patch; one is wrong."""

import shutil
import sys
from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, disagree, finding, grouped

OWNER = "order() no longer checks the owner, so any user can read any order"
OWNER_AGAIN = "The permission check was deleted from order()"
OFFSET = "The first page skips the first 20 orders"
INJECTION = "The page number is open to SQL injection"

_THE_OFFSET = "offset = page * PAGE_SIZE"
_THE_LOOKUP = 'db.query("SELECT * FROM orders WHERE id = ?", [order_id])[0]'
_OWNER_CHECK = """\
from types import SimpleNamespace as Stub

from orders import order

db = Stub(query=lambda sql, values: [Stub(id=7, user_id="ann")])
try:
    order(db, Stub(id="bob"), 7)
except PermissionError:
    pass
else:
    raise SystemExit("Bob read Ann's order")
"""
_OWNER_PATCH = f"""\
found = {_THE_LOOKUP}
    if found.user_id != user.id:
        raise PermissionError("not your order")
    return found"""
_OFFSET_CHECK = """\
from types import SimpleNamespace as Stub

from orders import orders_of

db = Stub(query=lambda sql, values: list(range(50))[values[2] if "OFFSET" in sql else 0 :])
first = orders_of(db, Stub(id="ann"))[0]
assert first == 0, f"the first page starts at order {first}"
"""


def answer(asked: Asked) -> Json | None:
    if asked.call == "analyse" and "Review the change" in asked.prompt:
        return {"findings": _findings(asked.worker)}
    if asked.call == "group":
        return grouped(asked, [OWNER, OWNER_AGAIN])
    if asked.call == "vote":
        return ballot(asked, _votes())
    if asked.fields == {"summary"}:
        more = " Then mend the offset, which starts one page too late." if OFFSET in asked.prompt else ""
        return {
            "summary": f"The change adds paging to `orders_of()`. Put the owner check back in `order()` first.{more}"
        }
    return None


def _findings(worker: str) -> list[Json]:
    deleted = {"path": "orders.py", "line": 12, "quote": "if found.user_id != user.id:"}
    if worker == "scripted-a":
        owner = finding(OWNER, "critical", "`user` is unused. Counting through ids reads everyone's orders.", deleted)
        return [owner | _check_and_patch("check_owner.py", _OWNER_CHECK, f"return {_THE_LOOKUP}", _OWNER_PATCH)]
    if worker == "scripted-b":
        return [finding(OWNER_AGAIN, "critical", "Nothing else compares the order's owner with the caller.", deleted)]
    injection = finding(INJECTION, "high", "It comes from the request.", cite("orders.py", "LIMIT ? OFFSET ?"))
    if _THE_OFFSET not in Path("orders.py").read_text(encoding="utf-8"):
        return [injection]
    why = "Pages are numbered from 1, so page 1 gets the offset 20."
    offset = finding(OFFSET, "high", why, cite("orders.py", _THE_OFFSET))
    mended = "offset = (page - 1) * PAGE_SIZE"
    return [offset | _check_and_patch("check_offset.py", _OFFSET_CHECK, _THE_OFFSET, mended), injection]


def _check_and_patch(name: str, check: str, find: str, replace: str) -> Json:
    python = "python3" if shutil.which("python3") else sys.executable
    return {
        "proof": {"files": [{"path": name, "content": check}], "command": [python, name]},
        "fix": [{"path": "orders.py", "find": find, "replace": replace}],
    }


def _votes() -> dict[str, Json]:
    bound = cite("orders.py", "[user.id, PAGE_SIZE, offset]")
    return {
        OWNER: agree("The check is gone, and no caller replaces it."),
        OFFSET: agree("With the default `page=1`, the offset is 20."),
        INJECTION: disagree("The offset is a bound parameter, never SQL text.", bound),
    }
