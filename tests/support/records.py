"""Records to draw, made by hand: a small one to vary, and one that has a little of everything."""

from datetime import UTC, datetime, timedelta

from okstra.report.blocks import ApprovalForm, Badge, Bar, Bars, BlockQuote, Card, Facts, Graph, Node, Ref, Section
from okstra.report.record import Record

START = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)
CART = [
    "def total(cart):",
    '    """What the customer pays, in cents."""',
    "    goods = sum(item.price * item.count for item in cart.items)",
    "    tax = sum(item.price * RATES[item.tax_class] for item in cart.items)",
    "    return goods + round(tax) + shipping(cart, free_from=5000)  # never negative",
]
CLASSES = {"confirmed": "full-consensus", "mostly confirmed": "partial-consensus", "disputed": "contested"}


def cited(status="verified", path="shop/cart.py", line=14, **more):
    found = status in ("verified", "relocated", "unquoted")
    excerpt = {"first_line": line - 3, "lines": CART} if found else None
    return {"path": path, "line": line, "status": status, "quote": CART[3].strip(), "excerpt": excerpt} | more


def vote(worker, verdict="agree", explanation="The code reads as claimed.", **more):
    return {"round": 1, "worker": worker, "verdict": verdict, "explanation": explanation} | more


def finding(number=1, standing="confirmed", by=("claude",), **more):
    words = {"title": more.pop("title", f"Claim number {number}."), "detail": more.pop("detail", "")}
    return {
        "finding_id": f"F-{number:03}",
        "severity": "medium",
        "classification": CLASSES.get(standing, "worker-unique"),
        "unverified": standing == "unverified",
        "standing": standing,
        "source_items": [f"{worker}:{number}" for worker in by],
        "sources": [{"worker": worker, "item_id": str(number), **words} for worker in by],
        "evidence": [cited()],
        **words,
    } | more


def call(worker, step="analyse", start=0, seconds=40, cost=0.21, **more):
    return {
        "worker": worker,
        "call": step.split("-")[0],
        "step": step,
        "role": "analyser",
        "provider": worker,
        "status": "completed",
        "model": f"{worker}-model",
        "started_at": START + timedelta(seconds=start),
        "duration_ms": seconds * 1000,
        "attempts": 1,
        "usage": {"total_tokens": 18_400, "cost_usd": cost},
    } | more


def question(number=1, **more):
    options = [
        {
            "id": "exempt",
            "label": "Never tax them",
            "effect": "Tax is due when the card is spent.",
            "recommended": True,
        },
        {"id": "standard", "label": "Tax them at the standard rate", "effect": "Customers are taxed twice."},
    ]
    statement = "Should gift cards be taxed when they are sold?"
    return {
        "id": f"C-{number:03}",
        "kind": "decision",
        "statement": statement,
        "options": options,
        "origin": "F-001",
    } | more


def record(findings=(), *, checked=None, header=None, verdict=None, **more):
    snapshot = {"commit": "5f0c2a91d7" * 4, "base_commit": "5f0c2a91d7" * 4, "branch": "main"}
    return Record.model_validate(
        {
            "outcome": "completed",
            "exit_code": 0,
            "header": {
                "task_key": "shop:billing:gift-card",
                "task_type": "error-analysis",
                "seq": 1,
                "title": "checkout fails when the cart holds a gift card",
                "created_at": START,
                "okstra_version": "0.1.0",
                "snapshot": snapshot,
            }
            | (header or {}),
            "final_verdict": {
                "verdict_token": "cause-found",
                "headline": "Gift cards have no tax class, so `total()` fails when it looks up their rate.",
                "tone": "good",
                "next_step": "okstra next gift-card",
                "next_reason": "Compare ways to fix it.",
            }
            | (verdict or {}),
            "cross_verification": {"findings": findings, "statements": [{"worker": "claude"}, {"worker": "codex"}]}
            | (checked or {}),
        }
        | more
    )


