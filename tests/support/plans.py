"""Well-formed plans of any shape, and votes on them."""

from okstra.model.plan import PlanDraft, Stage

BRIEF = "# Expiry\n\n## Expected Behavior\n- EB-001 An expired card is refused.\n"


def stage(number, *depends_on, steps=1, **changes):
    return Stage.model_validate(
        {
            "number": number,
            "title": f"Part {number}",
            "dependsOn": list(depends_on),
            "steps": [
                {
                    "name": f"step-{number}-{index}",
                    "instruction": f"Write function {index} of part {number}.",
                    "files": [{"path": f"part{number}.py", "action": "create" if index == 1 else "modify"}],
                }
                for index in range(1, steps + 1)
            ],
            "validations": [{"name": f"check-{number}", "command": f"python3 part{number}.py", "shows": "It runs."}],
            "rollback": "Revert the commit.",
        }
        | changes
    )


def requirement(number, **changes):
    """The row that stage `number` covers."""
    return {
        "id": f"R-{number:03}",
        "statement": f"Part {number} works.",
        "source": "brief:EB-001",
        "status": "covered",
        "stages": [number],
        "steps": [f"step-{number}-1"],
        "validations": [f"check-{number}"],
    } | changes


def draft(*stages, **changes):
    """By default two stages, the second depending on the first."""
    stages = stages or (stage(1), stage(2, 1))
    return PlanDraft.model_validate(
        {
            "headline": "Refuse expired cards.",
            "summary": "The parts are written one by one.",
            "endStateCoverage": [{"id": "EB-001", "state": "addressed", "explanation": "By R-001."}],
            "options": [
                {"id": "A", "title": "In the cart", "approach": "Check when a card is added.", "recommended": True},
                {"id": "B", "title": "At checkout", "approach": "Check when paying.", "differences": "Edit pay.py."},
            ],
            "stages": list(stages),
            "requirementCoverage": [requirement(each.number) for each in stages],
            "whyNoVariation": "There is one kind of card.",
        }
        | changes
    )
