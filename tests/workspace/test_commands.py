import pytest


def test_a_command_gives_its_exit_code_and_both_streams_as_plain_text(shop, world):
    result = shop.run(r"printf 'a\r\n\033[31mb\033[0m \377\n'; echo c >&2; exit 3", world.root)
    assert (result.exit_code, result.problem, result.output) == (3, None, "a\nb \ufffd\nc\n")


def test_a_list_is_not_read_by_the_shell(shop, world):
    assert shop.run(["echo", "$HOME; x"], world.root).output == "$HOME; x\n"


def test_a_crash_is_a_failure_and_not_a_problem_of_okstras(shop, world):
    assert shop.run("kill -ABRT $$", world.root).exit_code == 134


@pytest.mark.parametrize(
    ("command", "problem"),
    [("nosuch", "not found"), (["nosuch"], "not found"), ("./", "not executable"), ([], "empty"), ("a\0", "character")],
)
def test_a_command_that_cannot_start_has_no_exit_code(shop, world, command, problem):
    result = shop.run(command, world.root)
    assert result.exit_code is None
    assert problem in result.problem


def test_a_command_that_hangs_is_stopped(shop, world):
    result = shop.run("sleep 300", world.root, seconds=0.2)
    assert (result.exit_code, result.problem) == (None, "It was stopped at its time limit of 0.2 s.")


def test_long_output_keeps_its_head_and_tail(shop, world):
    lines = shop.run(["python3", "-c", "for n in range(99999): print('line', n)"], world.root).output.splitlines()
    assert (lines[0], lines[-1]) == ("line 0", "line 99998")
    assert len(lines) < 5000
    assert sum("bytes left out" in line for line in lines) == 1


def test_the_copys_place_is_taken_out_of_the_output(shop, world):
    world.commit({"app/cart.py": "raise SystemExit(__import__('os').path.abspath(__file__))"})
    with shop.worktree() as worktree, worktree.private_copy() as copy:
        assert shop.run("python3 app/cart.py; pwd", copy.path).output == "app/cart.py\n.\n"


def test_no_key_and_no_way_home_is_inherited(shop, world, monkeypatch):
    world.commit({"src/cart.py": "print('committed')"})
    world.write({"src/cart.py": "print('the checkout')"})
    keys = ("ANTHROPIC_API_KEY", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "npm_config__authToken")
    for name in (*keys, "PGPASSWORD", "MYAPIKEY"):
        monkeypatch.setenv(name, "hush")
    for name in ("PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "PWD", "OLDPWD"):
        monkeypatch.setenv(name, str(world.root / "src"))
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "kept")
    with shop.worktree(snapshot=shop.snapshot(uncommitted=False)) as worktree:
        output = shop.run("python3 -m cart; env", worktree.path).output
    assert output.startswith("committed\n")
    assert "TOKENIZERS_PARALLELISM=kept" in output
    assert "hush" not in output
    assert str(world.root) not in output