def _findings():
    detail = "A gift card has `tax_class=None`, which `RATES` lacks. It breaks:\n\n- checkout\n- the cart preview"
    first = {"title": "`total()` looks up a tax rate for items that have no tax class.", "detail": detail}
    second = {"title": "Unguarded `RATES` lookup raises `KeyError: None`.", "detail": "Only gift cards reach it."}
    script = {
        "files": [{"path": "check.py", "content": "from shop import *\ntotal(Cart([gift_card(20)]))"}],
        "command": ["python3", "check.py"],
    }
    against = vote(
        "claude", "disagree", "Rounding happens once, on the sum.", basis="counter-evidence", evidence=[cited(line=15)]
    )
    return [
        finding(
            1,
            **first,
            severity="high",
            sources=[{"worker": "claude", "item_id": "1", **first}, {"worker": "codex", "item_id": "1", **second}],
            evidence=[
                cited(),
                cited("relocated", "shop/items.py", 31, claimed={"path": "items.py", "line": 12}),
                cited("unquoted", "shop/tax.py", 9),
            ],
            votes=[vote("gemini"), vote("codex", explanation="I still read it so.")],
            proof={"status": "reproduced", "script": script, "output": "KeyError: None"},
            ticket_ids=["SHOP-41"],
        ),
        finding(
            2,
            "mostly confirmed",
            title="Tax ignores the quantity of each item.",
            votes=[vote("codex", "supplement", "True, but it does not cause this failure.")],
        ),
        finding(
            3,
            "disputed",
            ["codex"],
            title="Rounding can leave the total a cent short.",
            detail="`round()` rounds halves to the even number, and the payment provider rounds them up.",
            votes=[vote("gemini"), against | {"explanation": "It rounds once."}, against | {"round": 2}],
        ),
        finding(
            4,
            "not confirmed",
            title="The cache of rates can go stale.",
            ungrounded=True,
            evidence=[cited("missing", "shop/cache.py")],
            votes=[vote("codex", "disagree", "I found no cache.", basis="burden-not-met")],
        ),
        finding(
            5,
            "unverified",
            title="The failure began with the last release.",
            severity="low",
            evidence=[cited("external", "the error log", None, quote="")],
            votes=[vote("gemini", "verification-error", "")],
        ),
        finding(
            6,
            "refuted",
            ["codex"],
            title="Shipping is charged twice.",
            votes=[against | {"explanation": "It is added once."}],
        ),
    ]


def full_record():
    dispatches = [{"worker": "claude", "status": "completed"}, {"worker": "gemini", "status": "timeout"}]
    answer = {"text": "Only the EU shop.", "disposition": "answer", "via": "terminal", "at": START}
    return record(
        _findings(),
        header={"tickets": ["SHOP-41", "SHOP-52"]},
        checked={
            "final_state": "max-rounds-reached",
            "grouped_by": "model",
            "round_history": [
                {
                    "round": 1,
                    "input_queue_size": 6,
                    "resolved_count": 4,
                    "carried_forward_count": 2,
                    "dispatches": dispatches,
                }
            ],
            "statements": [
                {"worker": "claude", "lens": "data flow", "unknowns": ["Which release added gift cards."]},
                {"worker": "codex"},
            ],
        },
        human_summary="Checkout raises `KeyError: None` for any cart with a gift card. Two agents found the same line "
        "independently, and a check that okstra ran reproduces it. "
        "Whether gift cards should be taxed at all is yours to decide.",
        caveats=[
            {"kind": "worker-lost", "text": "gemini timed out in the second round of votes.", "is_failure": True},
            {"kind": "unseen", "text": "2 changed files in your checkout were not shown to the agents."},
        ],
        repro={
            "command": "pytest tests/test_cart.py",
            "exit_code": 1,
            "output": "E   KeyError: None\n1 failed in 0.04s",
        },
        clarification_items=[
            question(),
            question(2, statement="Which shops sell gift cards?", options=[], state="answered", answer=answer),
        ],
        user_decisions=[{"text": "Go on without gemini.", "at": START}],
        follow_up_tasks=[
            {"title": "Multiply tax by quantity", "reason": "It undercharges every order of two or more."}
        ],
        end_state_coverage=[{"id": "EB-001", "state": "addressed", "explanation": "The cause is found."}],
        expected_state=[{"expected": "TAX_MODE=eu", "result": "differing", "found": "`TAX_MODE=us` in `.env`"}],
        execution_status=[
            call("claude", seconds=95),
            call("codex", seconds=140, cost=None),
            call("claude", "vote-r1", 141, 35),
            call("gemini", "vote-r2", 141, 60, status="timeout", cause="deadline", reason="No answer within 60 s."),
            call("report-writer", "write", 90_000, 25),
        ],
    )


def full_deliverable():
    nodes = [Node("A", "Gift cards have no tax class", "bad"), Node("B", "The rate lookup raises `KeyError`")]
    facts = Facts(
        [
            ("Confidence", Badge("high", "good")),
            ("Supported by", [Ref("F-001"), Ref("F-002")]),
            ("Would be disproved by", "A gift card that has a tax class and still fails."),
        ]
    )
    scores = [Bar("Exempt gift cards", 4.5, tone="good"), Bar("Default to the standard rate", 2)]
    return [
        Section(
            "Why it fails",
            [
                BlockQuote("checkout fails when the cart holds a gift card"),
                Graph("How one cause leads to the next.", nodes, [("A", "B")]),
                Card("Gift cards are built without a tax class.", [facts], "A"),
                Bars("Scores, out of 5.", scores, 5),
            ],
        ),
        Section("Approval", [ApprovalForm("d1gest", [("small", "Guard the lookup"), ("large", "Add a tax class")])]),
    ]
