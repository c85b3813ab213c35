"""What the voters said about a plan, as the report shows it."""

from collections.abc import Iterator, Sequence

from okstra.crosscheck.evidence import Evidence
from okstra.planning.records import CheckedItem, Effect, Gate, ItemVerdict, ItemVote, Plan, PlanRound, Rewrite, Tally
from okstra.planning.rules.gate import EFFECTS, TALLIES, objections, only_failed, remarks, standing_votes, vote_in_words
from okstra.report.blocks import (
    Badge,
    Block,
    Card,
    Facts,
    Inline,
    Mono,
    Paragraph,
    Ref,
    Remark,
    Section,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.sections.evidence import citations
from okstra.text import counted


class Verdicts:
    """The items that drew an objection or a caveat, to be shown where each belongs."""

    def __init__(self, plan: Plan) -> None:
        voted_on = plan.verification.items if plan.verification.enabled and plan.gate is not Gate.ABORTED else []
        self.failed = [item for item in voted_on if only_failed(item)]
        remarked = (item for item in voted_on if item.tally is not Tally.AGREED or _has_caveat(item))
        self._remarked = [item for item in remarked if not only_failed(item)]
        self.doubted = [item for item in self._remarked if item.tally is not Tally.AGREED]

    def on(self, *places: str) -> list[Card]:
        """The cards of the items in these places.

        A place is the start of an id: `Req` for all requirements, `Step-2` for the steps of stage 2.
        """
        starts = tuple(f"P-{place}{mark}" for place in places for mark in "-.")
        return [_card(item) for item in self._remarked if f"{item.id}.".startswith(starts)]

    def tone_of_stage(self, number: int) -> Tone:
        tones = {_tone(item) for item in self._remarked if number in item.stages}
        return "bad" if "bad" in tones else "warn" if "warn" in tones else "neutral"


def standing(item: CheckedItem) -> list[Badge]:
    return [Badge(words, _tone(item)) for words in (TALLIES[item.tally], EFFECTS[item.effect]) if words]


def mended(plan: Plan) -> list[Block]:
    """What each rewrite replaced, and with what."""
    return [block for rewrite in plan.verification.rewrites for block in _mended(plan, rewrite)]


def verification(plan: Plan) -> Section:
    """The rounds, and every item's votes."""
    checked, scope = plan.verification, plan.incremental_scope
    carried = sum(item.carried_forward_from_seq is not None for item in checked.items)
    facts: list[tuple[str, Inline]] = [
        *((f"Round {each.round}", _round(each)) for each in checked.rounds),
        ("Rewrite", Mono(checked.stop_reason)),
        ("Planned again", [Mono(scope.mode), scope.reason] if scope else ""),
        ("Carried over", f"The verdicts on {counted(carried, 'unchanged item')}." if carried else ""),
    ]
    rows: list[list[Inline]] = [[Ref(item.id), Verbatim(item.title), _votes(item)] for item in checked.items]
    title = f"How the plan's {counted(len(rows), 'item')} fared"
    return Section(title, [Facts(facts), Table(["Item", "What it says", "Votes"], rows)], folded=True)


def _has_caveat(item: CheckedItem) -> bool:
    return any(vote.verdict is ItemVerdict.SUPPLEMENT for vote in remarks(item))


def _tone(item: CheckedItem) -> Tone:
    return "bad" if item.effect is Effect.BLOCKS else "neutral" if item.tally is Tally.AGREED else "warn"


def _card(item: CheckedItem) -> Card:
    """An item with its votes. Where there is an objection, both sides are shown."""
    blocks: list[Block] = list(_remarks(standing_votes(item) if objections(item) else remarks(item)))
    if (decision := item.lead_decision) and item.effect is Effect.OVERRULED:
        speaker: Inline = ["The lead", Verbatim(f"({decision.by})"), "overrules the objection"]
        blocks.append(Remark(speaker, [Paragraph(decision.reason), *citations(decision.evidence)]))
    return Card(item.title, blocks, id=item.id, badges=standing(item), tone=_tone(item))


def _remarks(votes: Sequence[ItemVote]) -> Iterator[Remark]:
    """The votes as remarks. An objection comes with its evidence; lines that an earlier one showed are only named."""
    shown: list[Evidence] = []
    for vote in votes:
        objects = vote.verdict is ItemVerdict.DISAGREE
        cited = vote.evidence if objects else []
        blocks = [Paragraph(vote.explanation), *citations(cited, shown)]
        yield Remark([Verbatim(vote.worker), vote_in_words(vote)], blocks, "bad" if objects else "neutral")
        shown += cited


def _mended(plan: Plan, rewrite: Rewrite) -> Iterator[Block]:
    yield Paragraph(f"The rewrite failed: {rewrite.failure}" if rewrite.failure else "")
    for item in filter(objections, rewrite.before):
        said = list(_remarks(objections(item)))
        badge = Badge("replaced" if rewrite.automatic else f"replaced after {', '.join(rewrite.answers)}", "good")
        yield Card(item.title, said, badges=[Badge(f"was {item.id}"), badge])
    now = [item for item in plan.verification.items if item.hash in rewrite.after]
    rows: list[list[Inline]] = [[Ref(item.id), item.title, standing(item)] for item in now]
    yield Table(["New item", "What it says", "On a second look"], rows if any(map(objections, rewrite.before)) else [])


def _round(summary: PlanRound) -> str:
    again = f" Asked a second time: {', '.join(summary.corrected)}." if summary.corrected else ""
    return f"{counted(summary.votes, 'vote')} on {counted(summary.items, 'item')}.{again}"


def _votes(item: CheckedItem) -> Inline:
    return Verbatim("; ".join(f"{vote.worker}: {vote.verdict.lower()}" for vote in item.votes) or "none")
