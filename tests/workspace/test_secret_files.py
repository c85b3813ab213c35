"""Files that must not reach an agent: those under an encrypting filter, and new ones that hold credentials."""

import os
import subprocess

import pytest

from okstra.workspace.git.snapshots import SnapshotFiles, preview_snapshot
from okstra.workspace.stages import open_task_branch, stage_worktree

pytestmark = pytest.mark.slow
SECRET = "hunter2-in-the-clear"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{'b3Bl' * 17}\n-----END OPENSSH PRIVATE KEY-----\n"
CERTIFICATE = f"-----BEGIN CERTIFICATE-----\n{'MIIB' * 16}\n-----END CERTIFICATE-----\n"


def stored(world):
    """The content of every object in okstra's store."""
    world.git("init", "-q", "--bare", str(world.folder / "reader"))
    env = world.env | {"GIT_OBJECT_DIRECTORY": str(world.root / ".okstra/objects")}
    everything = ["git", "cat-file", "--batch", "--batch-all-objects"]
    return subprocess.run(everything, cwd=world.folder / "reader", env=env, capture_output=True, check=True).stdout


def assert_nothing_leaks(shop, withheld):
    shop.world.write({"a.py": "edited"})
    before, snapshot = shop.everything(), shop.snapshot()
    assert snapshot.withheld == preview_snapshot(shop.project, base_ref=None, uncommitted=True).withheld == withheld
    with shop.worktree(snapshot=snapshot) as worktree:
        assert (worktree.path / "a.py").read_text() == "edited"
        assert not [
            file for file in worktree.path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
        ]
    assert SECRET.encode() not in stored(shop.world)
    assert shop.everything() == before
    return snapshot


@pytest.fixture
def crypt(inside):
    inside.provide("git-crypt")
    rules = "vault/** filter=git-crypt diff=git-crypt\n*.ops filter=git-crypt-ops\n"
    inside.commit({"a.py": "1", ".gitattributes": rules})
    inside.git("crypt", "init")
    inside.git("crypt", "init", "-k", "ops")
    inside.commit({"vault/db.txt": SECRET, "team.ops": SECRET})
    return inside


def test_git_crypt_files_that_were_only_touched_are_no_change(shop, crypt):
    for name in ("vault/db.txt", "team.ops"):
        os.utime(crypt.root / name, (1, 1))
    assert assert_nothing_leaks(shop, []).uncommitted == ["a.py"]


def test_a_fresh_unlock_is_no_change(shop, crypt):
    crypt.git("crypt", "export-key", str(crypt.home / "key"))
    crypt.git("crypt", "lock")
    crypt.git("crypt", "unlock", str(crypt.home / "key"))
    assert (crypt.root / "vault/db.txt").read_text() == SECRET
    assert assert_nothing_leaks(shop, []).uncommitted == ["a.py"]


@pytest.mark.parametrize("staged", [False, True])
def test_edited_and_new_git_crypt_files_are_withheld(shop, crypt, staged):
    crypt.write({"vault/db.txt": f"{SECRET}2", "vault/new.txt": SECRET})
    if staged:
        crypt.git("add", "-A")
    snapshot = assert_nothing_leaks(shop, ["vault/db.txt", "vault/new.txt"])
    assert snapshot.uncommitted == ["a.py"]
    with SnapshotFiles(shop.project, snapshot.commit) as files:
        assert files.content("vault/db.txt").startswith(b"\0GITCRYPT")


@pytest.mark.parametrize("how", ["mv", "git mv", "git mv and edit", "mv its folder and edit"])
def test_a_git_crypt_file_that_is_moved_from_under_its_rule_is_withheld(shop, crypt, how):
    old, new = ("vault", "safe") if "folder" in how else ("team.ops", "team.txt")
    if how.startswith("git"):
        crypt.git("mv", old, new)
    else:
        (crypt.root / old).rename(crypt.root / new)
    moved = "safe/db.txt" if "folder" in how else new
    crypt.write({"b.py": "new", moved: f"{SECRET}2" if "edit" in how else SECRET})
    assert "b.py" in assert_nothing_leaks(shop, [moved]).uncommitted


def test_backups_of_a_git_crypt_file_are_withheld(shop, crypt):
    copies = ["team.ops~", "team.ops.orig", ".team.ops.swp", "#team.ops#", "team.ops copy"]
    crypt.write(dict.fromkeys(copies, SECRET) | {"a.py.orig": "1"})
    assert_nothing_leaks(shop, sorted(copies))


def test_a_new_file_that_a_locked_clone_staged_in_the_clear_is_withheld(shop, crypt):
    crypt.git("crypt", "lock", "--all")
    crypt.write({"vault/new.txt": SECRET})
    crypt.git("add", "-A")
    assert_nothing_leaks(shop, ["vault/new.txt"])


