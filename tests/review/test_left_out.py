import json

import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import finding, finds

pytestmark = pytest.mark.slow

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
CIPHER = b"\0GITCRYPT\0abc"


def reasons(record):
    return {each["path"]: each["reason"] for each in record["codeReview"]["notReviewed"]}


def test_citations_hold_in_utf_16_beside_a_nul_and_in_a_nested_repository(world, reviewers):
    world.write({"run.ps1": "Keep\r\nSteal $key\r\n".encode("utf-16"), "nul.py": b"a = '\0'; steal(key)\n"})
    world.write({"inner/lib.py": "leak(key)\n"})
    world.git("init", "-q", "inner")
    places = [("run.ps1", 2, "Steal $key"), ("nul.py", 1, "a = '\ufffd'; steal(key)"), ("inner/lib.py", 1, "leak(key)")]
    evidence = [{"path": path, "line": line, "quote": quote} for path, line, quote in places]
    both(reviewers, analyse=finds(finding("The key is stolen", evidence=evidence)))

    record = reviewed(world)

    assert all(f"+{quote}\n" in reviewers.calls("analyse")[0].prompt for _, _, quote in places)
    assert [each["status"] for each in record["crossVerification"]["findings"][0]["evidence"]] == ["verified"] * 3


def test_code_that_nobody_saw_is_no_pass_in_any_view(world, reviewers):
    world.commit({"keys.py": CIPHER, "logo.png": PNG})
    both(reviewers, analyse=finds())

    screen = world.okstra("review", "feature", "--fail-on", "high", code=5).stdout

    sarif = world.okstra("report", "--format", "sarif").stdout
    (kept,) = world.root.glob(".okstra/code-reviews/feature/*.md")
    assert "inconclusive: Nobody saw 1 changed file" in screen
    assert all(name in view for name in ("keys.py", "logo.png") for view in (screen, sarif, kept.read_text()))
    assert json.loads(sarif)["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_a_confirmed_finding_outweighs_what_nobody_saw(world, reviewers):
    world.commit({"keys.py": CIPHER})

    assert reviewed(world, "feature", "--fail-on", "high", code=4)["finalVerdict"]["verdictToken"] == "changes-needed"


def test_only_an_exclusion_at_the_base_counts(world, reviewers):
    world.commit({"keys.py": CIPHER, ".okstra/config.toml": 'exclude = ["keys.py"]\n'})
    both(reviewers, analyse=finds())
    reviewed(world, "HEAD", code=5)
    world.commit({"keys.py": CIPHER + b"d", "more.py": "x = 1\n"})

    record = reviewed(world, "HEAD", "--fail-on", "low")

    assert (record["finalVerdict"]["verdictToken"], reasons(record)) == ("clean", {"keys.py": "excluded"})


@pytest.mark.parametrize(
    ("files", "verdict", "code"), [({"logo.png": PNG}, "nothing-to-review", 0), ({"a.py": CIPHER}, "inconclusive", 5)]
)
def test_a_change_with_nothing_to_read_costs_no_call(world, reviewers, files, verdict, code):
    world.write(files)
    assert "No model is called." in world.okstra("review", "--dry-run").stdout

    record = reviewed(world, "--fail-on", "low", code=code)

    assert (record["finalVerdict"]["verdictToken"], list(reasons(record))) == (verdict, list(files))
    assert not reviewers.calls("analyse")


def test_a_path_that_holds_none_of_the_change_is_refused(world, reviewers):
    assert "cart.py" in world.okstra("review", "feature", "--path", "crat.py", code=2).stderr


def test_an_untracked_secret_is_named_and_an_edit_under_git_crypt_is_no_pass(world, reviewers):
    world.provide("git-crypt")
    world.git("crypt", "init")
    world.commit({".gitattributes": "keys/* filter=git-crypt diff=git-crypt\n", "keys/old.py": "a = 1\n"})
    world.write({".env.local": "TOKEN=abc\n", "more.py": "x = 1\n"})
    both(reviewers, analyse=finds())
    passed = reviewed(world, "--fail-on", "low")
    assert reasons(passed) == {".env.local": "untracked secret"}
    assert sum(".env.local" in caveat["text"] for caveat in passed["caveats"]) == 1
    world.write({"keys/old.py": "a = 2\n", "keys/new.py": "b = 1\n"})

    record = reviewed(world, "--fail-on", "low", code=5)

    assert [reasons(record)[f"keys/{name}.py"] for name in ("old", "new")] == ["encrypted or secret"] * 2
    assert sum("keys/new.py" in caveat["text"] for caveat in record["caveats"]) == 1


def test_the_comment_agrees_with_the_gate(world, reviewers, github):
    world.commit({"keys.py": CIPHER, "logo.png": PNG})
    github.add_pull("feature", "main", *(world.git("rev-parse", name) for name in ("feature", "main")))
    both(reviewers, analyse=finds())

    reviewed(world, "--pr", 1, "--comment", "--fail-on", "high", code=5)

    assert all(words in github.comments[0]["body"] for words in ("inconclusive", "keys.py", "logo.png"))
