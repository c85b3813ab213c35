"""Other tools' findings in a review: a model reads the files that are not SARIF, and code checks what it quotes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from okstra.agents.redaction import Redactor
from okstra.agents.together import together
from okstra.lead.analyse import checked_sources
from okstra.lead.run import Run, in_parts
from okstra.model.calls import Role
from okstra.model.findings import Source
from okstra.model.outside import Extraction, OutsideFile, OutsideFinding
from okstra.model.record import Caveat
from okstra.phases.code_review.model import ReviewInputs
from okstra.rules.review.extraction import borne_out, parts_of, passage
from okstra.rules.text import counted, one_line

_AUTHOR = "outside-tool"


@dataclass(frozen=True)
class Outside:
    """What was read from the files of `--findings`."""

    sources: Sequence[Source] = ()
    caveats: Sequence[Caveat] = ()
    """One for each file, with its count, and more for what is amiss."""

    @property
    def incomplete(self) -> bool:
        """A tool may have had more to say, so the review cannot pass."""
        return any(caveat.is_failure for caveat in self.caveats)


def extraction_calls(given: ReviewInputs) -> int:
    return sum(len(list(parts_of(file.text))) for file in given.outside_files)


async def outside_findings(run: Run, given: ReviewInputs) -> Outside:
    texts = [file for file in given.outside_files if file.text]
    extracted = await together(*(_extract(run, file, f"extract-{number}") for number, file in enumerate(texts, 1)))
    findings = [*given.outside_findings, *(finding for found, _ in extracted for finding in found)]
    sources = zip(checked_sources(run, _AUTHOR, findings), findings, strict=True)
    return Outside(
        sources=[source.but(rule=finding.rule) for source, finding in sources],
        caveats=[
            *(_count(file, file.results, _sarif_lack(file)) for file in given.outside_files if not file.text),
            *(caveat for _, caveats in extracted for caveat in caveats),
        ],
    )


async def _extract(run: Run, file: OutsideFile, step: str) -> tuple[list[OutsideFinding], list[Caveat]]:
    text = Redactor(run.settings)(file.text)  # as the model gets it
    check = partial(_misquotes, text)
    prompts = in_parts(step, (run.briefing.prompt("extract", part=part) for part in parts_of(text)))
    outcomes = await run.agents.ask_all(
        run.call(run.lead, "extract", prompt, Extraction, role=Role.LEADER, step=name, check=check)
        for name, prompt in prompts
    )
    answers = [each.findings for done in outcomes for each in (done.answer, *reversed(done.set_aside)) if each]
    findings = borne_out(answers, text)
    if not all(outcome.answer for outcome in outcomes):
        lack = "It may hold more, since the call that reads it failed."
    else:
        lack = "" if findings else "If it is right that it has none, leave it out."
    judged = {finding.title for finding in findings}
    unjudged = (each for answer in answers for each in answer if each.title not in judged)
    misquoted = [each.title for each in unjudged if not passage(each.quote, text)]
    return findings, [_count(file, len(findings), lack), *_left_unjudged(file, misquoted)]


def _misquotes(text: str, answer: Extraction) -> list[str]:
    return [
        f"The quote of {one_line(each.title, 120)!r} is not in the report. Copy its passage exactly, in one piece."
        for each in answer.findings
        if not passage(each.quote, text)
    ]


def _sarif_lack(file: OutsideFile) -> str:
    return "It may lack some, since its tool failed." if file.tool_failed else ""


def _count(file: OutsideFile, count: int, lack: str) -> Caveat:
    text = f"Read {counted(count, 'finding')} from {file.name}. {lack}".strip()
    return Caveat(kind="outside-findings", text=text, is_failure=bool(lack))


def _left_unjudged(file: OutsideFile, titles: Sequence[str]) -> list[Caveat]:
    named = dict.fromkeys(one_line(title, 200) for title in titles)
    text = f"Not judged, since the model's quote is not in {file.name}: {'; '.join(named)}"
    return [Caveat(kind="outside-misquoted", text=text)] if titles else []
