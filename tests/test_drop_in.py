"""The GitHub action, the GitLab job and the pre-commit hook."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.support.commands import invocations, parse
from tests.support.reviews import both
from tests.support.scripted import CART, finds
from tests.support.world import CHECKOUT, OKSTRA, outside_program

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
GITLAB = (CHECKOUT / "docs/okstra-review.gitlab-ci.yml").read_text()


def test_the_action_and_the_workflow_that_uses_it_pass_actionlint(world):
    """Actionlint reads an action's inputs but not its steps, so those are also given to it as a job."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    world.git("init", "-q")
    workflow = (CHECKOUT / "docs/okstra-review.yml").read_text()
    world.write(
        {
            "action.yml": (CHECKOUT / "action.yml").read_text(),
            ".github/workflows/use.yml": workflow.replace("uses: OWNER/okstra@COMMIT", "uses: ./"),
            ".github/workflows/steps.yml": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}),
        }
    )

    subprocess.run([outside_program("actionlint")], cwd=world.root, env=world.env, check=True)
    assert [name for name, step in STEPS.items() if "${{" in step["run"]] == []


def run_step(world, name, **env):
    runner = {"RUNNER_OS": "Linux", "RUNNER_TEMP": str(world.folder), "GITHUB_OUTPUT": str(world.folder / "output")}
    command = ["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    return subprocess.run(command, cwd=world.root, env=world.env | runner | env, capture_output=True, text=True)


def test_the_action_hands_its_inputs_on_as_text_and_keeps_the_exit_code(world):
    okstra = world.folder / "okstra/python/bin/okstra"
    okstra.parent.mkdir(parents=True)
    okstra.write_text('#!/bin/sh\nprintf "%s|" "$@"; echo; [ "$1" = report ] || exit 4\n')
    okstra.chmod(0o755)
    inputs = {"PULL_REQUEST": "7", "FAIL_ON": "high", "MAX_CALLS": "30", "COMMENT": "true"}

    done = run_step(world, "Review", **inputs, ARGUMENTS="--quick\n\n--directive=$(touch it) *\n")

    review, report = (line.split("|")[:-1] for line in done.stdout.splitlines())
    assert " ".join(review[:-1]) == "review --pr 7 --fail-on high --max-calls 30 --comment --quick"
    assert (review[-1], done.returncode) == ("--directive=$(touch it) *", 4)
    assert [parse(words).info_name for words in (review, report)] == ["review", "report"]
    assert (world.folder / "output").read_text() == f"sarif-file={report[-1]}\n"


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"HAS_A_KEY": "false"}, "no secrets"),
        ({"PULL_REQUEST": ""}, "no pull request"),
        ({"COMMENT": "yes"}, "or false"),
    ],
)
def test_the_action_refuses_bad_inputs_before_it_installs_anything(world, wrong, words):
    right = {"HAS_A_KEY": "true", "PULL_REQUEST": "7", "COMMENT": "false"}

    assert run_step(world, "Check the inputs", **right).returncode == 0
    done = run_step(world, "Check the inputs", **right | wrong)
    assert (done.returncode, words in done.stdout) == (2, True)


def test_the_command_of_the_gitlab_job_parses():
    [command] = yaml.safe_load(GITLAB)["okstra-review"]["script"]

    assert [parse(words).info_name for words in invocations(command.replace("$CI_MERGE_REQUEST_IID", "7"))] == [
        "review"
    ]


@pytest.mark.parametrize("text", [STEPS["Install okstra and the agents"]["run"], GITLAB], ids=["github", "gitlab"])
def test_ci_installs_the_versions_of_the_agents_that_are_tested(text):
    tested = json.loads((CHECKOUT / "tests/support/agents/package.json").read_text())["dependencies"]

    installed = dict(re.findall(r"(@[\w-]+/[\w-]+)@([\d.]+)", text))

    assert installed == {name: tested[name] for name in ("@anthropic-ai/claude-code", "@openai/codex")}


@pytest.mark.slow
def test_the_hook_reviews_what_a_commit_would_record(world, pair):
    hooks = world.folder / "hooks"
    world.git("init", "-q", hooks)
    (hooks / ".pre-commit-hooks.yaml").write_text((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    world.git("add", "-A", cwd=hooks)
    world.git("commit", "-qm", "Hooks", cwd=hooks)
    source = {"repo": str(hooks), "rev": world.git("rev-parse", "HEAD", cwd=hooks), "hooks": [{"id": "okstra-review"}]}
    world.commit({".pre-commit-config.yaml": yaml.dump({"repos": [source]}), "cart.py": "", "other.py": "a = 1\n"})
    (world.bin / "okstra").symlink_to(OKSTRA)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=world.root, env=world.env, check=True)
    world.git("commit", "--amend", "-qm", "Nothing is staged, and that passes")
    assert not pair.calls()
    both(pair, analyse=[finds(), finds("Weight is None") | {"when": "+    weight = sum"}])
    world.write({"other.py": "harmless = 1\n"})
    world.git("commit", "-qam", "A sound change passes")
    world.write({"cart.py": CART, "other.py": "staged_for_later = 1\n"})
    world.git("add", "other.py")

    with pytest.raises(AssertionError, match=r"(?s)exit code: 4.*Weight is None"):
        world.git("commit", "-m", "Git makes an index for this one file", "cart.py")

    prompt = pair.calls("analyse")[-1].prompt
    assert ("+    weight = sum" in prompt, "staged_for_later" in prompt) == (True, False)
    assert world.git("log", "-1", "--format=%s") == "A sound change passes"


def test_the_gitlab_job_installs_the_glab_that_is_tested():
    [installed] = re.findall(r"glab=[\d.]+", GITLAB)

    assert f"conda {installed} " in (CHECKOUT / ".ci/run").read_text()