def test_taking_the_rule_away_or_the_program_uncovers_nothing(shop, crypt):
    os.utime(crypt.root / "vault/db.txt", (1, 1))
    (crypt.root / "team.ops").unlink()
    (crypt.bin / "git-crypt").unlink()
    assert assert_nothing_leaks(shop, ["vault/db.txt"]).uncommitted == ["a.py", "team.ops"]
    crypt.write({".gitattributes": ""})
    assert_nothing_leaks(shop, ["vault/db.txt"])


def test_a_stage_gets_git_crypt_files_encrypted_and_commits_them_encrypted_once(shop, crypt):
    open_task_branch(shop.task(), "fix", crypt.git("rev-parse", "HEAD"))
    with stage_worktree(shop.task(), 1) as stage:
        assert (stage.path / "vault/db.txt").read_bytes().startswith(b"\0GITCRYPT")
        os.utime(stage.path / "team.ops", (1, 1))
        assert stage.changes() == []
        (stage.path / "vault/db.txt").rename(stage.path / "vault/moved.txt")
        (stage.path / "vault/new.txt").write_text("the executor's")
        commit = stage.commit_all("Stage")
        assert stage.changes() == []
    assert crypt.git("grep", "-L", "GITCRYPT", commit) == f"{commit}:.gitattributes\n{commit}:a.py"
    crypt.git("merge", "-q", commit)
    held = [(crypt.root / name).read_text() for name in ("vault/moved.txt", "team.ops", "vault/new.txt")]
    assert held == [SECRET, SECRET, "the executor's"]


def test_an_unknown_filter_is_taken_to_guard_a_secret_unless_it_strips_notebooks_or_is_not_set_up(shop, world):
    world.commit({".gitattributes": "*.conf filter=mine\n*.ipynb filter=strip\n*.c filter=indent\n"})
    for key in ("mine.clean", "mine.smudge", "strip.clean"):
        world.git("config", f"filter.{key}", "tr a-z n-za-m")
    world.commit({"db.conf": SECRET})
    world.write({"db.conf": f"{SECRET}2", "n.ipynb": "{}", "b.c": "int b;"})
    assert assert_nothing_leaks(shop, ["db.conf"]).uncommitted == ["a.py", "b.c", "n.ipynb"]


@pytest.mark.parametrize("kind", ["untracked", "staged", "no git"])
def test_new_credentials_are_withheld_and_their_harmless_neighbours_are_not(shop, world, kind):
    names = [".env", ".env.local", "api/prod.env", ".env.bak", "id_rsa", "id_rsa~", ".aws/credentials", "master.key"]
    names += [".env copy", ".env2", "#.env#", "id_rsa (1)", "id_rsa_old", "credentials (1).json", "secrets.prod.yaml"]
    secrets = dict.fromkeys(names, SECRET) | {
        "deploy": KEY + SECRET,
        "both.pem": CERTIFICATE + KEY,
        "robot.json": '{"private_key": "' + KEY.replace("\n", "\\n") + '"}',
        ".npmrc": f"//host/:_authToken={SECRET}",
        "prod.env.txt": SECRET,
        "auth.json": '{"github-oauth": {"github.com": "' + SECRET + '"}}',
        "token.json": '{"refresh_token": "' + SECRET + '"}',
    }
    harmless = dict.fromkeys([".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "secrets.py"], "x") | {
        "ca.pem": CERTIFICATE,
        "locales/auth.json": '{"password": "Your password"}',
        "parse.py": 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"',
        "web/.npmrc": "//host/:_authToken=${NPM_TOKEN}",
    }
    if kind != "no git":
        world.commit({"a.py": "1"})
    world.write(secrets | harmless)
    if kind == "staged":
        world.git("add", "-A")
    assert shop.files(assert_nothing_leaks(shop, sorted(secrets))) == harmless | {"a.py": "edited"}


def test_a_committed_file_is_code_whatever_its_name_until_it_is_untracked(shop, world):
    world.commit({".env.test": "A=1", ".env": "A=1"})
    world.git("rm", "-q", "--cached", ".env")
    world.write({".env.test": "A=2", ".env": SECRET})
    assert shop.files(assert_nothing_leaks(shop, [".env"])) == {".env.test": "A=2", "a.py": "edited"}


def test_a_secret_in_a_repository_inside_is_named_even_if_nothing_else_changed_there(shop, world):
    world.commit({"a.py": "1"})
    world.write({"inner/.env.local": SECRET})
    world.git("init", "-q", cwd=world.root / "inner")
    assert_nothing_leaks(shop, ["inner/.env.local"])


def test_a_run_on_committed_code_withholds_nothing(shop, world):
    world.commit({"a.py": "1"})
    world.write({".env.local": SECRET})
    snapshot = shop.snapshot(uncommitted=False)
    assert (snapshot.withheld, snapshot.unseen) == ([], 0)
