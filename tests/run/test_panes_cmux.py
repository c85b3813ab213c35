import json
import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from tests.support.processes import eventually
from tests.support.scripted import FAILURE, USUAL
from tests.support.world import CHECKOUT, OKSTRA

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]
CMUX = CHECKOUT / ".tools/cmux/cmux_tui/bin/cmux-tui"


class Session:
    """A cmux session of the test's own, which listens only on its socket. The user sits in its first terminal."""

    def __init__(self, world, folder):
        self.socket = f"{folder}/cmux"
        self.env = world.env | {"SHELL": str(world.bin / "sh"), "TMPDIR": folder, "XDG_RUNTIME_DIR": folder}
        argv = [CMUX, "--headless", "--ephemeral", "--socket", self.socket]
        self.server = subprocess.Popen(argv, env=self.env, cwd=world.root, stdin=subprocess.DEVNULL)
        eventually(lambda: self.run("pane", "list").returncode == 0)
        self.user = self("workspace", "create")["value"]
        self.inside = {"CMUX_TUI_SOCKET": self.socket, "CMUX_TUI_TERMINAL_ID": self.user["terminal_id"]}

    def run(self, *args):
        return subprocess.run([CMUX, "--socket", self.socket, "--json", *args], env=self.env, capture_output=True)

    def __call__(self, *args):
        done = self.run(*args)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def stop(self):
        if self.server.poll() is None:
            for terminal in self.terminals():
                self.run("terminal", terminal, "close")
            self.server.terminate()
            self.server.wait()

    def terminals(self):
        return {terminal["id"] for terminal in self("terminal", "list")}

    def titled(self):
        return {tab["name"]: tab for tab in self("tab", "list") if tab["name"]}

    def screen(self, terminal):
        return self("terminal", terminal, "screen", "read")["text"]

    def type(self, line):
        self("terminal", self.user["terminal_id"], "write", "--text", f"{line}\n")


@pytest.fixture
def cmux(world):
    if not CMUX.exists():
        pytest.skip("cmux is not installed")
    folder = tempfile.mkdtemp()  # a socket's path has to be short
    session = Session(world, folder)
    yield session
    session.stop()
    shutil.rmtree(folder)


@pytest.fixture
def go(world, pair):
    """Beta analyses until this file exists."""
    path = world.folder / "go"
    pair.script("beta", analyse=USUAL["analyse"] | {"shell": f"while [ ! -e {path} ]; do sleep 0.1; done"})
    yield path
    path.touch()


def begin(world, cmux, *flags, panes=2):
    run = world.start("run", FAILURE, "--panes", *flags, env=cmux.inside)
    eventually(lambda: len(cmux.titled()) == panes and len(cmux.terminals()) == 1 + panes, 60)
    return run


def test_each_call_has_a_titled_pane_and_what_the_user_opened_in_one_stays(world, cmux, go):
    with begin(world, cmux, "--workers", "alpha,beta,beta", panes=3) as run:
        eventually(lambda: cmux("screen", "list")[0]["layout"]["root"]["second"]["ratio"] == pytest.approx(1 / 3))
        assert cmux("pane", cmux.user["pane_id"], "show")["focused"]
        alpha = cmux.titled()["alpha analyse (default)"]
        eventually(lambda: "completed" in cmux.screen(alpha["content_id"]))
        own = cmux("pane", alpha["pane_id"], "run", "--name", alpha["name"], "--", "sh")["value"]
        go.touch()
        output = run.communicate()[0]

    assert (run.returncode, re.findall(r"panes=\d", output)[0]) == (0, "panes=3")
    assert cmux.terminals() == {cmux.user["terminal_id"], own["terminal_id"]}
    assert len(cmux("pane", "list")) == 2


def test_typed_inside_cmux_the_last_panes_can_stay_until_teardown(world, pair, cmux):
    user = cmux.user["terminal_id"]
    command = shlex.join([str(OKSTRA), "run", FAILURE, "--panes", "--quick", "--task-id", "t"])
    cmux.type(f"cd {world.root}; {command}; echo exit=$?")
    eventually(lambda: "Type yes" in cmux.screen(user).replace("\n", ""), 60)
    cmux.type("yes")
    eventually(lambda: "exit=0" in cmux.screen(user))

    assert "Closed " in world.okstra("team", "teardown", "t").stdout
    assert cmux.terminals() == {user}


def test_teardown_closes_what_a_killed_run_left_and_nothing_of_another_task(world, cmux, go):
    with begin(world, cmux, "--task-id", "t") as run:
        run.kill()
    world.okstra("run", FAILURE, "--task-id", "u", "--workers", "alpha,alpha", "--quick", "--panes", env=cmux.inside)
    cmux("tab", cmux.titled()["beta analyse (default)"]["id"], "close")  # which leaves its terminal running

    assert "No pane of u" in world.okstra("team", "teardown", "u").stdout
    assert "Closed 2 panes" in world.okstra("team", "teardown", "t").stdout
    assert cmux.terminals() == {cmux.user["terminal_id"]}


def test_a_session_that_has_gone_costs_only_the_panes(world, pair, cmux):
    cmux.stop()

    output = world.okstra("run", FAILURE, "--task-id", "t", "--quick", "--panes", env=cmux.inside).stdout
    assert "runs without a pane. cmux does not respond." in " ".join(output.split())
    assert "No pane of t" in world.okstra("team", "teardown", "t").stdout
