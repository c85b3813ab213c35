"""A record as SARIF 2.1.0, in the form that GitHub code scanning takes."""

import json
import re
import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote

from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT, Evidence, EvidenceStatus
from okstra.crosscheck.findings import Finding, Standing
from okstra.model.patch import DiffLine, FilePatch, read_patch
from okstra.model.secrets import REDACTED
from okstra.model.words import RunOutcome, Severity
from okstra.report.record import Record
from okstra.report.words import corrected_tests_in_words, corrections_of, is_mended, proof_in_words, runs_in_words
from okstra.text import digest, one_line, printable

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.CRITICAL: "error", Severity.HIGH: "error", Severity.MEDIUM: "warning"}
_VERIFIED = "Okstra ran the finding's check: it fails without this patch, and passes with it."
# Code scanning rejects a result with no place, so one that has none is put here.
_THE_ROOT = {"physicalLocation": {"artifactLocation": {"uri": "."}, "region": {"startLine": 1}}}


def render_sarif(record: Record) -> str:
    """Render a record as a SARIF log. Refuted findings are left out: a scanner would show them as open alerts."""
    checked = record.cross_verification
    findings = [each for each in checked.in_view if each.standing is not Standing.REFUTED]
    rules = {_identity(finding): _rule(finding) for finding in findings}
    notes = [{"level": "error" if c.is_failure else "warning", "message": _message(c.text)} for c in record.caveats]
    run = {
        "tool": {"driver": {"name": "Okstra", "version": record.header.okstra_version, "rules": list(rules.values())}},
        "automationDetails": {"id": f"okstra/{record.header.task_type}/"},
        "invocations": [
            {"executionSuccessful": record.outcome is RunOutcome.COMPLETED, "toolExecutionNotifications": notes}
        ],
        "columnKind": "utf16CodeUnits",
        "results": [_result(finding, checked.self_checked) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _identity(finding: Finding) -> str:
    return finding.identity or f"R-{digest(finding.title)[:8]}"


def _level(finding: Finding) -> str:
    """A finding's SARIF level. Only what was upheld and not dismissed may turn a check red."""
    return _LEVELS.get(finding.severity, "note") if finding.standing.upheld and not finding.dismissed else "note"


def _rule(finding: Finding) -> Json:
    """Make a rule of a finding, since an alert is headed by its rule."""
    return {
        "id": _identity(finding),
        "shortDescription": {"text": one_line(finding.title, 1000)},
        "fullDescription": {"text": one_line(finding.detail or finding.title, 1000)},
        "help": {"text": printable(finding.detail or finding.title)},
        "defaultConfiguration": {"level": _level(finding)},
    }


def _result(finding: Finding, self_checked: bool) -> Json:
    places = [_location(each) for each in finding.evidence if _is_in_the_code(each)]
    identity, standing = _identity(finding), finding.standing.shown_as(self_checked)
    result: Json = {
        "ruleId": identity,
        "level": _level(finding),
        "message": _message("\n\n".join([f"{finding.title} ({standing}, {finding.severity})", *_account(finding)])),
        "locations": places[:1] or [_THE_ROOT],
        "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:], 1)],
        "partialFingerprints": {"primaryLocationLineHash": f"{digest(identity)[:16]}:1", "okstra/v1": identity},
        "properties": {"findingId": finding.finding_id, "severity": finding.severity, "standing": finding.standing},
    }
    if finding.proof:
        result["properties"]["proof"] = finding.proof.model_dump(mode="json", include={"status", "runs", "script"})
    if is_mended(finding) and finding.fix and _is_exact(finding.fix.patch):
        changes = [_artifact_change(file) for file in read_patch(finding.fix.patch)]
        result["fixes"] = [{"description": _message(_VERIFIED), "artifactChanges": changes}]
    if finding.dismissed:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": finding.dismissed}]
    return result


def _account(finding: Finding) -> list[str]:
    """The paragraphs under a finding's title: its detail, its corrections, and how its check and its patch fared."""
    parts = [finding.detail, *(f"Correction by {who}: {text}" for who, text in corrections_of(finding))]
    if proof := finding.proof:
        runs = f" It {runs_in_words(proof)}." if runs_in_words(proof) else ""
        parts.append(f"Check ({proof.status}): {shlex.join(proof.script.command)}\n{proof_in_words(finding)}{runs}")
    if finding.fix and not is_mended(finding):
        parts.append(f"Its patch is not verified. {finding.fix.reason or ''}")
    elif finding.fix:
        parts.append(corrected_tests_in_words(finding.fix.corrected_tests))
    return [part.strip() for part in parts if part.strip()]


def _is_exact(patch: str) -> bool:
    """Whether a tool may apply the patch as it stands: no secret was struck from it, and no byte was lost."""
    return REDACTED not in patch and "\ufffd" not in patch


def _artifact_change(file: FilePatch) -> Json:
    runs = (groupby(hunk.lines, lambda line: line.sign != " ") for hunk in file.hunks)
    replacements = [_replacement(list(lines)) for run in runs for changed, lines in run if changed]
    return {"artifactLocation": _artifact(file.path), "replacements": replacements}


def _replacement(lines: Sequence[DiffLine]) -> Json:
    """Replace whole lines with their endings. A region's end is exclusive, so an insertion has an empty one."""
    removed, first = [line.text for line in lines if line.sign == "-"], lines[0].old
    *ended, rest = "".join(removed).split("\n")
    end = {"endLine": first + len(ended), "endColumn": len(rest.encode("utf-16-le")) // 2 + 1}
    return {
        "deletedRegion": {"startLine": first, "startColumn": 1, **end},
        "insertedContent": {"text": "".join(line.text for line in lines if line.sign == "+")},
    }


def _artifact(path: str) -> Json:
    return {"uri": quote(path), "uriBaseId": "%SRCROOT%"}


def _is_in_the_code(evidence: Evidence) -> bool:
    exists = evidence.status not in (EvidenceStatus.MISSING, EvidenceStatus.EXTERNAL)
    return exists and evidence.path not in (BRIEF, REPRO_OUTPUT)


def _location(evidence: Evidence) -> Json:
    """The place of a citation: its whole file if the lines are deleted or do not match."""
    line = evidence.line if evidence.line and evidence.side == "head" and not evidence.status.wrong else None
    region = {"startLine": line, "endLine": evidence.end_line or line} if line else {"startLine": 1}
    return {"physicalLocation": {"artifactLocation": _artifact(evidence.path), "region": region}}


def _message(text: str) -> Json:
    """Make a message, escaping the brackets of `[words](target)`, which SARIF would take for a link."""
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", printable(text))}
