"""What three agents make of a change that adds paging. Two claims bring a check and a patch; one is wrong."""

import shutil
import sys
from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, disagree, finding, grouped

OWNER = "order() no longer checks the owner, so any user can read any order"
OWNER_AGAIN = "The permission check was deleted from order()"
OFFSET = "The first page skips the first 20 orders"
INJECTION = "The page number is open to SQL injection"
ASKED = "Could pages be meant to start at 0?"

_THE_OFFSET = "offset = page * PAGE_SIZE"
_MENDED_OFFSET = "offset = (page - 1) * PAGE_SIZE"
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
    if asked.call == "analyse" and asked.phase == "code-review":
        return {"findings": _findings(asked.worker)}
    if asked.call == "ask" and ASKED in asked.prompt.rpartition("# The question")[2] and OFFSET in asked.prompt:
        said = "No. The default is `page=1`, so a caller who names no page never sees the first 20 orders."
        return {"answer": said, "evidence": [cite("orders.py", "page=1")]}
    if asked.call == "implement":
        return _mend()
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
    if _holds(_OWNER_PATCH) and worker != "scripted-c":
        return []
    if worker == "scripted-a":
        owner = finding(OWNER, "critical", "`user` is unused. Counting through ids reads everyone's orders.", deleted)
        return [owner | _check_and_patch("check_owner.py", _OWNER_CHECK, f"return {_THE_LOOKUP}", _OWNER_PATCH)]
    if worker == "scripted-b":
        return [finding(OWNER_AGAIN, "critical", "Nothing else compares the order's owner with the caller.", deleted)]
    if _holds(_OWNER_PATCH) and _holds(_MENDED_OFFSET):
        return []
    injection = finding(INJECTION, "high", "It comes from the request.", cite("orders.py", "LIMIT ? OFFSET ?"))
    if not _holds(_THE_OFFSET):
        return [injection]
    why = "Pages are numbered from 1, so page 1 gets the offset 20."
    offset = finding(OFFSET, "high", why, cite("orders.py", _THE_OFFSET))
    return [offset | _check_and_patch("check_offset.py", _OFFSET_CHECK, _THE_OFFSET, _MENDED_OFFSET), injection]


def _holds(code: str) -> bool:
    return code in Path("orders.py").read_text(encoding="utf-8")


def _mend() -> Json:
    """Make both edits. The executor is only asked where no sandbox could verify the patches."""
    code = Path("orders.py").read_text(encoding="utf-8")
    code = code.replace(f"return {_THE_LOOKUP}", _OWNER_PATCH).replace(_THE_OFFSET, _MENDED_OFFSET)
    Path("orders.py").write_text(code, encoding="utf-8")
    accounts = [{"id": name, "mended": True} for name in ("F-001", "F-002")]
    return {"summary": "The owner is checked again, and pages count from 1.", "findings": accounts}


def _check_and_patch(name: str, check: str, find: str, replace: str) -> Json:
    python = "python3" if shutil.which("python3") else sys.executable
    return {
        "proof": {"files": [{"path": name, "content": check}], "command": [python, name]},
        "fix": [{"path": "orders.py", "find": find, "replace": replace}],
    }


def _votes() -> dict[str, Json]:
    bound = cite("orders.py", "[user.id, PAGE_SIZE, offset]")
    votes = {
        OWNER: agree("The check is gone, and no caller replaces it."),
        OFFSET: agree("With the default `page=1`, the offset is 20."),
        INJECTION: disagree("The offset is a bound parameter, never SQL text.", bound),
    }
    mends = {OWNER: "if found.user_id != user.id:", OFFSET: _MENDED_OFFSET}
    gone = {title: disagree("It is mended.", cite("orders.py", line)) for title, line in mends.items() if _holds(line)}
    return votes | gone
