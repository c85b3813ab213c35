"""The commands `worktree-status`, `worktree-lookup`, `worktree-sync` and `clean`."""

import json
from pathlib import Path

import pytest

from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.workspace.stages import open_task_branch, stage_worktree
from okstra.workspace.worktrees.registry import reservations
from tests.support.scripted import FAILURE, finding, finds, record_of

pytestmark = pytest.mark.slow


@pytest.fixture
def task(inside, pair):
    """A task that has run once, and has a branch."""
    inside.write({"deps/lib.js": "1", ".git/info/exclude": "deps\n"})
    inside.configure('worktree-sync = ["deps"]')
    inside.okstra("run", FAILURE, "--quick", "--task-group", "bugs", "--task-id", "cart")
    task = find_task(project_at(inside.root), "cart")
    open_task_branch(task, "fix", inside.git("rev-parse", "HEAD"))
    return task


def stage_with(task, number, name, commit):
    with stage_worktree(task, number, sync=["deps"]) as stage:
        (stage.path / name).write_text("work")
        if commit:
            stage.commit_all("Work")
        return stage.path


def test_lookup_status_and_sync_follow_a_tasks_worktrees(task, world):
    stage = stage_with(task, 1, "new.py", commit=True)
    found = json.loads(world.okstra("worktree-lookup", "shop", "Bugs", "cart", cwd=world.bin).stdout)
    assert (found["branch"], found["baseCommit"]) == ("fix/cart", world.git("rev-parse", "HEAD"))
    assert [(each["kind"], each["branch"]) for each in found["worktrees"]] == [
        ("read-only", None),
        ("stage", "fix/cart-s1"),
    ]
    assert "no worktree" in world.okstra("worktree-lookup", "shop", "bugs", "other", code=2).stderr

    world.write({"deps/lib.js": "2", "deps/more.js": ""})
    assert world.okstra("worktree-sync", "cart").stdout == "Stage 1: copied deps.\n"
    assert (stage / "deps/lib.js").read_text() == "2"
    assert "no worktree" in world.okstra("worktree-sync", "--stage", 2, code=2).stderr

    for folder in (Path(found["worktreePath"]), stage, world.root):
        assert world.okstra("worktree-status", "--check-clean", cwd=folder).stdout == f"{folder} is clean.\n"
        (folder / "cart.py").write_text("changed")
        assert world.json("worktree-status", "--path", folder, "--check-clean", code=1)["changes"] == ["cart.py"]
    assert "  cart.py\n" in world.okstra("worktree-status").stdout
    assert "not in a git checkout" in world.okstra("worktree-status", "--path", world.bin, code=2).stderr


def test_clean_lists_first_and_keeps_whatever_holds_work_or_is_in_use(task, world):
    merged, unmerged = (stage_with(task, number, f"{number}.py", commit=True) for number in (1, 2))
    uncommitted = stage_with(task, 3, "draft.py", commit=False)
    world.git("branch", "-f", "fix/cart", "fix/cart-s1")
    copy = merged.with_name("cart")
    with stage_worktree(task, 4) as busy:
        listed = world.okstra("clean").stdout
        assert listed.splitlines() == [
            f"remove  {copy}",
            f"remove  {merged}",
            *(f"keep    {unmerged}", "        fix/cart-s2 is not merged"),
            *(f"keep    {uncommitted}", "        it has uncommitted work: draft.py"),
            *(f"keep    {busy.path}", "        a run is using it"),
            "Nothing was removed. To go ahead, add --yes.",
        ]
        assert len(list(copy.parent.iterdir())) == 5
        rows = world.json("clean", "--yes")["worktrees"]
    assert [row["removed"] for row in rows] == [True, True, False, False, False]
    assert set(copy.parent.iterdir()) == {each.path for each in reservations()} == {unmerged, uncommitted, busy.path}
    assert world.git("show", "fix/cart-s1:1.py") == "work"


def test_clean_keeps_a_stage_whose_project_it_cannot_find_until_it_is_run_there(task, world):
    with stage_worktree(task, 1) as stage:
        moved = world.root.rename(world.folder / "moved")
    assert world.okstra("clean", cwd=world.bin).stdout == "There is nothing to remove.\n"
    assert "cannot be checked" in world.okstra("clean", "--all", "--yes", cwd=world.bin).stdout
    assert [each.path for each in reservations()] == [stage.path]
    assert world.okstra("clean", "--yes", cwd=moved).stdout.endswith("Removed 1 worktree.\n")
    assert len(world.git("worktree", "list", cwd=moved).splitlines()) == 1


def test_a_run_reproduces_and_proves_in_a_c_locale_in_an_oddly_named_folder(world, pair):
    world.provide("bwrap")
    world.root = world.root.rename(world.folder / "내 가게 (old)")
    world.write({"새 파일.py": "raise ValueError('무게')"})
    proof = {
        "files": [{"path": "검사.py", "content": "import cart; cart.total([None])"}],
        "command": ["python3", "검사.py"],
    }
    pair.script("alpha", analyse=finds(finding("Weight is None", proof=proof)))
    result = world.json("run", FAILURE, "--prove", "--repro", "python3 '새 파일.py'", env={"LC_ALL": "C"})
    assert 'File "새 파일.py", line 1' in pair.calls("analyse")[0].prompt
    [proved] = [each["proof"] for each in record_of(result)["crossVerification"]["findings"]]
    assert (proved["status"], 'File "cart.py", line 2' in proved["output"]) == ("inconclusive", True)
