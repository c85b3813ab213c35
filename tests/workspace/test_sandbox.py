"""Real bubblewrap. Whatever a script tries to reach here, the test itself has set up."""

import asyncio
import os
import socket
import subprocess
import sys

import psutil
import pytest

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.prove import run_proof
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.stages import open_task_branch, stage_worktree

pytestmark = pytest.mark.slow


@pytest.fixture
def prove(shop, world):
    world.provide("bwrap")
    (world.root / "out").symlink_to(world.home)
    (world.root / "note").symlink_to(world.home / "note")
    world.commit({"cart.py": "def total():\n    return 1\n"})
    with shop.worktree() as worktree:

        def prove(*command, files=(), seconds=60):
            script = ProofScript(command=command, files=[{"path": p, "content": c} for p, c in dict(files).items()])
            return asyncio.run(run_proof(script, worktree, commit=worktree.commit, seconds=seconds))

        yield prove
        assert worktree.changes() == []


@pytest.mark.parametrize(("expected", "exit_code"), [(1, 0), (2, 1)])
def test_a_proof_is_judged_by_its_exit_code(prove, expected, exit_code):
    proof = prove("python3", "check.py", files={"check.py": f"import cart\nassert cart.total() == {expected}"})
    assert proof.exit_code == exit_code
    assert ('File "check.py", line 2' in proof.output) == bool(exit_code)


@pytest.mark.parametrize("command", [("nosuch", "x"), ("sh", "-c", "nosuch"), ("./cart.py",), ()])
def test_a_missing_program_is_no_reproduction(prove, command):
    assert prove(*command).exit_code is None


def test_without_a_working_sandbox_nothing_is_run(prove, world):
    (world.bin / "bwrap").unlink()
    assert prove("true").problem.startswith("There is no sandbox: bubblewrap (bwrap) is not installed. Install")
    (world.bin / "bwrap").write_text("#!/bin/sh\necho 'no namespaces' >&2; exit 1")
    (world.bin / "bwrap").chmod(0o755)
    assert prove("true").problem.startswith("There is no sandbox: bwrap does not work here (no namespaces).")


def test_a_proofs_files_stay_in_the_copy(prove, world):
    for path in ("../x", str(world.home / "x"), "out/x", "out/new/x", "note", ".git/config", "", "cart.py/x"):
        assert prove("true", files={path: "x"}).exit_code is None, path
    assert [path.name for path in world.home.iterdir()] == [".okstra"]


def test_a_script_writes_in_its_copy_and_temporary_files_and_nowhere_else(prove, world):
    assert prove('touch new "$TMPDIR/a" "$HOME/b" && rm cart.py').passed
    for folder in (world.root, world.home, world.okstra_home, "..", "out", ".git"):
        assert prove("touch", f"{folder}/escaped").exit_code, folder
    prove("touch", f"{world.folder}/tmp/escaped", f"{world.folder}/escaped")
    assert list(world.folder.rglob("escaped")) == []


def test_a_script_reads_no_home_no_checkout_and_no_secret(prove, world, monkeypatch):
    places = [world.home / "note", world.home / ".local/share/x", world.root / "x", world.okstra_home / "x"]
    places += [world.folder / "x", world.home / ".cargo/credentials.toml", world.home / "Desktop/x"]
    for place in [*places, world.home / ".pyenv/version", world.home / ".local/bin/tool"]:
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text("hush" if place in places else "toolchain\n")
    on_path = [world.bin, world.home, world.root, world.home / ".local/bin", world.home / "Desktop"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, on_path)))
    monkeypatch.setenv("DATABASE_URL", "hush")
    proof = prove(f"cat {' '.join(map(str, places))} note ~/.pyenv/version; env; cat /proc/*/environ; git log")
    assert "toolchain" in proof.output
    assert "hush" not in proof.output
    assert "Change" not in proof.output


def test_a_script_reaches_no_server_unless_the_network_is_allowed(prove, shop, world, monkeypatch):
    monkeypatch.chdir(world.folder / "tmp")  # a socket's full path would be too long to bind
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind("s")
        local.listen()
        by_port = f"import socket; socket.create_connection({server.getsockname()})"
        by_path = (
            f"import os, socket; os.chdir({str(world.folder / 'tmp')!r}); socket.socket(socket.AF_UNIX).connect('s')"
        )
        with shop.worktree("other") as worktree:
            passed = [
                [
                    shop.run(["python3", "-c", code], worktree.path, sandbox=sandbox).passed
                    for code in (by_port, by_path)
                ]
                for sandbox in (None, Sandbox(network=True), Sandbox())
            ]
        assert passed == [[True, True], [True, False], [False, False]]
        assert "ConnectionRefusedError" in prove("python3", "-c", by_port).output


