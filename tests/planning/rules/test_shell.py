import pytest

from okstra.planning.rules.shell import filter_at_the_end, programs_of


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("uv run pytest part1.py 2>&1 | grep -q passed", ["uv", "grep"]),
        ("python3 part1.py&&uv run pytest; ! A=1 B='x y' make", ["python3", "uv", "make"]),
        ("""python3 -c "import a; f(a | b)" && grep '| no' --label="a && b c" file""", ["python3", "grep"]),
        (r"find . -exec ls {} \; -print", []),
        (r"find . -name a\;b -print", ["find"]),
        ("./made-by-the-stage && $TOOL && 'quoted'", []),
        ("uv run pytest || pytest", []),
        (". env/bin/activate && tool", []),
        ("PATH=bin:$PATH tool", []),
        ("for each in a b; do tool $each; done", []),
        ("python3 - <<END\nimport a; b\nEND", []),
        ("tool 'unclosed && other", []),
        ("", []),
    ],
)
def test_only_programs_that_are_surely_needed_are_named(command, programs):
    assert programs_of(command) == programs


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("pytest 2>&1 | tail -5", "tail"),
        ("make && pytest|tee log", "tee"),
        ("pytest | tee log && grep -q passed log", None),
        ("make && cat out.txt", None),
        ("bash -o pipefail -c 'pytest | tail'", None),
        ("pytest | grep -q passed", None),
        ("", None),
    ],
)
def test_a_filter_that_hides_the_exit_code_is_named(command, name):
    assert filter_at_the_end(command) == name
