"""The benchmark behind `make test-live`, on a small history and with scripted agents."""

import json
import subprocess
import sys

import pytest
import tomlkit

from benchmarks.regressions.cases import Case, build_repository, cached_clone
from benchmarks.regressions.scoring import CheckRuns
from tests.support.scripted import CRASH, REFUTE, Agents, finding, finds, votes
from tests.support.world import CHECKOUT

GOOD = "def half(n):\n    return n / 2\n"
BAD = "def half(n):\n    return n // 2\n"
THE_LINE = {"path": "maths.py", "line": 2, "quote": "return n // 2"}
PATCH = [{"path": "maths.py", "find": "n // 2", "replace": "n / 2"}]


def checked(title, claim, severity="high", **more):
    proof = {"files": [], "command": ["python3", "-c", f"import maths; assert {claim}"]}
    return finding(title, severity, [THE_LINE], proof=proof, **more)


THE_DEFECT = checked("Halves are rounded", "maths.half(1) == 0.5", fix=PATCH)
NEVER_FIXED = checked("Text is not halved", "maths.half('ab') == 'a'", "low")


@pytest.fixture
def cases(world):
    """A change with a defect, which is fixed two commits later, and a clean one."""
    world.commit({"maths.py": GOOD})
    culprit = world.commit({"maths.py": BAD})
    clean = world.commit({"maths.py": f"{BAD}\n\nZERO = 0\n"})
    fix = world.commit({"maths.py": f"{GOOD}\n\nZERO = 0\n"})
    world.git("tag", "v2")
    return Case(repository=str(world.root), commit=culprit, fixed_by=fix), Case(
        repository=str(world.root), commit=clean
    )


@pytest.fixture
def benchmark(world, cases):
    world.provide("bwrap")
    listed = world.folder / "cases.toml"
    listed.write_text(tomlkit.dumps({"case": [case.model_dump(by_alias=False, exclude_none=True) for case in cases]}))

    def command(verb, *args, code=0, stdin=""):
        places = [
            "--cases",
            listed,
            "--out",
            world.folder / "out",
            *["--cache", world.folder / "cache"] * (verb == "run"),
        ]
        argv = [sys.executable, "-m", "benchmarks.regressions", verb, *places, *args]
        done = subprocess.run(argv, cwd=CHECKOUT, env=world.env, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return command


def rows(printed):
    cells = ([cell.strip() for cell in line.strip("|").split("|")] for line in printed.splitlines() if line[:1] == "|")
    return {label: rest for label, *rest in cells}


@pytest.mark.parametrize(
    ("change", "before_fix", "after_fix", "match"),
    [
        (1, 1, 0, "found"),
        (0, 1, 0, "other"),
        (1, 0, 0, "other"),
        (1, 1, 1, "could not be scored"),
        (1, 1, None, "could not be scored"),
        (1, None, 0, "could not be scored"),
        (None, 1, 0, "could not be scored"),
    ],
)
def test_only_a_check_that_the_real_fix_turns_has_found_the_defect(change, before_fix, after_fix, match):
    assert CheckRuns(source="alpha:1", change=change, before_fix=before_fix, after_fix=after_fix).match == match


def test_the_repository_holds_nothing_later_than_the_change(inside, cases):
    case, built = cases[0], inside.folder / "built"

    build_repository(case, cached_clone(case, inside.folder / "cache"), built)

    objects = inside.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)", cwd=built).split()
    assert set(objects) == set(inside.git("rev-list", "--objects", "--no-object-names", case.commit).split())
    assert inside.git("for-each-ref", "--format=%(refname)", cwd=built) == "refs/heads/main"
    assert not any(b"cache" in file.read_bytes() for file in (built / ".git").iterdir() if file.is_file())
    assert (built / "maths.py").read_text() == BAD


@pytest.mark.slow
def test_rosters_are_scored_side_by_side_and_paid_for_once(world, cases, benchmark):
    agents, (defective, clean) = Agents(world), cases
    agents.add("alpha", analyse=finds(THE_DEFECT, NEVER_FIXED))
    agents.add("beta", analyse=finds(NEVER_FIXED))

    assert "This pays for 2 reviews" in benchmark("run", stdin="n\n", code=1)
    assert not agents.calls()
    benchmark("run", "--yes", "--roster", "two")
    sent = [len(call.prompt.encode()) for call in agents.calls()]
    alone = ("run", "--yes", "--roster", "one", "--case", defective.name, "--", "--workers", "beta")
    benchmark(*alone)
    (world.folder / f"out/one/{defective.name}.json").unlink()
    benchmark(*alone)
    assert "This pays for 0 reviews" in benchmark("run", "--roster", "two")
    assert "begun with the flags --workers beta" in benchmark("run", "--roster", "one", code=2)

    table = rows(benchmark("table"))
    assert len(agents.calls()) == len(sent) + 1
    assert table[defective.name][0].startswith("could not be scored; besides, 1 low; 1 call")
    assert table[defective.name][1].startswith("found, proved, patch verified; besides, 1 low")
    assert table[clean.name][0] == "not run"
    assert table["Found"] == table["Found and proved"] == table["Found, with a verified patch"] == ["0", "1"]
    assert table["Could not be scored"] == ["1", "0"]
    assert table["Findings on them"] == ["none", "1 high, 1 low"]
    assert table["Calls"] == ["1", str(len(sent))]
    assert table["Prompt bytes"][1] == f"{sum(sent):,}"


@pytest.mark.slow
def test_a_failed_review_is_no_miss_and_goes_on_where_it_stopped(world, cases, benchmark):
    agents, only = Agents(world), ("--yes", "--case", cases[0].name)
    agents.add("alpha", analyse=finds())
    agents.add("beta", analyse=CRASH)

    table = rows(benchmark("run", *only, code=1))
    assert (table["Reviews that failed"], table["Missed"]) == (["1"], ["0"])

    agents.script("beta", analyse=finds())
    table = rows(benchmark("run", *only))
    assert (table["Reviews that failed"], table["Missed"]) == (["0"], ["1"])
    assert len(agents.calls(worker="alpha")) == 1
    assert table["Calls"] == [str(len(agents.calls()))]


@pytest.mark.slow
def test_a_true_finding_that_the_vote_threw_out_is_not_found(world, cases, benchmark):
    agents = Agents(world)
    # It needs what a later commit adds, so it fails on the base too and nothing protects it from the vote.
    agents.add("alpha", analyse=finds(checked("Halves are rounded", "maths.half(1) + maths.ZERO == 0.5")))
    agents.add("beta", analyse=finds(), vote=votes(REFUTE | {"evidence": [THE_LINE]}))

    table = rows(benchmark("run", "--yes", "--case", cases[0].name))

    assert (table["Found"], table["Raised, but refuted in the vote"]) == (["0"], ["1"])
    kept = json.loads((world.folder / f"out/default/{cases[0].name}.json").read_text())
    assert kept["findings"][0]["checks"][0] | {"source": ""} == {
        "source": "",
        "change": 1,
        "beforeFix": 1,
        "afterFix": 0,
    }
