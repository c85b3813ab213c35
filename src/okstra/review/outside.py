"""`--findings`: taking in another tool's files. SARIF is read here, and any other text is kept for a model to read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from okstra.agents.dispatcher import together
from okstra.agents.redaction import Redactor
from okstra.agents.runners.base import FINDINGS
from okstra.crosscheck.analyse import checked_sources
from okstra.crosscheck.context import Run, in_parts
from okstra.crosscheck.findings import Source
from okstra.model.base import replace
from okstra.model.calls import Role
from okstra.model.errors import Refused
from okstra.model.manifest import Caveat
from okstra.review.records import Extraction, OutsideFile, OutsideFinding, ReviewInputs
from okstra.review.rules.outside import Json, borne_out, findings_in_sarif, parts_of, passage, tool_failed
from okstra.store.files import read_text
from okstra.text import counted, one_line, printable

_LONGEST_TEXT = 1_000_000
_RUN_AGAIN = "Run that tool again, or leave the file out."
_NARROW = "Run that tool on the changed files only."
_AUTHOR = "outside-tool"
_READ = "outside-findings"


@dataclass(frozen=True)
class Outside:
    """What was read from the files of `--findings`."""

    sources: Sequence[Source] = ()
    caveats: Sequence[Caveat] = ()
    """One for each file, with its count, and more for what is amiss."""

    @property
    def incomplete(self) -> bool:
        """Whether a tool may have had more to say, so that the review cannot pass."""
        return may_lack_findings(self.caveats)


def may_lack_findings(caveats: Sequence[Caveat]) -> bool:
    return any(caveat.kind == _READ and caveat.is_failure for caveat in caveats)


def read_outside(paths: Sequence[Path], root: Path) -> tuple[list[OutsideFile], list[OutsideFinding]]:
    """Read the files, and the findings of those that are SARIF."""
    read = [_read(path, f"{root}/") for path in dict.fromkeys(paths)]
    return [file for file, _ in read], [finding for _, findings in read for finding in findings]


def extraction_calls(given: ReviewInputs) -> int:
    return sum(len(list(parts_of(file.text))) for file in given.outside_files)


async def outside_findings(run: Run, given: ReviewInputs) -> Outside:
    """Have a model extract the findings of text files, and check the citations of all outside findings."""
    texts = [file for file in given.outside_files if file.text]
    extracted = await together(*(_extract(run, file, f"extract-{number}") for number, file in enumerate(texts, 1)))
    findings = [*given.outside_findings, *(finding for found, _ in extracted for finding in found)]
    sources = zip(await checked_sources(run, _AUTHOR, findings), findings, strict=True)
    return Outside(
        sources=[replace(source, rule=finding.rule) for source, finding in sources],
        caveats=[
            *(_count(file, file.results, _sarif_warning(file)) for file in given.outside_files if not file.text),
            *(caveat for _, caveats in extracted for caveat in caveats),
        ],
    )


def _read(path: Path, root: str) -> tuple[OutsideFile, list[OutsideFinding]]:
    """Read one file, making its absolute paths under `root` relative, since workers never see that folder."""
    text, name = read_text(path, "the findings"), one_line(path.name if path.is_absolute() else str(path))
    log = _sarif_log(text, path)
    if log is None:
        return OutsideFile(name=name, text=_for_a_model(text, path).replace(root, "")), []
    try:
        findings, failed = list(findings_in_sarif(log)), tool_failed(log)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refused(f"{path} is not valid SARIF 2.1.0.", _RUN_AGAIN) from error
    if failed and not findings:
        raise Refused(f"{path} holds no finding, and its tool failed or did not run.", _RUN_AGAIN)
    if len(findings) > FINDINGS:
        raise Refused(f"{path} is over the limit of {FINDINGS:,} findings.", _NARROW)
    file = OutsideFile(name=name, results=len(findings), tool_failed=failed)
    return file, [_relative(finding, root) for finding in findings]


def _sarif_log(text: str, path: Path) -> Json | None:
    """Parse a SARIF log; None for any other text.

    A log that is cut off is refused, since a model would read only what is left of it.
    """
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        if ".sarif" in path.name.lower() or (text.lstrip().startswith("{") and '"runs"' in text):
            raise Refused(f"{path} is not valid SARIF: its JSON is broken ({error}).", _RUN_AGAIN) from error
        return None
    return value if isinstance(value, dict) and "runs" in value else None


def _for_a_model(text: str, path: Path) -> str:
    if "\0" in text or not printable(text).strip():
        raise Refused(f"{path} holds no text, so no finding can be read from it.", _RUN_AGAIN)
    if len(text) > _LONGEST_TEXT:
        raise Refused(f"{path} is not SARIF, and is over the limit of {_LONGEST_TEXT:,} characters.", _NARROW)
    return printable(text)


def _relative(finding: OutsideFinding, root: str) -> OutsideFinding:
    evidence = [replace(citation, path=citation.path.removeprefix(root)) for citation in finding.evidence]
    return replace(
        finding, title=finding.title.replace(root, ""), detail=finding.detail.replace(root, ""), evidence=evidence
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
        warning = "It may hold more, since the call that reads it failed."
    else:
        warning = "" if findings else "If it is right that it has none, leave it out."
    judged = {finding.title for finding in findings}
    unjudged = (each for answer in answers for each in answer if each.title not in judged)
    misquoted = [each.title for each in unjudged if not passage(each.quote, text)]
    return findings, [_count(file, len(findings), warning), *_left_unjudged(file, misquoted)]


def _misquotes(text: str, answer: Extraction) -> list[str]:
    return [
        f"The quote of {one_line(each.title, 120)!r} is not in the report. Copy its passage exactly, in one piece."
        for each in answer.findings
        if not passage(each.quote, text)
    ]


def _sarif_warning(file: OutsideFile) -> str:
    return "It may lack some, since its tool failed." if file.tool_failed else ""


def _count(file: OutsideFile, count: int, warning: str) -> Caveat:
    text = f"Read {counted(count, 'finding')} from {file.name}. {warning}".strip()
    return Caveat(kind=_READ, text=text, is_failure=bool(warning))


def _left_unjudged(file: OutsideFile, titles: Sequence[str]) -> list[Caveat]:
    named = dict.fromkeys(one_line(title, 200) for title in titles)
    text = f"Not judged, since the model's quote is not in {file.name}: {'; '.join(named)}"
    return [Caveat(kind="outside-misquoted", text=text)] if titles else []
