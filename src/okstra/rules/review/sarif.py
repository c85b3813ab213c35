"""Reading another tool's findings from SARIF."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urljoin

from okstra.model.answers import RaisedFinding, Severity
from okstra.model.evidence import Citation
from okstra.model.words import folded

Json = Mapping[str, Any]

_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM, "note": Severity.LOW, "none": Severity.INFO}
_CVSS = ((9, Severity.CRITICAL), (7, Severity.HIGH), (4, Severity.MEDIUM), (0, Severity.LOW))


def findings_in_sarif(log: Json) -> Iterator[RaisedFinding]:
    """Raises KeyError, TypeError or the like for JSON of another shape."""
    for run in log["runs"]:
        tool = run.get("tool", {})
        parts = [tool.get("driver", {}), *tool.get("extensions", [])]
        rules = [rule for part in parts for rule in part.get("rules") or []]
        by_id = {rule.get("id"): rule for rule in rules}
        for result in filter(_is_a_problem, run.get("results") or []):
            index = result.get("ruleIndex", -1)
            rule = by_id.get(result.get("ruleId")) or (rules[index] if 0 <= index < len(rules) else {})
            yield _finding(result, rule, run)


def tool_failed(log: Json) -> bool:
    """Then its empty list does not mean that it found nothing."""
    return any(
        each.get("executionSuccessful") is False
        for run in log["runs"]
        if not run.get("results")
        for each in run.get("invocations") or []
    )


def _is_a_problem(result: Json) -> bool:
    suppressed = any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or [])
    passed = result.get("kind") in ("pass", "notApplicable") or result.get("baselineState") == "absent"
    return not (suppressed or passed)


def _finding(result: Json, rule: Json, run: Json) -> RaisedFinding:
    rule_id = result.get("ruleId") or rule.get("id") or ""
    title, _, rest = _message(result.get("message", {}), rule).strip().partition("\n")
    tool = run.get("tool", {}).get("driver", {}).get("name", "another tool")
    places = (location.get("physicalLocation") for location in result.get("locations") or [])
    return RaisedFinding(
        title=title or rule_id or "An unnamed result",
        detail=f"{rest.strip()}\n\nReported by {tool}{f' as {rule_id}' if rule_id else ''}.".strip(),
        severity=_severity(result, rule),
        evidence=[_citation(place, run) for place in places if place],
    )


def _message(message: Json, rule: Json) -> str:
    template = rule.get("messageStrings", {}).get(message.get("id"), {})
    text = str(message.get("text") or template.get("text") or rule.get("shortDescription", {}).get("text", ""))
    arguments = dict(enumerate(message.get("arguments", [])))
    return re.sub(r"\{(\d+)\}", lambda slot: str(arguments.get(int(slot[1]), slot[0])), text)


def _severity(result: Json, rule: Json) -> Severity:
    score = str(rule.get("properties", {}).get("security-severity", ""))
    if re.fullmatch(r"\d+(\.\d+)?", score):
        return next(severity for least, severity in _CVSS if float(score) >= least)
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level") or ""
    return _LEVELS.get(folded(level), Severity.MEDIUM)


def _citation(place: Json, run: Json) -> Citation:
    artifact, region = place.get("artifactLocation", {}), place.get("region", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri = artifact.get("uri", "") if ":" in base else urljoin(base, artifact.get("uri", ""))
    return Citation(
        path=unquote(re.sub("^file:(//(localhost)?)?", "", uri)),
        line=region.get("startLine"),
        end_line=region.get("endLine"),
        quote=region.get("snippet", {}).get("text", ""),
        external=None,
    )
