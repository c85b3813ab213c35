"""Checks in real bubblewrap. Those that fork or allocate stop by themselves, should a cap fail."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from okstra.workspace import checks
from okstra.workspace.check_tools import check_tools
from okstra.workspace.checks import run_check
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.worktrees.registry import reservations

pytestmark = pytest.mark.slow
WHERE = "import cart; print(cart.WHERE)"
IGNORED = {".gitignore": ".venv\nvenv\nnode_modules\n"}


@pytest.fixture
def check(shop, world):
    """Run one check on the last commit. The checkout must stay as it is."""
    world.provide("bwrap")

    def check(command, files={}, seconds=120, **options):  # noqa: B006
        before = shop.everything()
        with shop.worktree(**options) as worktree:
            result = run(worktree, command, files=files, seconds=seconds)
        assert shop.everything() == before
        return result

    return check


def run(worktree, command, commit=None, files={}, seconds=120):  # noqa: B006
    files = {name: text.encode() for name, text in files.items()}
    return asyncio.run(run_check(command, worktree, commit=commit or worktree.commit, files=files, seconds=seconds))


def environment(folder):
    """Make a virtual environment with a script and a library, and give its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "library.py").touch()
    (folder / "bin/where").write_text(f"#!{folder}/bin/python\nimport library\n{WHERE}\n")
    (folder / "bin/where").chmod(0o755)
    return packages


def test_no_run_sees_what_another_left(shop, world):
    world.provide("bwrap")
    base = world.commit({"a": "old\n", "gone": ""})
    (world.root / "gone").unlink()
    world.commit({"a": "new\n", "d/b": "b\n", "e/c": "c\n"})
    look = "ls -AR . /tmp; cat a d/b e/c; stat -c %a d d/b e"
    spoil = "touch -r a /tmp/t; echo bad > a; touch -r /tmp/t a; mkfifo d/p; mkdir d/.git; chmod 600 d/b; chmod 0 e ."
    with shop.worktree() as worktree:
        clean = run(worktree, look).output
        assert run(worktree, spoil, files={"d/new": ""}).passed
        assert run(worktree, look).output == clean
        assert run(worktree, "cat a; ls; rm a", base).output == "old\na\ngone\n"
        assert run(worktree, "cat a", files={"a": "fix\n"}).output == "fix\n"
        assert run(worktree, look).output == clean
        assert run(worktree, spoil, files={"d/new": ""}).passed
    kept = {held.id for held in reservations() if held.kind == "check"}
    with shop.worktree() as worktree:
        assert run(worktree, look).output == clean
        assert run(worktree, "cat a; ls", base).output == "old\na\ngone\n"
    assert len(kept) == 2
    assert kept == {held.id for held in reservations() if held.kind == "check"}


def test_a_copy_whose_check_never_ended_serves_no_later_run(shop, world):
    world.provide("bwrap")
    world.commit({"a": ""})
    with shop.worktree() as worktree:
        assert run(worktree, ":").passed
    with shop.worktree() as worktree:
        os.mkfifo(worktree.check_copies.take(worktree.commit).top / "pipe")
    with shop.worktree() as worktree:
        assert run(worktree, "ls").output == "a\n"


def test_many_run_at_once_each_with_its_own_files_and_loopback(shop, world):
    world.provide("bwrap")
    world.commit({"n": ""})
    serve = "import socket as s; a = ('localhost', 8123); held = s.create_server(a); s.create_connection(a)"
    command = ["python3", "-c", f"{serve}; import time; time.sleep(0.2); print(open('n').read())"]

    async def all_of(worktree):
        runs = (
            run_check(command, worktree, commit=worktree.commit, files={"n": b"%d" % n}, seconds=60) for n in range(5)
        )
        return await asyncio.gather(*runs)

    with shop.worktree() as worktree:
        assert [result.output for result in asyncio.run(all_of(worktree))] == [f"{n}\n" for n in range(5)]


def test_files_are_refused_outside_behind_links_in_git_and_among_dependencies(shop, world):
    world.provide("bwrap")
    for name, goal in {"out": world.home, "link": "a", "git": ".git"}.items():
        (world.root / name).symlink_to(goal)
    world.commit({"a": "", **IGNORED})
    world.write({"node_modules/x.js": ""})
    with shop.worktree() as worktree:
        for name in (
            "../x",
            str(world.home / "x"),
            "out/x",
            "link",
            "git/config",
            ".git/x",
            "a/x",
            "",
            "node_modules/y",
        ):
            assert run(worktree, "true", files={name: "x"}).problem.startswith("Its file"), name
    assert not (world.home / "x").exists()


@pytest.mark.parametrize("install", ["editable", "copied", "linked", "synced"])
@pytest.mark.parametrize("layout", ["src/", ""])
def test_python_imports_the_copys_code_and_the_environments_libraries(check, world, layout, install):
    world.commit({f"{layout}cart/__init__.py": "WHERE = 'checkout'", **IGNORED})
    packages = environment(world.home / "env" if install == "linked" else world.root / ".venv")
    if install == "linked":
        (world.root / ".venv").symlink_to(world.home / "env")
    if install == "copied":
        (packages / "cart.py").write_text("WHERE = 'installed'")
    else:
        (packages / "cart.pth").write_text(f"{world.root}/{layout}\n")
    files = {f"{layout}cart/__init__.py": "WHERE = 'copy'", "t/check.py": f"import library; {WHERE}"}
    command = "where && python t/check.py && .venv/bin/python t/check.py && ! (: > .venv/x) 2> /dev/null"
    result = check(command, files, sync=[".venv"] if install == "synced" else [])
    assert (result.output, result.exit_code) == ("copy\n" * 3, 0)


