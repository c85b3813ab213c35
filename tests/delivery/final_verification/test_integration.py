import pytest

from tests.support.building import VERIFY, approve_plan, codes, commit_on, files_on, go_on, texts, validated_by, verdict
from tests.support.plans import BRIEF, stage
from tests.support.scripted import record_of
from tests.support.terminal import terminal

pytestmark = pytest.mark.slow


def test_stages_are_merged_with_the_users_commits_and_a_moved_base_is_reported(world, team):
    approve_plan(world, team, stage(1), stage(2))
    assert "not settled" in world.okstra(*VERIFY, code=2).stderr
    go_on(world, "--stage", "all")
    commit_on(world, "feature/t", {"mine.txt": "by hand\n"})
    world.commit({"later.txt": "main moved\n"})

    record = record_of(world.json(*VERIFY, "-", stdin=f"{BRIEF}- EB-002 Refunds stay.\n"))

    assert (verdict(record), record["finalVerification"]["commit"]) == ("accepted", world.git("rev-parse", "feature/t"))
    assert files_on(world, "feature/t") == ["cart.py", "mine.txt", "part1.py", "part2.py"]
    risks = zip(("By hand", "moved on by 1 commit", "EB-002 Refunds"), texts(record, "residualRisks"), strict=True)
    assert all(words in text for words, text in risks)
    assert not list(world.okstra_home.glob("worktrees/*/*/t-stage-*"))

    world.git("rebase", "-q", "main", "feature/t")
    rebased = world.git("rev-parse", "feature/t")
    adopted = world.json("integrate-stages", "t")["adopted"]
    assert [words.partition(" ")[2] for words in adopted] == ["By hand"]
    assert world.git("rev-parse", "feature/t") == rebased


def test_a_stage_that_was_taken_off_the_branch_stays_off_or_comes_back_as_the_user_says(world, team):
    approve_plan(world, team, validated_by("true"), validated_by("true", 2))
    go_on(world, "--stage", "all")
    world.okstra("integrate-stages", "t")
    world.git("branch", "-f", "feature/t", "feature/t-s1")
    calls = len(team.calls("analyse"))

    for command in (("next", "t", "--yes"), ("integrate-stages", "t"), (*VERIFY, "--yes")):
        done = world.okstra(*command, code=3)
        assert "okstra answer t" in done.stdout + done.stderr
    assert (files_on(world, "feature/t"), len(team.calls("analyse"))) == (["cart.py", "part1.py"], calls)

    world.okstra("answer", "t", "C-001", "leave")
    assert "not to merge stage 2 again" in " ".join(texts(go_on(world), "residualRisks"))
    commit_on(world, "feature/t", {"mine.txt": "afresh\n"})
    assert (world.json("integrate-stages", "t")["leftOff"], "part2.py" in files_on(world, "feature/t")) == ([2], False)

    world.git("branch", "-f", "feature/t", "main")
    with terminal(world, "integrate-stages", "t") as screen:
        screen.answer("Type a number", "merge\n")
        screen.answer("Type a number", "leave\n")
        screen.ends_with(0)
    assert world.json("integrate-stages", "t")["merged"] == []
    assert files_on(world, "feature/t") == ["cart.py", "part1.py"]

    world.git("branch", "-D", "feature/t")
    assert world.json("integrate-stages", "t")["merged"] == [1, 2]


def test_a_later_stage_does_not_bring_back_one_that_was_taken_off(world, team):
    approve_plan(world, team, stage(1), stage(2, dependsOn=[1]))
    go_on(world)
    world.okstra("integrate-stages", "t")
    world.git("branch", "-f", "feature/t", "main")
    world.okstra("next", "t", code=3)
    world.okstra("answer", "t", "C-001", "leave")

    assert files_on(world, go_on(world)["implementation"]["tag"]) == ["cart.py", "part2.py"]


def test_a_conflict_names_its_files_and_merges_nothing_also_into_a_deleted_branch(world, team):
    approve_plan(world, team, stage(1), stage(2))
    steps = [codes(f"echo 'print({n})' | cat > part{n}.py; echo {n} > cart.py", f"Stage {n}: Part") for n in (1, 2)]
    team.script("coder", implement=[*steps, codes("true")])
    go_on(world, "--stage", "all")
    world.git("branch", "-d", "feature/t")

    assert "in: cart.py" in world.okstra("integrate-stages", "t", code=1).stderr
    assert world.git("rev-parse", "feature/t") == world.git("rev-parse", "main")
