import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.answers import Edit, ProofScript
from okstra.crosscheck.controls import check_objection, corrected_tests, patch_objection
from okstra.crosscheck.patches import BadPatch, combine, make_patch
from okstra.model.diff import FileChange


class Code(dict):
    paths, content = dict.keys, dict.get

    def is_link(self, path):
        return path == "link"


def patch(files, *edits):
    return make_patch([Edit(path=path, find=find, replace=new) for path, find, new in edits], Code(files))


@pytest.mark.parametrize(
    ("name", "before", "find", "new", "after"),
    [
        ("a.py", b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\nc\r\n"),
        ("a.py", b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
        ("a.py", b"a\nb\r\nc\n", "b", "b\nB", b"a\nb\r\nB\r\nc\n"),
        ("a.py", b"a\nb", "b", "c", b"a\nc"),
        ("a.py", b"a\nb", "b", "b\n", b"a\nb\n"),
        ("a.py", b"caf\xe9\n\x0c\rx\nb\nc\n", "b", "é\\1", b"caf\xe9\n\x0c\rx\n\xc3\xa9\\1\nc\n"),
        ("a.py", b"\xef\xbb\xbf-- a\n", "-- a\n", "", b"\xef\xbb\xbf"),
        ("a.py", b"a\n", "a\n", "", b""),
        ('새 "폴더"/a b.py', None, "", "new", b"new"),
        ("pkg/__init__.py", None, "", "", b"\n"),
    ],
)
def test_git_applies_the_diff_and_arrives_at_the_same_bytes(world, name, before, find, new, after):
    files = {} if before is None else {name: before}
    world.commit({"app/keep": "", **{f"app/{path}": content for path, content in files.items()}})
    made = patch(files, (f"./{name}", find, new))
    assert made.after == {name: after}
    subprocess.run(["git", "apply"], input=made.text.encode(), cwd=world.root / "app", env=world.env, check=True)
    assert (world.root / "app" / name).read_bytes() == after


@pytest.mark.parametrize(
    ("path", "find", "why"),
    [
        ("a.py", "nowhere", "is not in 'a.py'"),
        ("a.py", "aa", "more than once"),
        ("a.py", "", "which exists"),
        ("a.py", "x", "changes nothing"),
        ("b.py", "a", "no file 'b.py'"),
        ("../a.py", "", "outside"),
        ("/tmp/a.py", "", "outside"),
        ("sub/.GIT/config", "", "nothing in .git"),
        ("link", "a", "a link"),
        ("link/new.py", "", "a link"),
        ("sub", "", "a folder"),
        ("a.py/b", "", "inside a file"),
        ("", "", "no plain path"),
        ("a\n+++ b/c", "", "no plain path"),
    ],
)
def test_a_patch_that_cannot_be_made_says_why(path, find, why):
    with pytest.raises(BadPatch, match=why):
        patch({"a.py": b"aaa x\n", "link": b"a", "sub/c.py": b""}, (path, find, "x"))


def test_patches_are_joined_and_those_that_overlap_are_named():
    files = {"a": b"1\n2\n3\n4\n"}
    edits = {"first": ("1", "one\nuno"), "next": ("2", "two"), "alike": ("2", "two"), "rival": ("2\n3", "x")}
    patches = {name: patch(files, ("a", *edit)) for name, edit in edits.items()}
    joined = combine(patches | {"new": patch(files, ("b", "", "b")), "twin": patch(files, ("b", "", "c"))})
    assert joined.patch.after == {"a": b"one\nuno\ntwo\n3\n4\n", "b": b"b"}
    assert joined.overlaps == {"rival": ["next", "alike"], "twin": ["new"]}


@given(st.text("ab\n", min_size=1), st.text("ab\n"))
def test_one_patch_joined_with_itself_is_that_patch(old, new):
    made = patch({"a": old.encode()}, ("a", old, f"c{new}"))
    assert combine({"one": made, "two": made}).patch == made


PROJECT = {
    "cart.py": b"x = 1\n",
    "verify.py": b"x = 1\n",
    "Makefile": b"x = 1\n",
    "tests/test_cart.py": b"def test_a():\n    assert x == 1\n",
    "pyproject.toml": b'[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "package.json": b'{"main": "a.js", "scripts": {"test": "jest"}}',
    "src/lib.rs": b"fn a() {}\n#[cfg(test)]\nmod tests { fn b() {} }\n",
}
MEND = ("cart.py", "1", "2")


@pytest.mark.parametrize(
    ("command", "edit", "why"),
    [
        ("python3 check.py cart.py", MEND, None),
        ("python3 cart.py", MEND, None),
        ("python3 cart.py", ("cart.py", "x = 1", "exit(0)"), "runs as the test"),
        ("grep 2 verify.py", ("verify.py", "1", "2"), None),
        ("python3 verify.py | grep 2", ("verify.py", "1", "2"), None),
        ("python3 -B ./verify.py", ("verify.py", "1", "2"), "runs as the test"),
        ("true && X=1 timeout 5 python3 -m verify", ("verify.py", "1", "2"), "runs as the test"),
        ("python3 -m pytest", ("pytest.py", "", "pass"), "runs as the test"),
        ("make check", ("Makefile", "1", "2"), "runs as the test"),
        ("sh run", ("check.py", "", "pass"), "its own check"),
        ("pytest tests/test_cart.py::test_a", ("tests/test_cart.py", "1\n", "1\n# more\n"), "runs as the test"),
        ("pytest", ("tests/test_cart.py", "1\n", "1\ndef test_b():\n    assert y\n"), None),
        ("pytest", ("tests/test_cart.py", "== 1", "== 2"), "rewrites or switches off"),
        ("pytest", ("tests/test_cart.py", "def", "@pytest.mark.skip\ndef"), "rewrites or switches off"),
        ("pytest", ("conftest.py", "", "pass"), "their settings"),
        ("pytest", ("pyproject.toml", "-q", "--co"), "their settings"),
        ("pytest", ("pyproject.toml", '"a"', '"b"'), None),
        ("npm test", ("package.json", "jest", "true"), "their settings"),
        ("npm test", ("package.json", "a.js", "b.js"), None),
        ("cargo test", ("src/lib.rs", "fn b() {}", ""), "their settings"),
        ("cargo test", ("src/lib.rs", "fn a", "fn c"), None),
    ],
)
def test_a_patch_may_mend_the_code_and_not_the_test(command, edit, why):
    script = ProofScript(command=[command], files=[{"path": "./check.py", "content": ""}])
    objection = patch_objection(patch(PROJECT, edit), script, cited={"cart.py"})
    assert why in objection if why else objection is None


def test_a_check_may_replace_a_test_and_not_the_code():
    def objection(path):
        return check_objection(ProofScript(files=[{"path": path, "content": "new"}]), Code(PROJECT))

    assert objection("tests/test_cart.py") is None
    assert "would replace the code" in objection("./cart.py")


OLDER = "def test_a():\n    assert a == 1\n"
NEWER = "def test_b():\n    assert a == 1\n    assert b == 2\n    assert moved\n"


@pytest.mark.parametrize(
    ("find", "replace", "allowed"),
    [
        ("b == 2", "b == 3", True),
        ("test_b():\n    assert a == 1", "test_b():\n    assert a == 2", True),
        ("test_a():\n    assert a == 1", "test_a():\n    assert a == 2", False),
        ("assert moved", "assert True", False),
        ("    assert b == 2\n", "", False),
        ("assert b == 2", "# assert b == 2", False),
        ("def test_b", "@pytest.mark.skip\ndef test_b", False),
    ],
)
def test_only_what_the_change_wrote_in_a_test_may_be_corrected(find, replace, allowed):
    def changed(path, old, new):
        return FileChange(path=path, status="modified", patch=patch({path: old.encode()}, (path, old, new)).text)

    change = [changed("test_x.py", OLDER, OLDER + NEWER), changed("test_y.py", "assert moved\n", "pass\n")]
    correction = patch({"test_x.py": (OLDER + NEWER).encode()}, ("test_x.py", find, replace))

    assert corrected_tests(correction, change) == ["test_x.py"] * allowed