def test_an_installed_package_of_a_workspace_gives_way_to_the_copy(check, world):
    world.commit({"libs/cart/src/cart.py": "WHERE = 'copy'", **IGNORED})
    packages = environment(world.root / "venv")
    (packages / "cart.py").write_text("WHERE = 'installed'")
    (packages / "cart-1.dist-info").mkdir()
    (packages / "cart-1.dist-info/direct_url.json").write_text(json.dumps({"url": (world.root / "libs/cart").as_uri()}))
    assert check("where").output == "copy\n"


def test_without_an_environment_python_finds_the_copy_and_never_okstras_own(check, world, monkeypatch):
    world.commit({"src/cart/__init__.py": "WHERE = 'copy'"})
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin{os.pathsep}{world.bin}")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    output = check(["python3", "-c", f"{WHERE}; import okstra"]).output
    assert "copy\n" in output
    assert "No module named 'okstra'" in output


@pytest.mark.parametrize("sandbox", [Sandbox(), Sandbox(network=True), None])
def test_other_commands_in_a_throw_away_copy_get_the_same_dependencies(shop, world, sandbox):
    world.provide("bwrap")
    world.commit({"src/cart.py": "WHERE = 'copy'", **IGNORED})
    (environment(world.root / ".venv") / "cart.pth").write_text(f"{world.root}/src\n")
    with shop.worktree() as worktree, worktree.private_copy() as copy:
        world.write({"src/cart.py": "WHERE = 'checkout'"})
        for _ in range(2):
            assert shop.run("where; (: > .venv/x) 2> /dev/null", copy.path, sandbox=sandbox).output == "copy\n"
    assert not (world.root / ".venv/x").exists()


@pytest.mark.parametrize("has_vite", [False, True])
def test_node_loads_installed_modules_and_workspace_links_lead_into_the_copy(check, world, has_vite):
    world.provide("node")
    world.commit(
        {"packages/cart/index.js": "module.exports = 'checkout'", "packages/app/package.json": "{}", **IGNORED}
    )
    world.write({"node_modules/a.js": "module.exports = 1", "packages/app/node_modules/b.js": "module.exports = 2"})
    world.write({"node_modules/vite/index.js" if has_vite else "node_modules/.vite-temp/old": ""})
    (world.root / "node_modules/relative").symlink_to("../packages/cart")
    (world.root / "node_modules/absolute").symlink_to(world.root / "packages/cart")
    files = {
        "packages/cart/index.js": "module.exports = 'copy'",
        "packages/app/check.js": "console.log(['a', 'b', 'relative', 'absolute'].map(require).join())",
    }
    assert check("mkdir -p node_modules/.vite-temp/x && node packages/app/check.js", files).output == "1,2,copy,copy\n"


def test_go_builds_offline_from_the_users_module_cache(check, world, monkeypatch):
    world.provide("go")
    cache, module = world.home / "modules", "module example.com/tax\n"
    monkeypatch.setenv("GOMODCACHE", str(cache))
    world.write({cache / "example.com/tax@v1.0.0/tax.go": "package tax\nconst Rate = 7\n"})
    world.write({cache / "cache/download/example.com/tax/@v/v1.0.0.mod": module})
    world.write({cache / "cache/download/example.com/tax/@v/v1.0.0.ziphash": f"h1:{'A' * 43}="})
    main = 'package shop\nimport "example.com/tax"\nconst Rate = tax.Rate\n'
    world.commit({"go.mod": "module shop\ngo 1.20\nrequire example.com/tax v1.0.0\n", "main.go": main})
    assert check("GONOSUMDB=* go build -mod=mod -v .").output == "example.com/tax\nshop\n"


def test_a_link_named_like_dependencies_shows_nothing(check, world):
    world.commit({"a": "", **IGNORED})
    world.write({world.home / "private/key": "hush"})
    for name in (".venv", "node_modules"):
        (world.root / name).symlink_to(world.home / "private")
    assert "hush" not in check("cat .venv/key node_modules/key").output


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("time.sleep(30)", "time limit"),
        ("print('x' * 20_000_000)", "10 MB of output"),
        ("[os.fork() or os._exit(time.sleep(9) or 0) for _ in range(60)]; time.sleep(9)", "too many processes"),
        ("[_thread.start_new_thread(time.sleep, (9,)) for _ in range(400)]; time.sleep(9)", "too many processes"),
        ("os.fork(); held = b'x' * 70_000_000; time.sleep(9)", "memory limit of 0.1 GB"),
        ("signal.signal(signal.SIGXFSZ, signal.SIG_DFL); open('f', 'w').truncate(3 * 10**9)", "too large a file"),
    ],
)
def test_a_check_that_passes_a_cap_is_shown_as_such(check, world, monkeypatch, code, problem):
    monkeypatch.setattr(checks, "PROCESSES", 20)
    monkeypatch.setattr(checks, "MEMORY_BYTES", 100_000_000)
    world.commit({"a": ""})
    result = check(
        ["python3", "-c", f"import _thread, os, signal, time; {code}"], seconds=1 if "time" in problem else 60
    )
    assert result.exit_code is None
    assert problem in result.problem


def test_the_author_is_told_what_starts_in_the_sandbox(shop, world):
    world.provide("bwrap", "node")
    world.commit({"src/cart.py": "", "Cargo.toml": "", **IGNORED})
    packages = environment(world.root / ".venv")
    assert "Not there: `python3 -m pytest`, `cargo`." in check_tools(world.root)
    world.write({packages / "_pytest/__init__.py": "__version__ = '7.1'\n"})
    told = "\n".join(check_tools(world.root))
    for fact in (f"`python` {sys.version.split()[0]}", "`python3 -m pytest` 7.1", "read-only: .venv", "PYTHONPATH=src"):
        assert fact in told
    assert "`node`" not in told
    assert str(world.folder) not in told