def test_a_script_does_not_outlive_its_caps(prove):
    mark = f"300.{os.getpid()}"
    detached = f"import subprocess as s; s.Popen(['sleep', '{mark}'], start_new_session=True).wait()"
    assert "time limit" in prove("python3", "-c", detached, seconds=2).problem
    sleepers = [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]
    assert psutil.wait_procs(sleepers, timeout=5)[1] == []
    assert "10 MB of output" in prove("python3", "-c", "while True: print('x' * 9999)").problem


@pytest.fixture
def validate(shop, world):
    """Run a command in the sandbox on a stage in which a file now says `stage` and not `checkout`."""
    world.provide("bwrap")

    def validate(command, edited, sync=(), setup=None):
        open_task_branch(shop.task(), "fix", world.commit({}))
        with stage_worktree(shop.task(), 1, sync=sync) as stage:
            if setup:
                assert shop.run(setup, stage.path).passed
                stage.adopt_extras()
            (stage.path / edited).write_text((world.root / edited).read_text().replace("checkout", "stage"))
            output = shop.run(command, stage.path, sandbox=Sandbox()).output
            assert stage.changes() == [edited]
            stage.commit_all("Stage")
            with stage.private_copy() as copy:
                assert shop.run(command, copy.path, sandbox=Sandbox()).output == output
            return output

    return validate


def python_project(world, environment):
    world.commit({"src/cart/__init__.py": "WHERE = 'checkout'", ".gitignore": ".venv\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "__editable__.cart.pth").write_text(f"{world.root}/src\n")
    (environment / "bin/check").write_text(f"#!{environment}/bin/python\nimport cart; print(cart.WHERE)\n")
    (environment / "bin/check").chmod(0o755)


@pytest.mark.parametrize("command", ["check", ".venv/bin/check", ". .venv/bin/activate && check"])
def test_a_synced_environment_with_an_editable_install_imports_the_stages_code(validate, world, command):
    python_project(world, world.root / ".venv")
    assert validate(command, "src/cart/__init__.py", sync=[".venv"]) == "stage\n"


@pytest.mark.parametrize("place", ["shop/.venv", "home/.cache/envs/shop"])
def test_so_does_an_active_environment_that_was_not_synced(validate, world, monkeypatch, place):
    python_project(world, world.folder / place)
    monkeypatch.setenv("PATH", f"{world.folder / place}/bin:{world.bin}")
    assert validate("check", "src/cart/__init__.py") == "stage\n"


def test_so_does_an_environment_that_the_set_up_made(validate, world):
    world.commit({"src/cart.py": "print('checkout')", ".gitignore": ".venv\n"})
    setup = 'python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/cart.pth"'
    assert validate("python -m cart", "src/cart.py", setup=setup) == "stage\n"


def test_a_node_project_loads_its_modules_and_the_stages_code(validate, world):
    world.provide("node")
    world.commit({"packages/cart/index.js": "module.exports = 'checkout'", ".gitignore": "node_modules\n"})
    world.write({"node_modules/runner/cli.js": "#!/usr/bin/env node\nconsole.log(require('cart'))"})
    (world.root / "node_modules/runner/cli.js").chmod(0o755)
    (world.root / "node_modules/.bin").mkdir()
    (world.root / "node_modules/.bin/runner").symlink_to("../runner/cli.js")
    (world.root / "node_modules/cart").symlink_to(world.root / "packages/cart")
    assert validate("runner", "packages/cart/index.js", sync=["node_modules"]) == "stage\n"


def test_validation_reads_the_history_but_neither_changes_it_nor_sees_the_remotes(validate, world):
    world.git("init", "-q", "--object-format=sha256")
    world.commit({"a": "checkout"}, "First")
    world.git("remote", "add", "origin", "https://hush@example.invalid/shop")
    command = "git log --reverse --format=%s | head -1; git remote -v; git tag t 2>/dev/null || echo refused"
    assert validate(command, "a") == "First\nrefused\n"


def test_a_link_that_a_model_put_among_its_programs_shows_it_nothing_more(shop, world):
    world.provide("bwrap")
    world.commit({"a": ""})
    for name in ("tool/bin/run", "tool/lib/secret", "script"):
        (world.home / name).parent.mkdir(parents=True, exist_ok=True)
        (world.home / name).write_text("hush")
        (world.home / name).chmod(0o755)
    with shop.worktree() as worktree:
        (worktree.path / ".venv/bin").mkdir(parents=True)
        (worktree.path / ".venv/bin/a").symlink_to(world.home / "script")
        (worktree.path / ".venv/bin/b").symlink_to(world.home / "tool/bin/run")
        assert (
            "hush" not in shop.run(f"cat .venv/bin/* {world.home}/tool/lib/*", worktree.path, sandbox=Sandbox()).output
        )
