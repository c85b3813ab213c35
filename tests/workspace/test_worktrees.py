import shutil
import subprocess
import sys

import pytest

from okstra.model.errors import Paused, Refused
from okstra.workspace.worktrees.registry import reservations, worktrees_folder

pytestmark = pytest.mark.slow


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.relative_to(folder).parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def copies():
    return sorted(path.name for path in worktrees_folder().glob("shop/bugs/*"))


def test_a_worktree_holds_the_snapshot_and_the_users_repository_gains_nothing(shop, world):
    world.commit({"cart.py": "old\n", "gone.py": "x\n"})
    world.git("remote", "add", "origin", str(world.folder / "remote"))
    world.write({"cart.py": "new\n", "added.py": "y\n"})
    (world.root / "gone.py").unlink()
    before = shop.everything()
    with shop.worktree() as worktree:
        assert worktree.path == world.okstra_home / "worktrees/shop/bugs/cart"
        assert content(worktree.path) == {"cart.py": "new\n", "added.py": "y\n"}
        assert world.git("rev-parse", "HEAD", cwd=worktree.path) == worktree.commit
        assert world.git("log", "--format=%s", cwd=worktree.path) == "Uncommitted work\nChange"
        assert world.git("status", "--porcelain", cwd=worktree.path) == ""
        assert world.git("remote", cwd=worktree.path) == ""
        assert worktree.changes() == worktree.notes == []
    assert shop.everything() == before


def test_the_guard_sees_every_kind_of_change_and_restore_undoes_it(shop, world):
    files = {"a.py": "a\n", "b.py": "b\n", "lib/c.py": "c\n", "d.py": "d\n", ".gitignore": "*.log\n"}
    world.commit(files)
    with shop.worktree() as worktree:
        (worktree.path / "a.py").write_text("A\n")
        (worktree.path / "b.py").unlink()
        (worktree.path / "d.py").chmod(0o755)
        (worktree.path / "ignored.log").write_text("")
        world.git("commit", "-qam", "Hide it", cwd=worktree.path)
        shutil.rmtree(worktree.path / "lib")
        (worktree.path / "lib").symlink_to(world.root / "lib")
        assert {"a.py", "b.py", "d.py", "ignored.log", "lib", ".git"} <= set(worktree.changes())
        worktree.restore()
        assert worktree.changes() == []
        assert content(worktree.path) == content(world.root) == files


def test_the_guard_outlives_the_removal_of_the_whole_copy(shop, world):
    world.commit({"a.py": "a\n"})
    with shop.worktree() as worktree:
        shutil.rmtree(worktree.path)
        assert worktree.changes() == [".git", "a.py"]
        worktree.restore()
        assert content(worktree.path) == {"a.py": "a\n"}


def test_files_are_checked_out_as_they_were_committed_whatever_the_attributes(shop, world):
    world.commit({"a.txt": "$Id$\r\n"})
    world.write({".gitattributes": "* text eol=lf ident\n"})
    world.git("add", ".gitattributes")
    world.git("commit", "-qm", "Attributes")
    with shop.worktree(snapshot=shop.snapshot(uncommitted=False)) as worktree:
        assert (worktree.path / "a.txt").read_bytes() == b"$Id$\r\n"
        assert worktree.changes() == []


def test_an_idle_copy_is_moved_to_the_next_task_and_reset(shop, world):
    world.commit({"same.py": "s\n", "a.py": "1\n"})
    with shop.worktree("first") as first:
        inode = (first.path / "same.py").stat().st_ino
        (first.path / "a.py").write_text("9\n")
        (first.path / "litter").write_text("")
        kept_open = (first.path / "same.py").open()  # so that its inode cannot be given to a new file
    world.commit({"b.py": "2\n"})
    with kept_open, shop.worktree("second") as second:
        assert (second.path / "same.py").stat().st_ino == inode
        assert content(second.path) == content(world.root)
    assert copies() == ["second"]


