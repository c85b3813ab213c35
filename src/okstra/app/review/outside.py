"""`--findings`: taking in another tool's files. SARIF is read here, and any other text is kept for a model to read."""

import json
from collections.abc import Sequence
from pathlib import Path

from okstra.agents.limits import FINDINGS
from okstra.model.errors import Refused
from okstra.model.outside import OutsideFile, OutsideFinding
from okstra.rules.review.sarif import Json, findings_in_sarif, tool_failed
from okstra.rules.text import one_line, printable
from okstra.store.text import read_text

_LONGEST_TEXT = 1_000_000
_RUN_AGAIN = "Run that tool again, or leave the file out."
_NARROW = "Run that tool on the changed files only."


def read_outside(paths: Sequence[Path], root: Path) -> tuple[list[OutsideFile], list[OutsideFinding]]:
    """The files, and the findings of those that are SARIF."""
    read = [_read(path, f"{root}/") for path in dict.fromkeys(paths)]
    return [file for file, _ in read], [finding for _, findings in read for finding in findings]


def _read(path: Path, root: str) -> tuple[OutsideFile, list[OutsideFinding]]:
    """Tools name files by their absolute path under `root`, which workers never see."""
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
    """None for any other text. A log that is cut off is refused, since a model would read only what is left of it."""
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
    evidence = [citation.but(path=citation.path.removeprefix(root)) for citation in finding.evidence]
    return finding.but(
        title=finding.title.replace(root, ""), detail=finding.detail.replace(root, ""), evidence=evidence
    )
