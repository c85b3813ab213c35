"""`--findings`: what another tool found, to be judged with the rest."""

import json
from pathlib import Path

from okstra.agents.limits import FINDINGS
from okstra.model.answers import RaisedFinding
from okstra.model.errors import Refused
from okstra.rules.review.markdown import findings_in_markdown
from okstra.rules.review.sarif import Json, findings_in_sarif, tool_failed
from okstra.store.text import read_text

_FIX = "Give a SARIF 2.1.0 file, or a Markdown review whose findings name their file and line."


def read_findings(path: Path, root: Path) -> list[RaisedFinding]:
    findings = _parsed(read_text(path, "the findings"), path)
    if len(findings) > FINDINGS:
        raise Refused(f"{path} is over the limit of {FINDINGS:,} findings.", "Run that tool on the changed files only.")
    return [_relative(finding, f"{root}/") for finding in findings]


def _parsed(text: str, path: Path) -> list[RaisedFinding]:
    if text.lstrip().startswith("{") or path.suffix.lower() in (".json", ".sarif"):
        try:
            return _in_sarif(json.loads(text), path)
        except json.JSONDecodeError as error:
            raise Refused(
                f"{path} is neither SARIF nor a Markdown review: its JSON is broken ({error}).", _FIX
            ) from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Refused(f"{path} is neither SARIF nor a Markdown review.", _FIX) from error
    if "\0" not in text and (findings := findings_in_markdown(text)):
        return findings
    raise Refused(f"{path} is neither SARIF nor a Markdown review with a finding in it.", _FIX)


def _in_sarif(log: Json, path: Path) -> list[RaisedFinding]:
    if tool_failed(log):
        raise Refused(
            f"{path} says that its tool failed, and holds no result.", "Run that tool again, or leave it out."
        )
    return list(findings_in_sarif(log))


def _relative(finding: RaisedFinding, root: str) -> RaisedFinding:
    """Tools name files by their absolute path in the checkout, which workers never see."""
    evidence = [citation.but(path=citation.path.removeprefix(root)) for citation in finding.evidence]
    return finding.but(
        title=finding.title.replace(root, ""), detail=finding.detail.replace(root, ""), evidence=evidence
    )
