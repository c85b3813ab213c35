"""What `okstra clean` frees besides worktrees: snapshots, and what a kill left in TMPDIR."""

import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from okstra.store.project import project_at
from okstra.workspace.git.pruning import leased
from okstra.workspace.git.snapshots import SnapshotFiles, take_snapshot
from tests.support.scripted import ANALYSE, CART

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def repository(world, pair, quickly):
    world.commit({"cart.py": CART})


def stored(world):
    return b"".join(zlib.decompress(file.read_bytes()) for file in world.root.glob(".okstra/objects/??/*"))


def run_with(world, note, *flags, code=0):
    world.write({"note.txt": note})
    result = world.json(*ANALYSE, "--task-id", note, *flags, code=code)
    (world.root / "note.txt").unlink()
    return result


def test_a_finished_runs_snapshot_is_freed_and_a_paused_one_still_resumes(world):
    world.write({"shared.txt": "in-both"})
    run_with(world, "finished", "--quick")
    assert run_with(world, "paused", "--max-calls", 2, code=None)["outcome"] == "waiting"
    report, listed = world.okstra("report", "finished", "--format", "md").stdout, world.okstra("clean").stdout
    assert "kB of snapshots in" in listed
    assert "paused has a run that is not finished" in listed
    assert b"finished" in stored(world)

    assert "Freed" in world.okstra("clean", "--yes").stdout
    assert [word in stored(world) for word in (b"finished", b"paused", b"in-both")] == [False, True, True]
    assert world.okstra("report", "finished", "--format", "md").stdout == report
    (audited,) = world.json("run-audit", "finished", code=5)["runs"]
    assert (audited["result"], "okstra clean" in audited["reason"]) == ("unchecked", True)

    assert world.json("resume", "paused", "--max-calls", 20)["outcome"] == "completed"
    world.okstra("run-audit", "paused")
    assert world.json("clean", "--all", "--yes", cwd=world.bin)["snapshots"][0]["removed"]
    assert [file.name for file in (world.root / ".okstra/objects").iterdir()] == [".gitignore"]
    run_with(world, "again", "--quick")


def test_a_snapshot_stays_whole_while_its_run_is_starting(world):
    run_with(world, "finished", "--quick")
    world.write({"inner/deep/a.py": "nested", "new.py": "new"})
    world.git("init", "-q", cwd=world.root / "inner")
    project = project_at(world.root)
    with leased(project, lambda: take_snapshot(project, base_ref=None, uncommitted=True)) as snapshot:
        world.okstra("clean", "--yes")
        with SnapshotFiles(project, snapshot.commit) as files:
            assert [files.text(path) for path in ("inner/deep/a.py", "new.py")] == ["nested", "new"]
        assert b"finished" not in stored(world)
    world.okstra("clean", "--yes")
    assert stored(world) == b""


def test_nothing_is_freed_while_a_task_cannot_be_read(world):
    run_with(world, "finished", "--quick")
    next(world.root.glob(".okstra/tasks/*/finished/task-manifest.json")).write_text("{")
    assert "cannot be checked" in world.okstra("clean", "--yes").stdout
    assert b"finished" in stored(world)


def test_a_link_that_came_with_the_repository_leads_to_no_deletion(world):
    run_with(world, "finished", "--quick")
    world.write({world.home / "papers/mine.txt": "mine"})
    (world.root / ".okstra/.locks/snapshots").rmdir()
    (world.root / ".okstra/.locks/snapshots").symlink_to(world.home / "papers")
    world.git("add", "-f", ".okstra/.locks/snapshots")
    assert "cannot be checked" in world.okstra("clean", "--yes").stdout
    assert (world.home / "papers/mine.txt").exists()


def test_a_temporary_folder_is_removed_once_its_process_is_killed(world, monkeypatch):
    temporary = Path(world.env["TMPDIR"])
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    (temporary / "okstra-demo-kept").mkdir()
    (temporary / "okstra-tmp-link").symlink_to(world.root)
    holds = "from okstra.workspace.folders import *\nwith scratch_folder() as f: print(f, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holds], env=world.env, text=True, **pipes) as process:
        folder = process.stdout.readline().strip()
        assert world.json("clean", "--yes")["scratch"] == []
        process.kill()
        process.wait()
    assert world.json("clean", "--yes")["scratch"] == [{"path": folder, "removed": True}]
    assert sorted(each.name for each in temporary.iterdir()) == ["okstra-demo-kept", "okstra-tmp-link"]
