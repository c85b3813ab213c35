import asyncio
import os
import signal
import subprocess
import sys

import pytest

from okstra.model.errors import Failed
from okstra.workspace import lines
from okstra.workspace.process import Limits, StopProcess, recover_process, run_process
from okstra.workspace.watchdog import family
from tests.support.processes import BREEDER, eventually, survivors

pytestmark = pytest.mark.slow

PLENTY = Limits(60)


def python(folder, code, *args, limits=PLENTY, **options):
    defaults = {"cwd": folder, "env": {}, "stdin": None, "stdout": folder / "out", "stderr": None}
    return run_process([sys.executable, "-S", "-c", code, *map(str, args)], limits=limits, **defaults | options)


def run(*args, **options):
    return asyncio.run(python(*args, **options))


async def appears(path):
    await asyncio.to_thread(eventually, path.exists)


def test_a_program_gets_its_folder_environment_and_input(tmp_path):
    (tmp_path / "in").write_text("hello")
    code = "import os, sys; print(os.getcwd(), os.environ['A'], sys.stdin.read()); sys.exit('oh')"
    ended = run(tmp_path, code, env={"A": "é"}, stdin=tmp_path / "in", stderr=tmp_path / "err")
    assert (ended.ending, ended.code) == ("exited", 1)
    assert (tmp_path / "out").read_text() == f"{tmp_path} é hello\n"
    assert (tmp_path / "err").read_text() == "oh\n"


def test_a_program_is_looked_for_on_the_path_that_it_is_given(world):
    def start(name):
        files = {"stdin": None, "stdout": world.root / "out", "stderr": None}
        return asyncio.run(run_process([name], cwd=world.root, env=world.env, limits=PLENTY, **files))

    assert start("true").code == 0
    missing = start("date")
    assert (missing.ending, missing.code, missing.detail) == ("not-started", None, "date: No such file or directory")


def test_lines_arrive_whole_and_may_be_long(tmp_path):
    seen = []
    run(
        tmp_path,
        r"import os; os.write(1, 'a\u2028b\n\n'.encode()); print('x' * 5_000_000); print(end='z')",
        on_lines=seen.append,
    )
    assert [line for lines in seen for line in lines.split("\n")] == ["a\u2028b", "", "x" * 5_000_000, "z"]


def test_a_line_too_long_to_hold_is_counted_and_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE_BYTES", 2_000_000)
    seen = []
    ended = run(tmp_path, "print('a'); print('x' * 3_000_000); print('b')", on_lines=seen.append)
    assert (seen, ended.skipped_lines) == (["a", "b"], 1)


def test_a_secret_never_reaches_the_file_even_when_it_comes_in_pieces(tmp_path):
    code = (
        "import os, time\nfor piece in (b'key sk-ab', b'cdef', b'gh! sk-abcdefgh'): os.write(1, piece); time.sleep(.05)"
    )
    run(tmp_path, code, secrets=["sk-abcdefgh"])
    assert (tmp_path / "out").read_text() == "key [redacted]! [redacted]"


@pytest.mark.parametrize("before", ["", "word " * 30_000], ids=["a short line", "a long line"])
def test_a_key_of_a_known_form_never_reaches_the_file_and_other_bytes_do(tmp_path, before):
    (tmp_path / "before").write_text(before)
    pieces = "(open(sys.argv[1], 'rb').read(), b'\\xff gh', b'p_' + b'aB3dE6gH' * 4, b'tail, and on')"
    code = f"import os, sys, time\nfor piece in {pieces}: os.write(1, piece); time.sleep(.05)"
    run(tmp_path, code, tmp_path / "before", secrets=[])
    assert (tmp_path / "out").read_bytes() == before.encode() + b"\xff ghp_[redacted], and on"


def test_descendants_that_hold_the_output_open_end_with_the_program(tmp_path):
    ended = run(tmp_path, BREEDER + "print('done')", tmp_path / "pids")
    assert (ended.code, (tmp_path / "out").read_text()) == (0, "done\n")
    assert survivors(tmp_path / "pids") == []


def test_cancelling_ends_one_family_and_leaves_the_other(tmp_path):
    async def scenario():
        tasks = {}
        for name in "ab":
            started = python(tmp_path, BREEDER + "time.sleep(120)", tmp_path / name, stdout=tmp_path / f"{name}.out")
            tasks[name] = asyncio.create_task(started)
            await appears(tmp_path / name)
        tasks["a"].cancel()
        await asyncio.wait([tasks["a"]])
        return len(survivors(tmp_path / "a")), len(survivors(tmp_path / "b"))

    assert asyncio.run(scenario()) == (0, 4)
    assert survivors(tmp_path / "b") == []


