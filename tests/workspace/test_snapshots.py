import os
import shutil
import subprocess

import pytest

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.workspace.git import tracked_under, uncommitted
from okstra.workspace.git.snapshots import SnapshotFiles, preview_snapshot


def test_with_nothing_changed_the_snapshot_is_the_base_commit(shop, world):
    head = world.commit({"a.py": "1\n"})
    os.utime(world.root / "a.py", (1, 1))
    before = shop.everything()
    snapshot = shop.snapshot()
    assert (snapshot.commit, snapshot.base_commit, snapshot.branch, snapshot.uncommitted) == (head, head, "main", [])
    assert shop.everything() == before
    assert not (world.root / ".okstra").exists()


@pytest.mark.parametrize("setting", ["core.splitIndex", "core.untrackedCache", "feature.manyFiles"])
def test_every_kind_of_uncommitted_work_is_seen_and_the_checkout_is_left_as_it_was(shop, world, setting):
    world.commit({"edit": "0", "staged": "0", "gone": "0", "old name": "0", "was/dir": "0", "file": "0"})
    world.git("config", setting, "true")
    world.write({"staged": "1", "added": "1", "intended": "1", ".gitignore": "*.log"})
    world.git("add", "staged", "added")
    world.git("add", "-N", "intended")
    world.git("mv", "old name", "새 이름")
    shutil.rmtree(world.root / "was")
    for name in ("gone", "file"):
        (world.root / name).unlink()
    world.write({"edit": "1", "was": "1", "file/in": "1", ":odd\n*": "1", "x.log": "", ".okstra/tasks/run.json": ""})
    before = shop.everything()
    snapshot = shop.snapshot()
    ones = ["edit", "staged", "added", "intended", "was", "file/in", ":odd\n*"]
    assert shop.files(snapshot) == dict.fromkeys(ones, "1") | {"새 이름": "0", ".gitignore": "*.log"}
    assert set(snapshot.uncommitted) == {*ones, "새 이름", ".gitignore", "gone", "old name", "was/dir", "file"}
    assert shop.everything() == before


def test_the_same_content_gets_the_same_commit_however_it_was_staged(shop, world, monkeypatch):
    head = world.commit({"a.py": "1"})
    world.write({"a.py": "2"})
    first = shop.snapshot()
    world.write({".okstra/tasks/run.json": ""})
    world.git("add", "-A")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Someone")
    monkeypatch.setenv("TZ", "Asia/Seoul")
    assert shop.snapshot() == first
    world.write({"a.py": "1"})
    assert (shop.snapshot().commit, shop.snapshot().uncommitted) == (head, [])


def test_staged_work_stays_readable_after_the_user_has_dropped_it(shop, world):
    world.commit({"a.py": "1"})
    world.write({"a.py": "2"})
    world.git("add", "-A")
    snapshot = shop.snapshot()
    world.git("reset", "-q", "--hard")
    world.git("gc", "-q", "--prune=now")
    assert shop.files(snapshot) == {"a.py": "2"}


def test_objects_that_came_with_the_repository_are_not_believed(shop, world):
    world.commit({"a.py": "1"})
    world.write({"a.py": "2"})
    snapshot = shop.snapshot()
    world.git("add", "-f", ".okstra/objects")
    with pytest.raises(Refused, match="not on this machine"):
        shop.files(snapshot)
    with pytest.raises(Refused, match="came with the repository"):
        shop.snapshot()


def test_work_that_is_left_out_is_counted(shop, world, monkeypatch):
    head = world.commit({"a.py": "1"})
    world.write({"a.py": "2", "dump.sql": "x" * 11})
    committed = shop.snapshot(uncommitted=False)
    assert (committed.commit, committed.uncommitted, committed.unseen) == (head, [], 2)
    monkeypatch.setattr(uncommitted, "LARGEST_NEW_FILE", 10)
    assert (shop.snapshot().uncommitted, shop.snapshot().unseen) == (["a.py"], 1)


@pytest.mark.parametrize("home", ["shop/cache", "."])
def test_okstras_home_may_lie_in_the_checkout_or_around_it(shop, world, monkeypatch, home):
    monkeypatch.setenv("OKSTRA_HOME", str(world.folder / home))
    world.commit({"a.py": "1"})
    world.write({"b.py": "2"})
    with shop.worktree():
        assert shop.snapshot().uncommitted == ["b.py"]


def test_a_preview_has_the_same_counts_and_writes_nothing(shop, world):
    head = world.commit({"a.py": "1"})
    world.write({"b.py": "2"})
    before = set(world.folder.rglob("*"))
    preview = preview_snapshot(shop.project, base_ref=None, uncommitted=True)
    assert set(world.folder.rglob("*")) == before
    assert preview == replace(shop.snapshot(), commit=head)


def test_a_base_ref_pins_another_commit(shop, world):
    old = world.commit({"a.py": "1"})
    world.git("tag", "-am", "One", "v1")
    world.commit({"a.py": "2"})
    assert (shop.snapshot("v1").commit, shop.snapshot("v1").branch) == (old, None)
    world.write({"a.py": "3"})
    with pytest.raises(Refused, match="lies on HEAD"):
        shop.snapshot("v1")


@pytest.mark.parametrize("ref", ["nope", "--all", "HEAD:a.py", "HEAD~9"])
def test_an_unknown_ref_is_refused(shop, world, ref):
    world.commit({"a.py": "1"})
    with pytest.raises(Refused, match=r"knows no commit.*git fetch"):
        shop.snapshot(ref)


def test_a_repository_with_no_commit_and_a_machine_with_no_git_are_refused(shop, world):
    world.git("init", "-q")
    with pytest.raises(Refused, match=r"no commit yet.*git commit"):
        shop.snapshot()
    (world.bin / "git").unlink()
    with pytest.raises(Refused, match="Install git"):
        shop.snapshot()


