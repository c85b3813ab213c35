import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from okstra.cli.commands import FRONT_PAGE
from okstra.cli.flag_groups import TOPICS
from tests.support.commands import every_command, flags_of, invocations, parse
from tests.support.in_process import cli, refusal
from tests.support.world import OKSTRA

COMMANDS = {context.command_path: context for context in every_command()}


def too_wide(text):
    return [line for line in text.splitlines() if len(line) > 80]


def test_the_front_page_fits_one_screen_with_the_prompt_below_it(world):
    page = world.okstra("--help").stdout

    assert len(page.splitlines()) < 24
    assert not too_wide(page)
    assert [name for names in FRONT_PAGE.values() for name in names if f" {name} " not in page] == []
    assert world.okstra().stdout == cli("help").stdout == page


def test_help_all_lists_every_command():
    page = cli("help", "--all").stdout

    assert not too_wide(page)
    listed = sorted(line.split()[0] for line in page.splitlines() if line.startswith(" "))
    assert listed == [context.info_name for context in COMMANDS.values() if not context.parent.parent]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_explains_its_flags_in_80_columns_and_has_an_example_that_parses(name):
    context = COMMANDS[name]
    command = context.command

    assert not too_wide(context.get_help())
    assert len(command.get_short_help_str(200)) < 60
    assert [each.name for each in command.params if each.param_type_name == "option" and not each.help] == []
    examples = [parse(args).command_path for args in invocations(command.epilog.removeprefix("Example: "))]
    assert any(f"{example} ".startswith(f"{name} ") for example in examples)


@pytest.mark.parametrize(
    ("name", "needed"),
    [("run", {"--repro", "--max-cost", "--dry-run"}), ("review", {"--branch", "--pr", "--fail-on", "--dry-run"})],
)
def test_the_first_screen_of_help_has_the_common_flags_whole(name, needed):
    screen = "\n".join(COMMANDS[f"okstra {name}"].get_help().splitlines()[:24])

    common, _, following = screen.partition("Common options:\n")[2].partition("\n\n")
    assert needed <= set(common.split())
    assert following


@pytest.mark.parametrize("name", ["run", "review", "next", "revise", "batch"])
def test_grouped_help_lists_each_flag_once_and_few_in_a_group(name):
    context = COMMANDS[f"okstra {name}"]

    parts = context.get_help().partition("Common options:")[2].split("\n\n")
    groups = [re.findall(r"(?m)^  (--[\w-]+)", part) for part in parts]
    options = [each.opts[0] for each in context.command.params if each.param_type_name == "option"]
    assert sorted(flag for group in groups for flag in group) == sorted(options)
    assert max(map(len, groups)) < 10


def test_the_topics_of_help_name_only_real_flags():
    real = {flag for context in COMMANDS.values() for flag in flags_of(context.command)}

    assert set(" ".join(TOPICS.values()).split()) <= real


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        (["revew"], "Did you mean `review`?"),
        (["Status"], "Did you mean `status`?"),
        (["help", "config", "shwo"], "Did you mean `show`?"),
        (["xyzzy"], "”. `okstra help --all` lists them all."),
        (["why is it slow?"], "okstra run 'why is it slow?'"),
    ],
)
def test_an_unknown_command_gets_the_nearest_one(typed, advice):
    assert advice in refusal(*typed)


@pytest.mark.slow
def test_bash_completes_commands_flags_and_tasks(world, quickly):
    world.write({"dev-7311.md": "# Rename the cart\n"})
    world.okstra("set-work-status", "dev-7311.md", "todo")
    (world.bin / "okstra").symlink_to(OKSTRA)

    def completed(line):
        words = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}"
        script = f'eval "$(okstra completion bash)"; {words}; _okstra_completion okstra; echo "${{COMPREPLY[@]}}"'
        return subprocess.check_output(["bash", "-c", script], cwd=world.root, env=world.env, text=True).split()

    assert completed("okstra rev") == ["review", "revise"]
    assert completed("okstra review --fail") == ["--fail-on"]
    assert completed("okstra status de") == ["dev-7311"]
    assert completed("okstra revew --fail") == []


def at_a_terminal(world, *args, env):
    ours, theirs = pty.openpty()
    printed = b""
    with world.start(*args, stdout=theirs, stderr=theirs, env={"TERM": "xterm-256color"} | env):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has closed
            while chunk := os.read(ours, 4096):
                printed += chunk
    os.close(ours)
    return printed.decode()


@pytest.mark.slow
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color_takes_the_colour_out_of_a_whole_run(world, pair, env, coloured):
    printed = at_a_terminal(world, "run", "checkout fails", "--quick", env=env)

    assert "confirmed" in printed
    assert bool(re.search(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]", printed)) is coloured


@pytest.mark.slow
@pytest.mark.parametrize(
    "args", [["--version"], ["--help"], ["help", "--all"], ["run", "--help"], ["schema", "record"]]
)
def test_a_closed_pipe_is_met_in_silence(world, args):
    reading, writing = os.pipe()
    os.close(reading)

    with world.start(*args, stdout=writing) as okstra:
        os.close(writing)
        assert okstra.stderr.read() == ""


@pytest.mark.parametrize("args", [["help", "--all"], ["status"], ["task-list"]])
def test_help_and_the_listings_load_no_pydantic(world, args):
    imports = world.okstra(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "okstra.cli.root" in imports
    assert "pydantic" not in imports