def test_copies_in_use_are_left_alone_and_few_stay_afterwards(shop, world):
    world.commit({"a.py": "1\n"})
    with shop.worktree("a") as a, shop.worktree("a") as again, shop.worktree("b"), shop.worktree("c"):
        assert a.path != again.path
        assert len(copies()) == 4
    assert len(copies()) == len(reservations()) == 2


def test_the_copy_of_a_paused_run_stays_where_a_hand_off_expects_it(shop, world):
    world.commit({"a.py": "1\n"})
    with pytest.raises(Paused), shop.worktree("waiting"):
        raise Paused("A hand-off.")
    with shop.worktree("other"):
        assert copies() == ["other", "waiting"]


def test_a_folder_that_okstra_did_not_make_is_never_overwritten(shop, world):
    world.commit({"a.py": "1\n"})
    mine = worktrees_folder() / "shop/bugs/cart/notes.txt"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(Refused, match="okstra did not make it"), shop.worktree():
        pass
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("damage", ["stale lock", "torn index", "folder deleted", "own files deleted"])
def test_a_damaged_copy_does_not_block_the_next_run(shop, world, damage):
    world.commit({"a.py": "1\n"})
    with shop.worktree() as worktree:
        own = reservations()[0].own_folder
    {
        "stale lock": lambda: (own / "git/index.lock").touch(),
        "torn index": lambda: (own / "git/index").write_text("torn"),
        "folder deleted": lambda: shutil.rmtree(worktree.path),
        "own files deleted": lambda: shutil.rmtree(own),
    }[damage]()
    for name in ("cart", "other"):
        with shop.worktree(name) as worktree:
            assert content(worktree.path) == {"a.py": "1\n"}
            assert worktree.changes() == []


def test_a_moved_project_still_has_its_uncommitted_snapshot(shop, world):
    world.commit({"a.py": "1\n"})
    world.write({"a.py": "2\n"})
    snapshot = shop.snapshot()
    with shop.worktree(snapshot=snapshot):
        shop.root = world.root.rename(world.folder / "moved: 새 place")
    with shop.worktree(snapshot=snapshot) as worktree:
        assert content(worktree.path) == {"a.py": "2\n"}
        assert world.git("show", "HEAD~:a.py", cwd=worktree.path) == "1"


def test_synced_folders_and_set_up_results_reach_a_private_copy_and_are_no_change(shop, world):
    world.commit({".gitignore": "deps/\n", "lock": "1\n", "deps.txt": "x\n"})
    world.write({"deps/lib.js": "lib\n"})
    with shop.worktree(sync=["./deps/", "absent"]) as worktree:
        assert worktree.notes == ["absent was not copied in (worktree-sync): the project has no such path."]
        shop.run("mkdir built && echo b > built/out && echo 2 > lock", worktree.path)
        worktree.adopt_extras()
        assert worktree.changes() == []
        with worktree.private_copy() as copy:
            assert content(copy.path) == content(worktree.path)
            assert {"deps/lib.js", "built/out"} < set(content(copy.path))
            (copy.path / "deps/lib.js").write_text("changed")
            (copy.path / "deps.txt").write_text("changed")
            assert (copy.changes(), worktree.changes()) == (["deps.txt"], [])
        assert not copy.path.exists()
        (worktree.path / "deps.txt").unlink()
        worktree.restore()
        assert (worktree.path / "lock").read_text() == "2\n"
    assert (world.root / "deps/lib.js").read_text() == "lib\n"


def test_syncing_a_tracked_folder_does_not_replace_the_snapshots_files(shop, world):
    world.commit({"conf/app.toml": "committed\n", ".gitignore": "local.toml\n"})
    world.write({"conf/app.toml": "edited\n", "conf/local.toml": "local\n"})
    with shop.worktree(snapshot=shop.snapshot(uncommitted=False), sync=["conf"]) as worktree:
        assert content(worktree.path / "conf") == {"app.toml": "committed\n", "local.toml": "local\n"}
        (worktree.path / "conf/app.toml").write_text("by a worker\n")
        assert worktree.changes() == ["conf/app.toml"]


