import pytest

from okstra.crosscheck.evidence import Citation
from okstra.review.rules.outside import findings_in_sarif, tool_failed

RULES = [
    {"id": "style", "shortDescription": {"text": "Keep it tidy"}, "defaultConfiguration": {"level": "note"}},
    {"id": "unused", "messageStrings": {"default": {"text": "{0} is unused in {1}"}}},
]
RUN = {
    "tool": {"driver": {"name": "lint", "rules": RULES[:1]}, "extensions": [{"rules": RULES[1:]}]},
    "originalUriBaseIds": {"SRC": {"uri": "src/"}, "ROOT": {"uri": "file:///ci/build/"}},
    "artifacts": [{"location": {"uri": "listed.py"}}],
}


def read(result, run=RUN):
    return list(findings_in_sarif({"runs": [{}, run | {"results": [result]}]}))


@pytest.mark.parametrize(
    ("result", "title", "detail"),
    [
        (
            {"ruleId": "x", "message": {"text": " Leak\nOf a file.\nTwice."}},
            "Leak Of a file. Twice. (x)",
            "Leak\nOf a file.\nTwice.\n\nReported by lint as x.",
        ),
        ({"ruleIndex": 0}, "Keep it tidy (style)", "Reported by lint as style."),
        (
            {"ruleId": "unused", "message": {"id": "default", "arguments": ["os"]}},
            "os is unused in {1} (unused)",
            "Reported by lint as unused.",
        ),
        ({"ruleId": "x", "ruleIndex": 2}, "x", "Reported by lint as x."),
        ({}, "An unnamed result", "Reported by lint."),
    ],
)
def test_a_result_has_its_own_words_or_those_of_its_rule(result, title, detail):
    [finding] = read(result)

    assert (finding.title, finding.detail) == (title, detail)


@pytest.mark.parametrize(
    ("result", "rule"),
    [({"ruleId": "x"}, "lint/x"), ({"rule": {"id": "x"}}, "lint/x"), ({"ruleIndex": 0}, "lint/style"), ({}, None)],
)
def test_a_result_names_its_tool_and_rule(result, rule):
    assert read(result)[0].rule == rule


def logged(level, kind="toolExecutionNotifications"):
    return {"results": [], "invocations": [{"executionSuccessful": True, kind: [{"level": level}]}]}


@pytest.mark.parametrize(
    ("runs", "failed"),
    [
        ([{"results": []}], False),
        ([{"invocations": [{"executionSuccessful": True}]}], False),
        ([logged("warning")], False),
        ([logged("error")], True),
        ([logged("error", "toolConfigurationNotifications")], True),
        ([{"results": []}, {"results": [{}], "invocations": [{"executionSuccessful": False}]}], True),
        ([{"results": None}], True),
        ([], True),
        (None, True),
    ],
)
def test_a_tool_failed_if_it_says_so_in_any_way_or_never_began(runs, failed):
    assert tool_failed({"runs": runs}) is failed


def test_a_log_need_not_name_its_tool_or_a_file():
    [finding] = read({"locations": [{"physicalLocation": {"region": {"startLine": 3}}}]}, run={})

    assert (finding.detail, finding.evidence) == ("Reported by another tool.", [Citation(line=3)])


@pytest.mark.parametrize(
    ("result", "kept"),
    [
        ({"kind": "fail", "baselineState": "unchanged", "suppressions": []}, True),
        ({"suppressions": [{"status": "rejected"}, {"status": "underReview"}]}, True),
        ({"suppressions": [{"status": "accepted"}]}, False),
        ({"suppressions": [{"kind": "inSource"}]}, False),
        ({"kind": "pass"}, False),
        ({"kind": "notApplicable"}, False),
        ({"baselineState": "absent"}, False),
    ],
)
def test_what_passed_is_suppressed_or_is_gone_is_no_finding(result, kept):
    assert len(read(result)) == kept


@pytest.mark.parametrize(
    ("level", "severity"),
    [("error", "high"), ("Warning", "medium"), ("none", "info"), ("odd", "medium"), (None, "low")],
)
def test_the_severity_is_the_results_level_or_else_its_rules(level, severity):
    assert read({"ruleId": "style", "level": level})[0].severity == severity


@pytest.mark.parametrize(
    ("score", "severity"), [("9.0", "critical"), (8.9, "high"), ("4", "medium"), ("3.9", "low"), ("?", "info")]
)
def test_a_security_score_outranks_the_level(score, severity):
    run = {"tool": {"driver": {"rules": [{"id": "x", "properties": {"security-severity": score}}]}}}

    assert read({"ruleId": "x", "level": "none"}, run)[0].severity == severity


@pytest.mark.parametrize(
    ("artifact", "path"),
    [
        ({"uri": "my%20cart.py", "index": 0}, "my cart.py"),
        ({"uri": "file:///ws/cart.py"}, "/ws/cart.py"),
        ({"uri": "cart.py", "uriBaseId": "SRC"}, "src/cart.py"),
        ({"uri": "cart.py", "uriBaseId": "ROOT"}, "cart.py"),
        ({"index": 0}, "listed.py"),
        ({}, ""),
    ],
)
def test_each_physical_location_is_a_citation(artifact, path):
    region = {"startLine": 3, "endLine": 4, "snippet": {"text": "pay()"}}
    places = [{"artifactLocation": artifact, "region": region}, {"artifactLocation": artifact}, None]

    [finding] = read({"locations": [{"physicalLocation": place} for place in places]})

    assert finding.evidence == [Citation(path=path, line=3, end_line=4, quote="pay()"), Citation(path=path)]
