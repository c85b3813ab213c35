import pytest

from tests.support.building import VERIFY, approve_plan, codes, commit_on, files_on, go_on, texts, verdict
from tests.support.plans import BRIEF, stage
from tests.support.scripted import record_of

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


def test_a_conflict_names_its_files_and_merges_nothing_also_into_a_deleted_branch(world, team):
    approve_plan(world, team, stage(1), stage(2))
    steps = [codes(f"echo 'print({n})' | cat > part{n}.py; echo {n} > cart.py", f"Stage {n}: Part") for n in (1, 2)]
    team.script("coder", implement=[*steps, codes("true")])
    go_on(world, "--stage", "all")
    world.git("branch", "-d", "feature/t")

    assert "in: cart.py" in world.okstra("integrate-stages", "t", code=1).stderr
    assert world.git("rev-parse", "feature/t") == world.git("rev-parse", "main")
