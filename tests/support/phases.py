"""Drafts and findings for the tests of phases."""

from okstra.crosscheck.findings import CrossVerification, Finding
from tests.support.records import finding

WORDS = {"headline": "The headline.", "summary": "In short."}


def settled(*standings):
    """One finding for each standing, numbered from F-001."""
    return [Finding.model_validate(finding(number, standing)) for number, standing in enumerate(standings, 1)]


def verification(findings, workers=("claude", "codex")):
    return CrossVerification(findings=findings, statements=[{"worker": worker} for worker in workers])


def point(*finding_ids, text="It sums weights."):
    return {"text": text, "findingIds": list(finding_ids)}


def discovery(**fields):
    route = {"route": "implementation-option-selection", "routeReason": "It is new."}
    return WORDS | {"workKind": "feature", "requirements": [point("F-001")]} | route | fields


def direction(finding_id="F-001", score=3, **fields):
    scores = dict.fromkeys(("fit", "safety", "simplicity", "maintainability", "reversibility"), score)
    texts = dict.fromkeys(("title", "mechanism", "boundaries", "tradeOff"), f"The way of {finding_id}")
    return {"findingId": finding_id, "scores": scores, "invariants": ["Totals stay whole."]} | texts | fields


def directions(*options, **fields):
    return WORDS | {"options": list(options)} | fields


def candidate(number=1, lens="correctness", **fields):
    texts = {"id": f"I-{number:03}", "title": f"Mend number {number}", "benefit": "Fewer crashes.", "lens": lens}
    return texts | {"findingIds": [f"F-{number:03}"], "effort": "small", "nextPhase": "error-analysis"} | fields


_GROUNDED = {"findingIds": ["F-001"]}
SURVEYS = {
    "project-analysis": WORDS
    | {
        "components": [
            _GROUNDED | {"name": "Cart", "responsibility": "Adds up", "paths": ["cart.py"], "dependsOn": ["Prices"]},
            _GROUNDED | {"name": "Prices", "responsibility": "Knows what things cost"},
        ],
        "entryPoints": [point("F-001")],
    },
    "feature-analysis": WORDS
    | {
        "flows": [
            _GROUNDED
            | {"name": "Paying", "kind": "normal", "trigger": "A click.", "steps": ["Sum."], "outcome": "Paid."}
        ],
        "rules": [point("F-001")],
    },
    "change-impact-analysis": WORDS
    | {
        "impacts": [
            _GROUNDED | {"name": "total()", "effect": "It changes.", "risk": "low"},
            _GROUNDED | {"name": "checkout()", "effect": "It charges more.", "risk": "high", "via": ["total()"]},
        ],
        "mustPreserve": [point("F-001")],
    },
}
