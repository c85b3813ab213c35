"""Well-formed plans of any shape, and votes on them."""

from okstra.model.base import replace
from okstra.model.questions import Channel, UserReply, answered
from okstra.planning.plan import PlanDraft, Stage
from okstra.planning.records import CheckedItem, ItemVote, Plan, PlanRound, Verification
from okstra.planning.rules.gate import gate, is_vote, judged
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.scope import with_verdicts
from okstra.planning.rules.stages import sealed
from tests.support.records import START, record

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


def votes(spoken, round=1):
    """One word a worker: `+` agrees, `~` supplements, `?` cannot verify, `x` failed, and a letter objects with that
    kind (`-` with none). After it, `u` needs the user and `!` claims a fact. `critic:` may go first."""
    plain = {"+": "AGREE", "~": "SUPPLEMENT", "?": "UNVERIFIABLE", "x": "verification-error"}
    cast = []
    for index, word in enumerate(spoken.split()):
        critic, _, word = word.rpartition(":")
        vote = {"round": round, "worker": critic or f"worker-{index}", "byCritic": bool(critic)}
        fixability = "needs-user-input" if "u" in word else "planner-fixable"
        objection = {
            "verdict": "DISAGREE",
            "kind": word[0].strip("-") or None,
            "fixability": fixability,
            "claimsFact": "!" in word,
        }
        said = {"verdict": plain[word]} if word in plain else objection | {"explanation": "It breaks."}
        cast.append(ItemVote.model_validate(vote | said))
    return cast


def item(spoken, **changes):
    return replace(CheckedItem(id="P-Step-1.1", title="A step", stages=[1], hash="h", votes=votes(spoken)), **changes)


def verified(plan, spoken=None, otherwise="+ +"):
    """One round on the plan. `spoken` gives the votes on some items, by id."""
    items = with_verdicts(extract_items(plan))
    assert set(spoken or {}) <= {each.id for each in items}
    items = [replace(each, votes=votes((spoken or {}).get(each.id, otherwise))) for each in items]
    cast = sum(is_vote(vote) for each in items for vote in each.votes)
    return Verification(items=items, rounds=[PlanRound(round=1, items=len(items), votes=cast)])


def full_draft():
    """A plan that uses every part."""
    records = [{"path": ".okstra/decisions/0001-utc.md", "action": "create"}, {"path": ".okstra/glossary.md"}]
    second = stage(2, 1).model_dump()
    second["steps"].append({"name": "record", "instruction": "Write down the decision.", "files": records})
    return draft(
        stage(1),
        Stage.model_validate(second),
        requirementCoverage=[
            requirement(1),
            requirement(2, source="derived:R-001", sourceNote="It needs a clock."),
            requirement(2, id="R-003", source="contract:decision-record-step", steps=["record"]),
        ],
        designDetails=[{"surface": "stored-data", "stages": [1], "detail": "A nullable column."}],
        preparations=[{"id": "PREP-001", "surface": "ui", "stages": [2], "status": "blocked", "request": "Wording?"}],
        variationPoints=[{"behaviour": "Telling time", "implementations": ["real", "fixed"], "reason": "Only two."}],
        testSeams=[{"boundary": "The clock", "replacedBy": "A fixed date", "stages": [1]}],
        decisionDrafts=[{"path": records[0]["path"], "title": "Use UTC", "text": "Dates are in UTC."}],
        glossaryTerms=[{"term": "Lapsed", "definition": "Past its last day."}],
        conformanceScripts=[{"path": "qa/expiry.py", "content": "import part1", "interpreter": "python3"}],
    )


def edited(plan, path, value):
    """The plan with the value at a dotted path, such as `stages.0.rollback`, replaced."""
    data = plan.model_dump(mode="json")
    *way, last = [int(part) if part.isdigit() else part for part in path.split(".")]
    place = data
    for part in way:
        place = place[part]
    place[last] = value
    return type(plan).model_validate(data)


def published(plan, spoken=None, *, otherwise="+ +", questions=(), **changes):
    """A sealed plan and its record, as after one round."""
    verification = judged(plan, verified(plan, spoken, otherwise), ())
    decided = {"gate": gate(plan, verification, ()), "verification": verification}
    made = sealed(Plan.model_validate(plan.as_drafted() | decided | changes))
    stored = {"implementationPlanning": made.model_dump(mode="json"), "clarification_items": list(questions)}
    return record(header={"task_type": "implementation-planning"}, **stored), made


def replied(question, name="C-001", text="", via="command", **reply):
    """The question in the ledger, with an answer."""
    return answered(replace(question, id=name), UserReply(id=name, text=text, **reply), Channel(via), START)


def taking_in(plan, *ids):
    entries = [{"answerId": name, "result": "superseded", "retired": "Old.", "replacement": "New."} for name in ids]
    return edited(plan, "supersessionLedger", entries)
