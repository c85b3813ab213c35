"""Reading another tool's findings: from SARIF, or from what a model extracted of a text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from okstra.crosscheck.citations.quotes import read_quote
from okstra.crosscheck.evidence import Citation
from okstra.model.words import Severity, folded
from okstra.review.records import ExtractedFinding, OutsideFinding
from okstra.text import one_line, split_by_size

Json = Mapping[str, Any]
_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM, "note": Severity.LOW, "none": Severity.INFO}
_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")
_CVSS = ((9, Severity.CRITICAL), (7, Severity.HIGH), (4, Severity.MEDIUM), (0, Severity.LOW))
# The answer repeats most of the text, so it is the model's limit on output that counts.
CHARACTERS_A_PART = 40_000
_MARGIN = 8_000
_LINE_OR_PIECE = re.compile(r"[^\n]{1,1000}\n?|\n")
# A model may wrap a passage differently, or undo the escapes of one that stands in JSON.
_GAP = r"(?:\s|\\[nrt]?)+"


class Part(NamedTuple):
    """A stretch of the text. What stands on either side may hold a finding's heading, or its end."""

    before: str
    text: str
    after: str


def findings_in_sarif(log: Json) -> Iterator[OutsideFinding]:
    """Yield the problems in a log. Raises KeyError, TypeError or the like for JSON of another shape."""
    for run in log["runs"] or []:
        tool = run.get("tool", {})
        parts = [tool.get("driver", {}), *tool.get("extensions", [])]
        rules = [rule for part in parts for rule in part.get("rules") or []]
        by_id = {rule.get("id"): rule for rule in rules}
        for result in filter(_is_a_problem, run.get("results") or []):
            index = result.get("ruleIndex", result.get("rule", {}).get("index", -1))
            rule = by_id.get(_rule_id(result)) or (rules[index] if 0 <= index < len(rules) else {})
            yield _sarif_finding(result, rule, run)


def tool_failed(log: Json) -> bool:
    """Whether the log may lack results: a tool in it failed, or none ran."""
    return not log["runs"] or any(map(_run_failed, log["runs"]))


def parts_of(text: str) -> Iterator[Part]:
    """Cut a text into parts that each fit one call."""
    start = 0
    for lines in split_by_size(_LINE_OR_PIECE.findall(text), len, CHARACTERS_A_PART):
        end = start + sum(map(len, lines))
        yield Part(text[max(start - _MARGIN, 0) : start], text[start:end], text[end : end + _MARGIN])
        start = end


def passage(quote: str, text: str) -> str | None:
    """The quote as the text has it; None if it is not there, or is too slight to be a finding."""
    if read_quote(quote).slight:
        return None
    if quote in text:
        return quote
    pieces = filter(None, re.split(f'{_GAP}|(?=")', quote))
    found = re.search(f"(?:{_GAP})?".join(map(re.escape, pieces)), text)
    return found[0] if found else None


def borne_out(answers: Iterable[list[ExtractedFinding]], text: str) -> list[OutsideFinding]:
    """Keep the findings whose quote is in the text, each with that passage as its detail.

    Two attempts, or two neighbouring parts, may give the same finding. The first answer that has it counts.
    """
    kept: list[OutsideFinding] = []
    passages: dict[tuple[str | None, int | None], list[str]] = defaultdict(list)
    for answer in answers:
        quoted = [(each, said) for each in answer if (said := passage(each.quote, text))]
        new = [(each, said) for each, said in quoted if not any(said in old for old in passages[each.path, each.line])]
        for each, said in new:
            passages[each.path, each.line].append(said)
            kept.append(_finding(each, said))
    return kept


def _run_failed(run: Json) -> bool:
    """Whether a tool failed.

    By the standard, a notification of the level `error` means failure, and so does having no list of results.
    """
    invocations = run.get("invocations") or []
    said = [each.get("executionSuccessful") for each in invocations]
    notifications = (note for each in invocations for kind in _NOTIFICATIONS for note in each.get(kind) or [])
    never_began = run.get("results") is None and True not in said
    return False in said or never_began or any(note.get("level") == "error" for note in notifications)


def _is_a_problem(result: Json) -> bool:
    suppressed = any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or [])
    passed = result.get("kind") in ("pass", "notApplicable") or result.get("baselineState") == "absent"
    return not (suppressed or passed)


def _rule_id(result: Json) -> str:
    return str(result.get("ruleId") or result.get("rule", {}).get("id") or "")


def _sarif_finding(result: Json, rule: Json, run: Json) -> OutsideFinding:
    """Make a finding of a result.

    Some tools open every message with the same line, so the title draws on all of it, and names the rule.
    """
    rule_id = _rule_id(result) or rule.get("id") or ""
    message = _message(result.get("message", {}), rule).strip()
    words = one_line(message, 200)
    tool = run.get("tool", {}).get("driver", {}).get("name", "another tool")
    origin = f"Reported by {tool}{f' as {rule_id}' if rule_id else ''}."
    places = (location.get("physicalLocation") for location in result.get("locations") or [])
    return OutsideFinding(
        title=f"{words} ({rule_id})" if words and rule_id else words or rule_id or "An unnamed result",
        detail=origin if words == message else f"{message}\n\n{origin}",
        severity=_severity(result, rule),
        evidence=[_citation(place, run) for place in places if place],
        rule=f"{tool}/{rule_id}" if rule_id else None,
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


def _finding(read: ExtractedFinding, said: str) -> OutsideFinding:
    place = Citation(path=read.path or "", line=read.line, end_line=read.end_line, quote="", external=None)
    return OutsideFinding(title=read.title, detail=said, severity=read.severity, evidence=[place] if read.path else [])
