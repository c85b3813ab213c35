import os

import pytest

from okstra.workspace.git.working_tree import WorkingTree


def test_it_lists_tracked_and_new_files_but_not_ignored_or_deleted_ones(inside):
    inside.commit({".gitignore": "build/\n", "src/a.py": "a", "gone.py": "b"})
    inside.write({"new 파일.py": "c", "build/a.py": "d"})
    (inside.root / "gone.py").unlink()
    tree = WorkingTree(inside.root)
    assert sorted(tree.paths()) == [".gitignore", "new 파일.py", "src/a.py"]
    assert tree.text("build/a.py") == "d"


def test_it_lists_the_files_of_a_submodule(inside):
    inside.commit({"lib/b.py": "b"})
    inside.git("rm", "-q", "--cached", "lib/b.py")
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Start"]):
        inside.git(*command, cwd=inside.root / "lib")
    inside.commit({})
    assert WorkingTree(inside.root).paths() == ["lib/b.py"]


@pytest.mark.parametrize("git_installed", [True, False])
def test_it_needs_no_git(inside, git_installed):
    inside.write({"a.py": "a", "src/b.py": "b", "node_modules/x/b.py": "c"})
    if not git_installed:
        (inside.bin / "git").unlink()
    assert sorted(WorkingTree(inside.root).paths()) == ["a.py", "src/b.py"]


def test_it_reads_only_regular_files_inside_the_root(inside):
    inside.commit({"src/a.py": "inside"})
    (inside.folder / "secret.py").write_text("outside")
    for name, target in {"out.py": "../secret.py", "up": "..", "loop": "loop", "in.py": "src/a.py"}.items():
        (inside.root / name).symlink_to(target)
    os.mkfifo(inside.root / "pipe")
    tree = WorkingTree(inside.root)
    unread = ["out.py", "up/secret.py", "../secret.py", str(inside.folder / "secret.py"), "loop", "pipe", "src"]
    assert {tree.text(path) for path in [*unread, ".git/config", "a\0", "x" * 5000]} == {None}
    assert tree.text("in.py") == "inside"