@pytest.mark.parametrize(
    ("code", "limits", "ending"),
    [
        ("import time; time.sleep(60)", Limits(0.2, extend=True), "deadline"),
        ("import time; time.sleep(60)", Limits(60, stall_seconds=0.2), "stalled"),
        ("while True: print('x' * 999)", Limits(60, output_bytes=100_000), "output-cap"),
        ("print('x' * 999)", Limits(60, output_bytes=100), "output-cap"),
    ],
)
def test_a_limit_ends_the_program(tmp_path, code, limits, ending):
    ended = run(tmp_path, code, limits=limits)
    assert (ended.ending, ended.code) == (ending, None)
    assert (tmp_path / "out").stat().st_size <= limits.output_bytes


def test_flowing_output_moves_the_deadline_once(tmp_path):
    code = "import time\nwhile True: print(flush=True); time.sleep(.02)"
    ended = run(tmp_path, code, limits=Limits(3, extend=True))
    assert ended.ending == "deadline"
    assert ended.duration_ms >= 3500


def test_the_reader_can_stop_the_program(tmp_path):
    def stop(line):
        raise StopProcess

    assert run(tmp_path, "import time; print(flush=True); time.sleep(60)", on_lines=stop).ending == "stopped"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_cannot_be_kept_is_a_failure_in_words(tmp_path):
    (tmp_path / "out").symlink_to("/dev/full")
    with pytest.raises(Failed, match="No space left"):
        run(tmp_path, "print('x')")


def test_a_program_that_kills_its_watchdog_is_ended_all_the_same(tmp_path):
    code = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(.5); "
    code += "os.kill(os.getppid(), 9); time.sleep(60)"
    ended = run(tmp_path, code)
    assert ended.ending == "watchdog-failed"
    assert "ended by signal 9" in ended.detail
    eventually(lambda: not survivors(tmp_path / "pid"), 5)
    assert run(tmp_path, "pass").code == 0


def test_a_watchdog_that_crashes_gives_its_cause(tmp_path):
    ended = run(tmp_path, "pass", limits=Limits("soon"))
    assert ended.ending == "watchdog-failed"
    assert "TypeError: unsupported operand" in ended.detail


def test_a_program_leads_its_own_session_and_inherits_no_ignored_signal(world):
    files = {"stdin": None, "stdout": world.root / "out", "stderr": None}
    argv = ["sh", "-c", "test $(ps -o sid= -p $$) = $$ && kill -PIPE $$"]
    assert asyncio.run(run_process(argv, cwd=world.root, env=world.env, limits=PLENTY, **files)).code == -signal.SIGPIPE


OWNER = """
import asyncio, sys
from pathlib import Path
from okstra.workspace.process import Limits, run_process
asyncio.run(run_process([sys.executable, "-S", "-c", sys.argv[1], "pids"], cwd=Path(), env={}, stdin=None,
                        stdout=Path("out"), stderr=None, limits=Limits(60), receipt=Path("receipt")))
"""


def kill_owner_of(code, folder):
    with subprocess.Popen([sys.executable, "-c", OWNER, code], cwd=folder, start_new_session=True) as owner:
        eventually((folder / "pids").exists)
        os.killpg(owner.pid, signal.SIGKILL)


def test_nothing_outlives_a_killed_okstra(tmp_path):
    kill_owner_of(BREEDER + "time.sleep(120)", tmp_path)
    eventually(lambda: not survivors(tmp_path / "pids"), 5)
    assert asyncio.run(recover_process(tmp_path / "receipt", tmp_path / "out", print)).ending == "stopped"


def test_a_program_that_finished_as_okstra_died_is_recovered(tmp_path):
    kill_owner_of("import time; open('pids', 'w'); time.sleep(.1); print('answer')", tmp_path)
    seen = []
    ended = asyncio.run(recover_process(tmp_path / "receipt", tmp_path / "out", seen.append))
    assert (ended.code, seen) == (0, ["answer"])


def test_a_program_that_never_started_is_not_recovered(tmp_path):
    assert asyncio.run(recover_process(tmp_path / "receipt", tmp_path / "out", print)) is None


def test_a_family_is_ended_from_the_top_so_that_no_parent_goes_on_after_its_child(monkeypatch):
    signalled = []
    monkeypatch.setattr(family, "_parents_from_proc", lambda: {2: 7, 7: 15, 15: os.getpid(), 4: 3})
    monkeypatch.setattr(os, "kill", lambda pid, _: signalled.append(pid))
    family.Family(15, adopts_orphans=True).signal(signal.SIGTERM)
    assert signalled == [15, 7, 2, -15]