def test_a_broken_repository_is_not_mistaken_for_a_plain_folder(shop, world):
    world.write({".git": "gitdir: /nowhere"})
    with pytest.raises(Refused, match="cannot use"):
        shop.snapshot()


def test_a_folder_without_git_is_copied(shop, world):
    world.write({"a.py": "1", "node_modules/x.js": "", ".env": "KEY=1", "api/b.py": "2", ".okstra/project.json": ""})
    world.git("init", "-q", cwd=world.root / "api")
    snapshot = shop.snapshot(uncommitted=False)
    assert shop.snapshot() == snapshot
    assert (snapshot.base_commit, shop.files(snapshot)) == (None, {"a.py": "1", "api/b.py": "2"})
    with shop.worktree(snapshot=snapshot) as worktree:
        assert (worktree.path / "api/b.py").read_text() == "2"
    assert not (world.root / ".git").exists()
    with pytest.raises(Refused, match="not a git repository"):
        shop.snapshot("main")


def test_an_empty_folder_has_an_empty_snapshot(shop):
    with shop.worktree() as worktree:
        assert (shop.files(), worktree.changes()) == ({}, [])


def test_a_project_that_the_repository_around_it_ignores_is_a_plain_folder(shop, world):
    world.commit({".gitignore": "*\n!.gitignore\n"})
    world.write({"side/a.py": "1"})
    shop.root = world.root / "side"
    assert shop.files() == {"a.py": "1"}


def test_paths_are_relative_to_a_project_root_below_the_top_level(shop, world):
    world.commit({"services/api/a.py": "1", "shared.py": "s"})
    shop.root = world.root / "services/api"
    world.write({"services/api/b.py": "2"})
    assert (shop.snapshot().uncommitted, shop.files()) == (["b.py"], {"a.py": "1", "b.py": "2"})
    assert (tracked_under(shop.root, "a.py"), tracked_under(shop.root, "*")) == (["a.py"], [])
    with shop.worktree() as worktree:
        assert shop.run("cat a.py ../../shared.py; touch new", worktree.path).output == "1s"
        assert worktree.changes() == ["new"]
    world.write({"fresh/a.py": "1"})
    shop.root = world.root / "fresh"
    with pytest.raises(Refused, match="pass --uncommitted"):
        shop.snapshot(uncommitted=False)


def test_links_are_followed_within_the_commit_and_never_out_of_it(shop, world):
    (world.home / "secret").write_text("secret")
    world.write({"lib/a.py": "1"})
    links = {"in": "lib/a.py", "dir": "lib", "out": "../home/secret", "home": str(world.home), "loop": "loop"}
    for name, target in links.items():
        (world.root / name).symlink_to(target)
    world.commit({})
    with SnapshotFiles(shop.project, shop.snapshot().commit) as files:
        assert [files.text(path) for path in ("in", "dir/a.py")] == ["1", "1"]
        assert {files.text(path) for path in ("out", "home/secret", "loop", "lib", "", "../home/secret")} == {None}


def test_a_tracked_folder_that_became_a_link_is_not_read_through(shop, world):
    world.commit({"lib/secret": "public"})
    (world.home / "secret").write_text("secret")
    shutil.rmtree(world.root / "lib")
    (world.root / "lib").symlink_to(world.home)
    assert shop.files() == {"lib": None}


def test_a_name_that_is_not_utf_8_can_be_recorded(shop, world):
    world.commit({"a.py": "1"})
    world.write({os.fsdecode(b"caf\xe9.txt"): "caf\xe9 au lait".encode()})
    assert "caf\ufffd.txt" in shop.snapshot().model_dump_json()
    assert shop.files()["caf\ufffd.txt"] == "café au lait"


def test_no_program_of_the_repositorys_runs(shop, world):
    world.commit({"a.txt": "1", ".gitattributes": "*.txt filter=a=b diff=x"})
    script = f"#!/bin/sh\ntouch {world.folder}/ran\nexit 1\n"
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        world.write({f".git/hooks/{hook}": script})
        (world.root / ".git/hooks" / hook).chmod(0o755)
    for key in ("core.fsmonitor", "filter.a=b.clean", "filter.a=b.smudge", "filter.a=b.process", "diff.x.textconv"):
        world.git("config", key, str(world.root / ".git/hooks/post-checkout"))
    world.git("config", "filter.a=b.required", "true")
    world.git("config", "okstra.plainFilter", "a=b")
    world.write({"a.txt": "2"})
    with shop.worktree() as worktree:
        assert (worktree.path / "a.txt").read_text() == "2"
    assert not (world.folder / "ran").exists()


def test_inherited_git_variables_do_not_redirect_it(shop, world, monkeypatch):
    world.commit({"a.py": "1"})
    world.write({"a.py": "2"})
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS"):
        monkeypatch.setenv(name, str(world.folder / "elsewhere"))
    with shop.worktree() as worktree:
        assert shop.run("git show HEAD:a.py", worktree.path).output == "2"
    assert not (world.folder / "elsewhere").exists()


def test_a_merge_in_progress_is_seen_as_it_stands(shop, world):
    world.commit({"a.py": "1\n"})
    world.git("switch", "-qc", "side")
    world.commit({"a.py": "2\n", "b.py": "b\n"})
    world.git("switch", "-q", "main")
    world.commit({"a.py": "3\n"})
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=b", "merge", "side"], capture_output=True)
    before, files = shop.everything(), shop.files()
    assert (files["a.py"].startswith("<<<<<<<"), files["b.py"]) == (True, "b\n")
    assert shop.everything() == before
