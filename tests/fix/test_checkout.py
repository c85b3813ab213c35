import json
import os
import signal
import subprocess

import pytest

from okstra.fix.swap import swap
from okstra.store.locks import locked
from tests.support.fixing import RIGHT, WRONG, edits, found, limit, replaces, shipping, tax
from tests.support.reviews import both
from tests.support.scripted import FAILURE, finds
from tests.support.terminal import terminal
from tests.support.world import OKSTRA

pytestmark = pytest.mark.slow
MENDED = WRONG.replace("TAX = 2", "TAX = 20")


def git_state(world):
    return (world.root / ".git/index").read_bytes(), world.git("for-each-ref")


def test_applying_keeps_other_edits_modes_and_line_endings_and_can_be_undone(world, shop):
    found(world, shop, tax(patch=False))
    shop.script("coder", implement=edits(f"{replaces('TAX = 2', 'TAX = 20')}; rm notes.txt; mkdir a; echo > a/b.py"))
    cart, edited = world.root / "cart.py", f"{WRONG}# mine\n".replace("\n", "\r\n").encode()
    cart.write_bytes(edited)
    cart.chmod(0o600)
    before = git_state(world)

    shown = world.okstra("fix", "--apply").stdout

    assert cart.read_bytes() == edited.replace(b"TAX = 2", b"TAX = 20")
    assert (cart.stat().st_mode & 0o777, git_state(world)) == (0o600, before)
    assert (world.root / "a/b.py").exists()
    assert not (world.root / "notes.txt").exists()
    assert "okstra fix --undo" in shown
    assert "already" in world.okstra("fix", "--apply").stdout
    world.okstra("fix", "--undo")
    assert (cart.read_bytes(), (world.root / "notes.txt").read_text()) == (edited, "one\n")
    assert not (world.root / "a").exists()


def test_undoing_takes_out_all_of_a_fix_that_took_two_commands_to_write(world, shop):
    found(world, shop, tax() | {"fix": [*tax()["fix"], {"path": "notes.txt", "find": "one", "replace": "two"}]})
    world.okstra("fix", "--apply")
    world.write({"notes.txt": "one\n"})  # as a power cut would leave it
    world.okstra("fix", "--apply")

    world.okstra("fix", "--undo")

    assert [(world.root / name).read_text() for name in ("cart.py", "notes.txt")] == [WRONG, "one\n"]


def test_a_fix_that_could_not_be_written_leaves_the_one_before_it_to_undo(world, shop):
    found(world, shop, tax(), limit() | {"fix": [*limit()["fix"], {"path": "a/b", "find": "", "replace": "x"}]})
    world.okstra("fix", "F-001", "--apply")
    world.okstra("fix", "F-002")
    world.write({"a": "A file, where the fix needs a folder."})
    assert "are as they were" in world.okstra("fix", "F-002", "--apply", code=1).stderr

    world.okstra("fix", "--undo")

    assert (world.root / "cart.py").read_text() == WRONG


def test_at_a_terminal_only_a_yes_applies_it(world, shop):
    found(world, shop, tax())

    for keys, content in (("\n", WRONG), ("y\n", MENDED)):
        with terminal(world, "fix") as screen:
            screen.answer("into your files? [y/N]", keys)
            screen.ends_with(0)
        assert (world.root / "cart.py").read_text() == content


def test_nothing_is_written_where_the_checkout_does_not_fit(world, shop):
    found(world, shop, tax() | {"fix": [*tax()["fix"], {"path": "notes.txt", "find": "one", "replace": "two"}]})

    world.git("switch", "-qc", "other")
    assert "git switch main" in world.okstra("fix", "--apply", code=2).stderr
    world.git("switch", "-q", "main")
    (world.root / ".git/MERGE_HEAD").write_text(world.git("rev-parse", "HEAD"))
    assert "middle of a merge" in world.okstra("fix", "--apply", code=2).stderr
    (world.root / ".git/MERGE_HEAD").unlink()
    world.write({"notes.txt": "mine\n"})
    assert "notes.txt" in world.okstra("fix", "--apply", code=2).stderr

    assert (world.root / "cart.py").read_text() == WRONG


def test_a_branch_holds_the_uncommitted_work_and_then_the_fix(world, shop):
    found(world, shop, tax(), shipping())
    index = git_state(world)[0]

    assert world.json("fix", "--branch", "mended")["branch"] == "mended"

    assert world.git("show", "mended~1:cart.py") == WRONG.strip()
    assert world.git("show", "mended:cart.py") == RIGHT.replace("LIMIT = 100", "LIMIT = 1").strip()
    assert world.git("rev-parse", "mended~2") == world.git("rev-parse", "HEAD")
    assert ((world.root / "cart.py").read_text(), git_state(world)[0]) == (WRONG, index)
    world.git("fsck", "--full")
    status = world.json("status", "review-main")
    assert (status["state"], status["next"]) == ("fix on a branch", "okstra report")
    assert "exists already" in world.okstra("fix", "--branch", "mended", code=2).stderr
    assert "name of a branch" in world.okstra("fix", "--branch", "a..b", code=2).stderr


def test_a_kill_while_the_files_are_moved_in_leaves_them_all_patched(world, shop):
    found(world, shop, tax(patch=False))
    many = 'python3 -c \'[open(f"new{n:03}", "w") for n in range(300)]\''
    shop.script("coder", implement=edits(f"{replaces('TAX = 2', 'TAX = 20')}; {many}"))
    world.okstra("fix")

    quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([OKSTRA, "fix", "--apply"], cwd=world.root, env=world.env, **quiet) as process:
        while not (world.root / "new000").exists():
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGKILL)

    with locked(world.root / ".okstra/.locks/apply"):  # as the next --apply or --undo would
        assert len(list(world.root.glob("new*"))) == 300
    assert (world.root / "cart.py").read_text() == MENDED


def test_a_swap_that_cannot_finish_is_rolled_back(tmp_path):
    root, aside = tmp_path / "root", tmp_path / "aside"
    for path, content in {root / "a": "old", root / "b": "", aside / "0.old": "old", aside / "0.new": "new"}.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
    (aside / "1.new").write_text("inside a file")
    (aside / "plan.json").write_text(json.dumps({"root": str(root), "paths": ["a", "b/c"]}))

    with pytest.raises(FileExistsError):
        swap(aside)

    assert (root / "a").read_text() == "old"


@pytest.mark.parametrize("in_git", [False, True])
def test_a_project_in_a_subfolder_or_without_git_is_mended_too(world, team, in_git):
    files = {"app/cart.py": WRONG, "app/notes.txt": "one or two\n", "other.txt": "kept\n"}
    (world.commit if in_git else world.write)(files)
    here = ("--project-root", str(world.root / "app"))
    both(team, analyse=finds(tax(patch=False), shipping()))
    team.script("coder", implement=edits(f"{replaces('TAX = 2', 'TAX = 20')}; echo > new.py; echo > ../other.txt"))
    world.okstra("run", FAILURE, *here)

    world.okstra("fix", "--apply", *here)

    assert (world.root / "app/cart.py").read_text() == RIGHT.replace("LIMIT = 100", "LIMIT = 1")
    assert (world.root / "app/new.py").exists()
    assert (world.root / "other.txt").read_text() == "kept\n"
