import re
import subprocess

import pytest
import yaml

from okstra.cli.root import okstra
from okstra.hosts.skills import SKILLS, install, sealed, skill_text, uninstall
from okstra.store.catalog import read_catalog
from okstra.store.layout import Project
from tests.support.processes import eventually
from tests.support.scripted import FAILURE
from tests.support.standin import shell, text

pytestmark = pytest.mark.usefixtures("quickly")

FOLDERS = {"claude": ".claude/skills", "codex": ".agents/skills"}


def results(changes):
    return {change.path.parent.name: change.result for change in changes}


def test_install_writes_five_skills_for_each_host_and_uninstall_removes_them(world):
    assert "not on your PATH" in world.okstra("install").stdout

    for folder in FOLDERS.values():
        files = list((world.home / folder).glob("*/SKILL.md"))
        assert len(files) == 5
        for file in files:
            front = yaml.safe_load(file.read_text().split("---\n")[1])
            assert front["name"] == file.parent.name
            assert 50 < len(front["description"]) < 1024

    world.okstra("install", "--uninstall", "--host", "codex")
    assert [len(list((world.home / folder).iterdir())) for folder in FOLDERS.values()] == [5, 0]


def test_only_what_the_user_has_not_edited_is_replaced_or_removed(inside):
    install(["claude"])
    edited, appended, older, resaved, own = (inside.home / FOLDERS["claude"] / name / "SKILL.md" for name in SKILLS)
    edited.write_text(edited.read_text().replace("sleep 30", "sleep 5"))
    appended.write_text(appended.read_text() + "Answer in Korean.\n")
    older.write_text(sealed("An earlier version.\n"))
    resaved.write_text(resaved.read_text().rstrip(), newline="\r\n", encoding="utf-8-sig")
    own.write_bytes(b"\xff mine")
    (older.parent / "notes.md").touch()
    before = {file: file.read_bytes() for file in (edited, appended, own)}

    assert list(results(install(["claude"])).values()) == ["kept", "kept", "updated", "updated", "kept"]
    assert results(install(["claude"]))[older.parent.name] == "unchanged"
    assert list(results(uninstall(["claude"])).values()) == ["kept", "kept", "removed", "removed", "kept"]

    assert {file: file.read_bytes() for file in before} == before
    assert [file.name for file in older.parent.iterdir()] == ["notes.md"]


def test_claudes_own_choice_of_folder_is_followed(world):
    world.okstra("install", "--host", "claude", env={"CLAUDE_CONFIG_DIR": str(world.home / "work")})

    assert (world.home / "work/skills/okstra-run/SKILL.md").exists()


def test_a_folder_that_cannot_be_written_is_named(world):
    (world.home / ".claude").touch()

    assert ".claude/skills" in world.okstra("install", code=1).stderr


@pytest.mark.parametrize("name", SKILLS)
def test_every_command_and_flag_that_a_skill_names_exists(name):
    named = re.findall(
        r"okstra ([a-z-]+)([^`\n]*)", " ".join(re.findall(r"`[^`]+`", skill_text(name, "claude").replace("```", "`")))
    )

    assert named
    for word, rest in named:
        flags = {flag for option in okstra.get_command(None, word).params for flag in option.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags | {"--help"}


def test_only_codex_is_told_about_its_sandbox():
    assert ["sandbox" in skill_text("okstra-run", host) for host in FOLDERS] == [False, True]


# Claude Code is allowed to start a run; every other command has to be allowed by the skill itself.
# Codex gets no login shell, which would bring in the machine's PATH.
HOSTS = {
    "claude": ["claude", "--allowedTools", "Bash(okstra run *)", "--permission-mode", "default", "-p", "/okstra-run"],
    "codex": ["codex", "exec", "-s", "danger-full-access", "-c", "allow_login_shell=false", "$okstra-run"],
}


@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_the_real_host_loads_the_skills_starts_a_run_and_relays_its_question(world, curious, real_agent, host):
    def tasks():
        return read_catalog(Project(world.root, "shop")).tasks

    def model(request):
        """It types the commands that it finds in the skill, so it gets nowhere unless the host has loaded that."""
        given, done = request.text(), request.tool_results()

        def quoted(pattern):
            return re.search(pattern, given, re.DOTALL)[0].replace("TASK", tasks()[0].task.key if done else "")

        match len(done):
            case 0:
                return shell(quoted("okstra run - .*?\nEND_OF_BRIEF").replace("the brief", FAILURE))
            case 1:
                eventually(lambda: tasks()[0].latest.outcome != "running", 120)
                return shell(quoted("okstra status TASK --json"))
            case 2:
                return shell(quoted("okstra answer --relayed TASK --json"))
            case 3:
                return shell(quoted("okstra answer --relayed TASK C-001 'their words'"))
        return text("Done.")

    world.okstra("install")
    api = real_agent(host, model)
    *argv, skill = HOSTS[host]
    options = {"cwd": world.root, "env": world.env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    session = subprocess.run([*argv, f"{skill} {FAILURE}"], **options)

    assert "Done." in session.stdout, session.stderr
    assert all(name in api.requests[0].text() for name in SKILLS)
    started, status, questions, _ = api.requests[-1].tool_results()
    assert "running" in started
    assert "C-001" in status
    assert "What does a gift card weigh?" in questions
    (question,) = world.json("task-show")["questions"]
    assert (question["answer"]["text"], question["answer"]["via"]) == ("their words", "relayed")
