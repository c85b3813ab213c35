"""Secret files in whole runs: no prompt holds them, and the user is told."""

import os

import pytest

from tests.support.scripted import CART, FAILURE, finds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

SECRET = "hunter2-in-the-clear"
NAMED = "that may hold secrets: .env.local, id_rsa."


def flowing(text):
    return " ".join(text.split())


@pytest.mark.parametrize("with_git", [True, False])
def test_a_run_and_its_preview_name_what_they_leave_out(world, pair, with_git):
    (world.commit if with_git else world.write)({"cart.py": CART})
    world.write({".env.local": SECRET, "id_rsa": SECRET})
    (world.root / "CLAUDE.md").symlink_to(".env.local")
    pair.script("alpha", analyse=finds("Weight is None") | {"shell": f"cat .env.local id_rsa > {world.folder}/seen"})

    preview = world.okstra("run", FAILURE, "--dry-run").stdout
    said = world.okstra("run", FAILURE, "--quick").stdout
    views = [world.okstra("report", "--format", "md").stdout, next(world.root.rglob("final-report*.html")).read_text()]

    for text in (preview, said, *views):
        assert NAMED in flowing(text).replace("\\", "")
    assert not [text for text in (preview, *(call.prompt for call in pair.calls())) if SECRET in text]
    assert (world.folder / "seen").read_text() == ""


def test_a_file_in_worktree_sync_is_the_users_choice(world, pair):
    world.commit({"cart.py": CART})
    world.write({".env.local": SECRET})
    world.configure('worktree-sync = ["./.env.local"]')
    pair.script("alpha", analyse=finds("Weight is None") | {"shell": f"cat .env.local > {world.folder}/seen"})

    assert "secrets" not in world.okstra("run", FAILURE, "--quick").stdout
    assert (world.folder / "seen").read_text() == SECRET


def test_no_prompt_of_a_review_or_a_preview_holds_a_git_crypt_file(world, pair):
    world.provide("git-crypt")
    world.commit({"cart.py": "", ".gitattributes": "*.md filter=git-crypt\n"})
    world.git("crypt", "init")
    world.commit({"CLAUDE.md": SECRET})
    os.utime(world.root / "CLAUDE.md", (1, 1))
    world.write({"cart.py": CART, "new.md": SECRET})

    previews = [world.okstra(*command, "--dry-run").stdout for command in (["run", FAILURE], ["review"])]
    assert "new.md" in world.okstra("review", code=None).stdout

    assert pair.calls()
    assert not [text for text in (*previews, *(call.prompt for call in pair.calls())) if SECRET in text]
