import pytest
from pydantic import ValidationError

from okstra.crosscheck.answers import Analysis, Ballot, CastVote, ProofScript, RaisedFinding
from okstra.crosscheck.evidence import Citation
from okstra.model.base import Answer
from okstra.model.words import Severity


def test_keys_and_words_are_read_loosely():
    given = {"ID": 1, "Title": "t", "description": ["a", "b"], "SEVERITY": "Major", "tickets": "T-1", "mood": "fine"}
    expected = RaisedFinding(id="1", title="t", detail="a\nb", severity=Severity.HIGH, tickets=["T-1"])
    assert RaisedFinding.model_validate(given | {"proof": "", "evidence": None}) == expected


def test_a_fields_own_key_beats_another_name_for_it():
    assert RaisedFinding.model_validate({"title": "t", "description": "no", "detail": "yes"}).detail == "yes"
    assert RaisedFinding.model_validate({"title": "t", "detail": "yes", "description": "no"}).detail == "yes"


def test_a_list_may_come_encoded_as_a_string_but_not_cut_off():
    assert Analysis.model_validate({"findings": '[{"title": "t"}]'}).findings == [RaisedFinding(title="t")]
    with pytest.raises(ValidationError):
        Analysis.model_validate({"findings": '[{"title": "t"}, {"ti'})


@pytest.mark.parametrize("findings", ["", {}, "none", None, False])
def test_findings_that_are_no_list_do_not_mean_no_findings(findings):
    with pytest.raises(ValidationError):
        Analysis.model_validate({"findings": findings})


@pytest.mark.parametrize("blocked", [None, False, "", "none", "None.", "N/A", "null", "false", [], 0])
def test_ways_to_say_not_blocked(blocked):
    assert Analysis.model_validate({"findings": [], "blocked": blocked}).blocked is None


@pytest.mark.parametrize("answer_type", [Analysis, Ballot])
@pytest.mark.parametrize("blocked", [True, "No access", {"reason": "denied"}, ["denied"]])
def test_a_blocked_worker_needs_to_say_nothing_else(answer_type, blocked):
    assert answer_type.model_validate({"blocked": blocked}).blocked


def test_a_required_field_may_be_null_if_its_type_allows():
    class Choice(Answer):
        option: str | None

    assert Choice.model_validate({"option": None}).option is None


def test_characters_that_cannot_be_stored_are_replaced():
    given = {"findings": [{"title": "a\ud800", "evidence": ["b\x00"]}], "unknowns": ["\udfff"], "blocked": "x\x00"}
    assert Analysis.model_validate(given).model_dump_json().count("\ufffd") == 4


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        ({"line": "12"}, (12, None)),
        ({"line": 12.0, "end_line": "L14"}, (12, 14)),
        ({"line": "L12"}, (12, None)),
        ({"line": "12-14"}, (12, 14)),
        ({"lines": "lines 12 – 14"}, (12, 14)),
        ({"lines": [12, 14]}, (12, 14)),
        ({"line": None, "startLine": 12, "endLine": 14}, (12, 14)),
        ({"line": "near the top", "endLine": "?"}, (None, None)),
        ({"line": -1}, (None, None)),
        ({"line": True}, (None, None)),
    ],
)
def test_lines_as_models_spell_them(given, lines):
    citation = Citation.model_validate({"file": "a.py"} | given)
    assert (citation.path, citation.line, citation.end_line) == ("a.py", *lines)


@pytest.mark.parametrize(("given", "external"), [("", None), ("null", None), (False, None), ("CI log", "CI log")])
def test_only_a_description_makes_evidence_external(given, external):
    assert Citation.model_validate({"external": given}).external == external


def test_evidence_may_be_a_plain_string():
    assert RaisedFinding.model_validate({"title": "t", "evidence": "a.py:12"}).evidence == [Citation(path="a.py:12")]


def test_a_vote_survives_an_unknown_basis():
    assert CastVote.model_validate({"findingId": "F-1", "vote": "DISAGREE", "basis": "n/a"}).basis is None


def test_a_command_may_be_one_string():
    assert ProofScript.model_validate({"command": "python3 'my check.py'"}).command == ["python3", "my check.py"]
    assert ProofScript(command=["sh", "-c", "a b"]).command == ["sh", "-c", "a b"]


def test_a_check_is_named_without_the_program_in_its_arguments():
    inline = ProofScript(command=["python3", "-c", "import cart\nassert cart.total('a') == 1\n", "a b"])
    assert inline.in_short == "python3 -c <script> 'a b'"