def test_a_generated_version_module_comes_unasked_and_no_other_ignored_file(shop, world):
    world.commit({".gitignore": "_version.py\nlocal.py\nbuild/\n", "src/shop/__init__.py": ""})
    world.write(dict.fromkeys(["src/shop/_version.py", "src/shop/local.py", "build/shop/_version.py"], "1\n"))
    world.write({"src/shop/version.py": "not ignored, and so not part of the commit\n"})
    with shop.worktree(snapshot=shop.snapshot(uncommitted=False)) as worktree:
        assert set(content(worktree.path)) == {".gitignore", "src/shop/__init__.py", "src/shop/_version.py"}
        assert (worktree.changes(), worktree.notes) == ([], [])


@pytest.mark.parametrize("name", ["../home", "/etc", ".", ".git", ".okstra/tasks"])
def test_only_parts_of_the_project_can_be_synced(shop, world, name):
    world.commit({"a.py": "1\n"})
    with pytest.raises(Refused, match="not part of the project"), shop.worktree(sync=[name]):
        pass


def test_a_link_that_leaves_the_project_is_not_synced(shop, world):
    world.commit({".gitignore": "deps\n"})
    (world.root / "deps").symlink_to(world.home)
    with shop.worktree(sync=["deps"]) as worktree:
        assert not (worktree.path / "deps").exists()
        assert "leaves the project" in worktree.notes[0]


RUN = """
import sys
from pathlib import Path
from okstra.store.layout import Project
from okstra.workspace.git.snapshots import take_snapshot
from okstra.workspace.worktrees import read_only_worktree
project = Project(Path.cwd(), "shop")
for turn in range(int(sys.argv[2])):
    snapshot = take_snapshot(project, base_ref=None, uncommitted=True)
    print(flush=True)
    with read_only_worktree(project.task("bugs", f"{sys.argv[1]}-{turn % 3}"), snapshot) as worktree:
        with worktree.private_copy() as copy:
            assert (worktree.path / "a.py").read_text() == (copy.path / "a.py").read_text() == "2"
            assert worktree.changes() == copy.changes() == []
"""


def start_runs(name, turns):
    return subprocess.Popen([sys.executable, "-c", RUN, name, str(turns)], stdout=subprocess.PIPE)


def test_eight_runs_at_once_do_not_collide(shop, world):
    world.commit({"a.py": "1"})
    world.write({"a.py": "2"})
    runs = [start_runs(f"task{n % 6}", 3) for n in range(8)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 8
    assert len(copies()) <= 2


def test_a_kill_at_any_moment_leaves_nothing_that_blocks_the_next_run(shop, world):
    world.commit({f"{n}.py": str(n) for n in range(50)})
    world.write({"a.py": "2"})
    for moment in range(12):
        with start_runs("task", 1000) as run:
            run.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(moment * 0.023)
            run.kill()
    with start_runs("task", 3) as run:
        assert run.wait() == 0
    assert len(copies()) == len(reservations()) <= 2


LEFT_BEHIND = {
    "nothing": lambda top: None,
    "an edit": lambda top: (top / "a.py").write_text("b\n"),
    "a removal": lambda top: (top / "a.py").unlink(),
    "a new file": lambda top: (top / "ignored.log").write_text(""),
    "an empty folder": lambda top: (top / "empty").mkdir(),
}


@pytest.mark.parametrize("left", LEFT_BEHIND)
def test_a_copy_of_the_same_commit_is_used_again_without_what_was_left_in_it(shop, world, left):
    files = {"a.py": "a\n", ".gitignore": "*.log\n"}
    world.commit(files)
    with shop.worktree("first") as first:
        LEFT_BEHIND[left](first.path)
    with shop.worktree("second") as second:
        assert content(second.path) == files
        assert second.changes() == []
