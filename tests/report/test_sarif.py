import json

from okstra.report.sarif import render_sarif
from tests.support.records import cited, finding, record


def results(findings, **checked):
    return json.loads(render_sarif(record(findings, checked=checked)))["runs"][0]["results"]


def test_all_that_can_fail_the_gate_is_listed_and_only_what_was_upheld_is_an_alert():
    listed = results([finding(1), finding(2, "refuted")], disputed_gaps=[finding(3, "disputed")])

    assert [(each["properties"]["findingId"], each["level"]) for each in listed] == [
        ("F-001", "warning"),
        ("F-003", "note"),
    ]


def test_one_vendor_is_self_checked_here_too():
    (result,) = results([finding()], self_checked=True)

    assert result["message"]["text"] == "Claim number 1. (self-checked, medium)"


def test_a_finding_that_cites_only_the_brief_is_put_at_the_root():
    (result,) = results([finding(evidence=[cited(path="<brief>")])])

    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "."}
