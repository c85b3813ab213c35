"""Snapshots, worktrees and stages in repositories as people really have them."""

import os
import shutil

import pytest

from okstra.workspace.git.remotes import push
from okstra.workspace.stages import open_task_branch, release_stage, stage_worktree
from okstra.workspace.stages.integration import integrate

LOCAL = ("-c", "protocol.file.allow=always")
pytestmark = pytest.mark.slow


def clone(world, *options):
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("clone", "-q", *options, world.root.as_uri(), str(world.folder / "clone"))
    return world.folder / "clone"


def linked(world):
    world.git("worktree", "add", "-q", "--detach", str(world.folder / "연결 된: 'tree'"))
    return world.folder / "연결 된: 'tree'"


def sparse(world, *options):
    root = clone(world, *options)
    world.git("sparse-checkout", "set", "--sparse-index", "src", cwd=root)
    return root


def sha256(world):
    shutil.rmtree(world.root / ".git")
    world.git("init", "-q", "--object-format=sha256")
    world.commit({})
    return world.root


KINDS = {
    "linked worktree on a detached HEAD": linked,
    "shallow": lambda world: clone(world, "--depth=1"),
    "shared": lambda world: clone(world, f"--reference={world.root}"),
    "partial": lambda world: clone(world, "--filter=blob:none"),
    "sparse": sparse,
    "sha-256": sha256,
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_clone_can_be_analysed_and_implemented_in(shop, world, kind):
    world.commit({"src/a.py": "0", "docs/b.md": "b"})
    world.commit({"src/a.py": "1"})
    shop.root = world.root = KINDS[kind](world)
    world.write({"src/a.py": "2"})
    before = shop.everything()
    with shop.worktree() as worktree:
        assert shop.files() == {"src/a.py": "2", "docs/b.md": "b"}
        assert shop.run("cat src/a.py docs/b.md; git status -s; git log >/dev/null", worktree.path).output == "2b"
        assert worktree.notes == worktree.changes() == []
    assert shop.everything() == before
    open_task_branch(shop.task(), "fix", shop.snapshot().base_commit)
    for number in (1, 2):
        with stage_worktree(shop.task(), number) as stage:
            assert shop.run(f"cat src/a.py docs/b.md; git status -s; touch docs/{number}", stage.path).output == "1b"
            stage.commit_all("Stage")
    assert integrate(shop.task(), [1, 2], base_branch=None).unreleased == {}
    assert world.git("diff", "--name-only", "HEAD", "fix/cart").split() == ["docs/1", "docs/2"]


def test_what_a_partial_clone_never_fetched_is_named_and_not_fetched(shop, world):
    world.commit({"src/a.py": "1", "docs/b.md": "b"})
    shop.root = world.root = sparse(world, "--filter=blob:none", "--sparse")
    world.write({"src/a.py": "2"})
    before = shop.everything()
    with shop.worktree() as worktree:
        assert shop.files() == {"src/a.py": "2", "docs/b.md": None}
        assert "docs/b.md" in worktree.notes[0]
        assert (worktree.changes(), shop.run("git status -s", worktree.path).output) == ([], "")
    assert shop.everything() == before


@pytest.fixture
def with_submodules(world):
    """`vendor/lib`, which holds `inner`."""
    shop_root = world.root
    for name, child in (("inner", None), ("lib", "inner"), ("shop", "vendor/lib")):
        world.root = world.folder / name
        world.root.mkdir(exist_ok=True)
        world.commit({f"{name}.py": name})
        if child:
            world.git(
                *LOCAL, "submodule", "add", "-q", "--name", "a.b", str(world.folder / child.split("/")[-1]), child
            )
            world.commit({})
    world.root = shop_root
    world.git(*LOCAL, "submodule", "update", "-q", "--init", "--recursive")


@pytest.mark.usefixtures("with_submodules")
def test_submodules_are_filled_citable_and_guarded(shop, world):
    world.write({"vendor/lib/lib.py": "edited"})
    before = shop.everything()
    assert shop.snapshot().uncommitted == ["vendor/lib"]
    assert {"vendor/lib/lib.py": "edited", "vendor/lib/inner/inner.py": "inner"}.items() < shop.files().items()
    with shop.worktree() as worktree:
        assert shop.run("cat vendor/lib/lib.py; git status -s; rm vendor/lib/lib.py", worktree.path).output == "edited"
        assert (worktree.notes, worktree.changes()) == ([], ["vendor/lib/lib.py"])
    assert shop.everything() == before
    world.git("submodule", "deinit", "-f", "--all")
    assert shop.files()["vendor/lib/inner/inner.py"] == "inner"


@pytest.mark.usefixtures("with_submodules")
def test_a_submodule_that_was_never_fetched_is_named(shop, world):
    with shop.worktree():
        shop.root = clone(world)
    with shop.worktree() as worktree:
        assert worktree.notes[0].startswith("1 submodule not on this machine, and left empty: vendor/lib.")
        assert list((worktree.path / "vendor/lib").iterdir()) == worktree.changes() == []


@pytest.mark.usefixtures("with_submodules")
def test_a_stage_has_its_submodules_and_an_edit_there_is_neither_committed_nor_lost(shop, world):
    open_task_branch(shop.task(), "fix", world.git("rev-parse", "HEAD"))
    with stage_worktree(shop.task(), 1) as stage:
        assert ((stage.path / "vendor/lib/inner/inner.py").read_text(), stage.changes()) == ("inner", [])
        (stage.path / "vendor/lib/lib.py").write_text("edited")
        assert stage.commit_all("Stage") == stage.branch.base
    assert release_stage(shop.task(), 1) == "it has uncommitted work: vendor/lib/lib.py"


def test_a_nested_repository_is_seen_and_the_users_own_linked_worktree_is_not(shop, world):
    world.commit({"a.py": "1"})
    world.write({"tool/t.py": "t"})
    world.git("init", "-q", cwd=world.root / "tool")
    world.git("worktree", "add", "-q", ".worktrees/other")
    assert shop.files() == {"a.py": "1", "tool/t.py": "t"}


@pytest.fixture
def with_lfs(world):
    world.provide("git-lfs")
    world.commit({".gitattributes": "*.bin filter=lfs -text\n"})
    world.git("lfs", "install", "--local")
    world.commit({"absent.bin": "absent"})
    shutil.rmtree(world.root / ".git/lfs/objects")
    return world.commit({"here.bin": "here"})


def test_lfs_files_are_filled_from_local_objects(shop, world, with_lfs):
    for stored in (world.root / ".git/lfs/objects").rglob("*"):
        if stored.is_file() and stored.read_text() == "absent":
            stored.unlink()
    os.utime(world.root / "here.bin", (1, 1))
    before = shop.everything()
    assert shop.snapshot().commit == with_lfs
    for _ in ("fresh", "reused"):
        with shop.worktree() as worktree:
            assert (worktree.path / "here.bin").read_text() == shop.files()["here.bin"] == "here"
            assert worktree.notes[0].startswith("1 LFS file not on this machine, and left as a pointer: absent.bin.")
            assert (worktree.changes(), shop.run("git status -s; rm here.bin", worktree.path).output) == ([], "")
            worktree.restore()
            assert (worktree.path / "here.bin").read_text() == "here"
    world.write({"here.bin": "edited"})
    assert shop.files()["here.bin"] == "edited"
    assert shop.everything() == before | {world.root / "here.bin": b"edited"}


def test_a_stage_commits_lfs_files_as_pointers_and_a_push_sends_their_content(shop, world, with_lfs):
    world.git("add", "--renormalize", ".")
    open_task_branch(shop.task(), "fix", with_lfs)
    with stage_worktree(shop.task(), 1) as stage:
        assert ((stage.path / "here.bin").read_text(), stage.changes()) == ("here", [])
        assert world.git("status", "-s", cwd=stage.path) == ""
        (stage.path / "here.bin").write_text("half")
        stage.start_clean()
        assert (stage.path / "here.bin").read_text() == "here"
        (stage.path / "new.bin").write_text("new")
        assert world.git("show", f"{stage.commit_all('Stage')}:new.bin").startswith("version https://git-lfs")
    remote = world.folder / "remote.git"
    world.git("init", "-q", "--bare", str(remote))
    world.git("remote", "add", "origin", remote.as_uri())
    push(shop.task(), integrate(shop.task(), [1], base_branch=None).branch.tip)
    assert "new" in {file.read_text() for file in (remote / "lfs/objects").rglob("*") if file.is_file()}
