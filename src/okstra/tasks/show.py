"""`okstra show`: findings as they stand now, with the questions that were asked about them. It makes no call."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from okstra.crosscheck.citations import ungrounded
from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import Finding
from okstra.fix.examined import Examined, look_up
from okstra.model.base import Model, replace
from okstra.model.words import Mending
from okstra.report.blocks import Badge, Block, Callout, Card, Mono, Paragraph, Remark, Section, Verbatim
from okstra.report.prose import walk
from okstra.report.sections.evidence import citations
from okstra.report.sections.findings import refuted_findings, standing_findings
from okstra.run.status import NextStep, next_step_after_showing, next_step_of
from okstra.store.catalog import listing_of
from okstra.store.layout import Project, TaskFiles
from okstra.store.ledger import Ledger
from okstra.text import clock
from okstra.workspace.git.provenance import untracked

_UNGROUNDED = "None of this answer's citations matches the code. Check it yourself before you rely on it."


class Exchange(Model):
    """A question about a finding, and its answer with the citations checked."""

    task_type: str
    seq: int
    finding_id: str
    identity: str | None = None
    commit: str
    """The code that the answer is about."""
    asked_at: datetime
    question: str
    worker: str
    answer: str
    evidence: list[Evidence] = []


def exchanges_of(task: TaskFiles) -> Ledger[Exchange]:
    return Ledger(task.folder / "exchanges.jsonl", Exchange)


def exchanges_about(examined: Examined, finding: Finding) -> list[Exchange]:
    """What was asked about a finding: in this run, and under its lasting identity in earlier reviews."""
    files, ledger = examined.files, exchanges_of(examined.files.task)
    if not (ledger.path.exists() and untracked(files.task.project, [ledger.path])):  # a tracked one is not the user's
        return []
    if finding.identity:
        return [each for each in ledger if each.identity == finding.identity]
    place = (files.task_type, files.seq, finding.finding_id)
    return [each for each in ledger if (each.task_type, each.seq, each.finding_id) == place]


@dataclass(frozen=True)
class Shown:
    """Some findings in full, or all as a list."""

    examined: Examined
    in_full: bool

    def blocks(self) -> list[Block]:
        examined, record = self.examined, self.examined.record
        whence = Paragraph(Verbatim(f"From {examined.name}, {clock(record.header.created_at)}."), quiet=True)
        failures = Callout("What failed in that run", [each.text for each in record.caveats if each.is_failure], "bad")
        draw, cards = self._in_full if self.in_full else _in_brief, self._cards()
        drawn = [block for finding in examined.findings for block in draw(finding, cards[finding.finding_id])]
        return [whence, *(drawn or [Paragraph("It has no findings.")]), failures]

    def as_json(self) -> dict[str, object]:
        examined, files = self.examined, self.examined.files
        findings = [
            each.model_dump(mode="json")
            | {"exchanges": [exchange.model_dump(mode="json") for exchange in exchanges_about(examined, each)]}
            for each in examined.findings
        ]
        return {
            "taskKey": files.task.key,
            "taskType": files.task_type,
            "seq": files.seq,
            "record": str(files.record),
            "selfChecked": examined.record.cross_verification.self_checked,
            "caveats": [each.model_dump(mode="json") for each in examined.record.caveats],
            "findings": findings,
            "next": self.next_step().command,
        }

    def next_step(self) -> NextStep:
        listing, findings = listing_of(self.examined.files.task), self.examined.findings
        still_open = [each.finding_id for each in findings if each.is_open]
        if not findings:
            return next_step_of(listing)
        if self.in_full:
            return next_step_after_showing(listing, Mending.DUE if still_open else Mending.OPTIONAL, still_open)
        if self.examined.worth_fixing():
            return next_step_after_showing(listing, Mending.DUE, [])
        return next_step_after_showing(
            listing, Mending.OPTIONAL, (still_open or [each.finding_id for each in findings])[:1]
        )

    def _cards(self) -> dict[str, Card]:
        """The findings as the report shows them, by id."""
        record = self.examined.record
        checked = replace(record.cross_verification, findings=self.examined.findings, disputed_gaps=[], refuted_gaps=[])
        record = replace(record, cross_verification=checked)
        blocks = walk([standing_findings(record), refuted_findings(record)])
        return {block.id: block for block in blocks if isinstance(block, Card)}

    def _in_full(self, finding: Finding, card: Card) -> list[Block]:
        commit = self.examined.record.header.snapshot.commit
        asked = [block for each in exchanges_about(self.examined, finding) for block in exchange_blocks(each, commit)]
        return [
            card,
            Section("Questions about it", asked),
            Paragraph(["Its lasting identity:", Verbatim(finding.identity)] if finding.identity else "", quiet=True),
        ]


def _in_brief(finding: Finding, card: Card) -> list[Block]:
    place = next((each.label for each in finding.evidence if not each.status.wrong), "")
    return [replace(card, blocks=[Paragraph(Mono(place))])]


def show(project: Project, names: Sequence[str] = (), task: str | None = None) -> Shown:
    """The findings with those names in the latest review or error analysis, or with no name all of them."""
    return Shown(look_up(project, names, task), in_full=bool(names))


def exchange_blocks(exchange: Exchange, commit: str) -> list[Block]:
    """A question and its answer, for a reader who is looking at `commit`."""
    when = clock(exchange.asked_at) + ", about the code as it was then" * (exchange.commit != commit)
    question = Remark([Verbatim(f"You asked ({when})")], [Paragraph(exchange.question)])
    return [question, answer_block(exchange)]


def answer_block(exchange: Exchange) -> Remark:
    blocks = [
        Paragraph(exchange.answer),
        Callout("Ungrounded", [_UNGROUNDED] * ungrounded(exchange.evidence), "bad"),
        *(citations(exchange.evidence) or [Paragraph("It cites no code.", quiet=True)]),
    ]
    return Remark([Verbatim(exchange.worker), Badge("answers alone, with no vote")], blocks)
