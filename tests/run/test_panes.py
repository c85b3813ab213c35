import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from tests.support.processes import eventually, is_alive
from tests.support.scripted import FAILURE, USUAL, writes
from tests.support.world import OKSTRA

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


class Server:
    """A tmux server of the test's own. The user sits in its pane %0."""

    def __init__(self, world, socket):
        self.world = world
        self.socket = socket
        self.inside = {"TMUX": f"{socket},1,0", "TMUX_PANE": "%0"}

    def __call__(self, *args):
        argv = ["tmux", "-S", self.socket, "-f", "/dev/null", *args]
        env = self.world.env | {"SHELL": str(self.world.bin / "sh")}
        return subprocess.run(argv, env=env, cwd=self.world.root, capture_output=True, text=True, check=True).stdout

    def start(self):
        self("new-session", "-d", "-x", "160", "-y", "50", "sh")

    def stop(self):
        pid = self("display-message", "-p", "#{pid}")
        self("kill-server")
        eventually(lambda: not is_alive(pid))

    def panes(self):
        return dict(row.split(" ", 1) for row in self("list-panes", "-a", "-F", "#{pane_id} #T").splitlines())

    def screen(self, pane="%0"):
        return self("capture-pane", "-p", "-J", "-S", "-", "-t", pane)


@pytest.fixture
def tmux(world):
    world.provide("tmux")
    folder = tempfile.mkdtemp()  # a socket's path has to be short
    server = Server(world, f"{folder}/tmux")
    server.start()
    yield server
    server.stop()
    shutil.rmtree(folder)


@pytest.fixture
def go(world, pair):
    """Beta analyses until this file exists."""
    path = world.folder / "go"
    pair.script("beta", analyse=USUAL["analyse"] | {"shell": f"while [ ! -e {path} ]; do sleep 0.1; done"})
    yield path
    path.touch()


def begin(world, tmux, *flags):
    run = world.start("run", FAILURE, "--panes", *flags, env=tmux.inside)
    eventually(lambda: any(title.startswith("beta analyse") for title in tmux.panes().values()), 60)
    return run


def test_each_call_has_a_titled_pane_that_closes_between_batches_and_before_a_question(world, pair, tmux, go):
    pair.script("alpha", write=writes(questions=[{"statement": "How heavy?", "findingId": "F-001"}]))

    with begin(world, tmux, "--workers", "alpha:#{pid},beta,report-writer") as run:
        assert list(tmux.panes().values())[1:] == ["alpha analyse (#{pid})", "beta analyse (default)"]
        assert tmux("display-message", "-p", "#{pane_id}") == "%0\n"
        eventually(lambda: "completed" in tmux.screen("%1"))
        tmux("split-window", "-d", "-t", "%1", "sh")
        go.touch()
        output = run.communicate()[0]

    steps = re.findall(r"PROGRESS: (?:phase-batch-cleanup )?(panes=\d|user-confirm)", output)
    assert (run.returncode, steps) == (3, ["panes=2", "panes=1", "panes=1", "user-confirm"])
    assert list(tmux.panes()) == ["%0", "%3"]
    assert "phase-batch-cleanup" in next(world.root.glob(".okstra/**/events-*")).read_text()


@pytest.mark.parametrize(("reply", "said"), [("yes", "Closed 1 pane."), ("no", "No pane of t is open.")])
def test_one_question_decides_whether_the_last_panes_stay(world, pair, tmux, reply, said):
    command = shlex.join([str(OKSTRA), "run", FAILURE, "--panes", "--task-id", "t"])
    tmux("send-keys", "-t", "%0", f"{command}; echo exit=$?", "Enter")
    eventually(lambda: "Type yes" in tmux.screen(), 60)
    tmux("send-keys", "-t", "%0", reply, "Enter")
    eventually(lambda: "exit=0" in tmux.screen())

    assert world.okstra("team", "teardown").stdout.strip() == said
    assert list(tmux.panes()) == ["%0"]


def test_teardown_closes_what_a_killed_run_left_and_nothing_of_another_task(world, pair, tmux, go):
    with begin(world, tmux, "--task-id", "t") as run:
        run.kill()
    world.okstra(
        "run", FAILURE, "--task-id", "other", "--workers", "alpha,alpha", "--quick", "--panes", env=tmux.inside
    )

    assert "No pane" in world.okstra("team", "teardown", "other").stdout
    assert "Closed 2 panes" in world.okstra("team", "teardown", "t").stdout


def test_teardown_reads_the_note_as_0_1_1_wrote_it(world, pair, tmux, go):
    with begin(world, tmux, "--task-id", "t") as run:
        run.kill()
    (note,) = world.root.glob(".okstra/**/state/tmux-error-analysis-001.json")
    note.write_text(f'{{"socket": "{tmux.socket}"}}')

    assert "Closed 2 panes" in world.okstra("team", "teardown", "t").stdout


def test_a_pane_that_got_the_same_id_from_a_new_server_is_never_closed(world, tmux, go):
    with begin(world, tmux, "--quick") as run:
        ids = list(tmux.panes())
        tmux.stop()
        tmux.start()
        for _ in ids[1:]:
            tmux("split-window", "-d", "sh")
        go.touch()
        run.communicate()

    assert run.returncode == 0
    assert "No pane" in world.okstra("team", "teardown").stdout
    assert sorted(tmux.panes()) == ids


def test_a_window_with_no_room_costs_only_the_pane(world, pair, tmux):
    tmux("resize-window", "-y", "2")

    assert "runs without a pane" in world.okstra("run", FAILURE, "--quick", "--panes", env=tmux.inside).stdout


def test_without_tmux_the_run_says_so_and_goes_on(world, pair):
    inside = {"TMUX": f"{world.folder}/gone,1,0"}
    assert "tmux is not installed" in world.okstra("run", FAILURE, "--quick", "--panes", env=inside).stdout
    world.provide("tmux")
    assert "not a tmux session" in world.okstra("run", FAILURE, "--task-id", "t", "--quick", "--panes").stdout
