"""What three agents make of a change that adds paging. One of their claims is wrong on purpose."""

from pathlib import Path

from okstra.demo.agent import Asked, Json, agree, ballot, cite, disagree, finding, grouped

OWNER = "order() no longer checks the owner, so any user can read any order"
OWNER_AGAIN = "The permission check was deleted from order()"
OFFSET = "The first page skips the first 20 orders"
INJECTION = "The page number is open to SQL injection"

_THE_OFFSET = "offset = page * PAGE_SIZE"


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
        return [finding(OWNER, "critical", "`user` is unused. Counting through ids reads everyone's orders.", deleted)]
    if worker == "scripted-b":
        return [finding(OWNER_AGAIN, "critical", "Nothing else compares the order's owner with the caller.", deleted)]
    injection = finding(INJECTION, "high", "It comes from the request.", cite("orders.py", "LIMIT ? OFFSET ?"))
    if _THE_OFFSET not in Path("orders.py").read_text(encoding="utf-8"):
        return [injection]
    why = "Pages are numbered from 1, so page 1 gets the offset 20."
    return [finding(OFFSET, "high", why, cite("orders.py", _THE_OFFSET)), injection]


def _votes() -> dict[str, Json]:
    bound = cite("orders.py", "[user.id, PAGE_SIZE, offset]")
    return {
        OWNER: agree("The check is gone, and no caller replaces it."),
        OFFSET: agree("With the default `page=1`, the offset is 20."),
        INJECTION: disagree("The offset is a bound parameter, never SQL text.", bound),
    }
