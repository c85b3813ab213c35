"""Running `okstra` without its start-up, which is most of what a command costs.

A server that has loaded okstra, and never runs a command, forks a process for each one. That process has the test's own
folder, environment and streams, and is entered as the installed command is.
"""

import atexit
import gc
import importlib
import itertools
import os
import pickle
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from functools import partialmethod
from pathlib import Path

_LOCALE = {"LANG": "C.UTF-8"}
_READ_AT_START_UP = ("PYTHON", "LANG", "LC_", "LD_")
_STREAMS = ("stdin", "stdout", "stderr")
_UNDERSTOOD = {*_STREAMS, "cwd", "env", "encoding", "start_new_session"}
_DIGITS = 12
_SELDOM_NEEDED = {"__main__", "acp_bridge", "demo", "hosts"}


class Servers(ExitStack):
    """Two that take turns. Each orders sets in its own way, so a prompt that depends on that is still found out."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._sockets, self._turns = folder, {}, itertools.cycle(range(2))

    def start(self, argv, **popen):
        """Like `Popen`. A command that needs what only a new interpreter would notice, such as a terminal, gets one."""
        at_start_up = {name: value for name, value in popen["env"].items() if name.startswith(_READ_AT_START_UP)}
        descriptors = [popen[name] for name in _STREAMS if isinstance(popen[name], int) and popen[name] >= 0]
        if sys.platform != "linux" or at_start_up != _LOCALE or descriptors or popen.keys() - _UNDERSTOOD:
            return subprocess.Popen(argv, **popen)
        return _Forked(self._next(), argv, **popen)

    def _next(self):
        if (turn := next(self._turns)) not in self._sockets:
            ours, theirs = socket.socketpair()
            argv = [sys.executable, "-P", __file__, str(theirs.fileno()), self._folder]
            pipes = dict.fromkeys(_STREAMS, subprocess.PIPE)  # so that Python sets them up as it would for a command
            with theirs:
                server = subprocess.Popen(argv, cwd="/", env=_LOCALE, pass_fds=[theirs.fileno()], **pipes)
            self.enter_context(server)
            self.enter_context(ours)
            assert ours.recv(1), server.stderr.read().decode()
            self._sockets[turn] = ours
        return self._sockets[turn]


class _Forked(subprocess.Popen):
    """A command that is the server's descendant, so that its id and then its exit code come over a socket."""

    def __init__(self, server, argv, *, cwd, env, start_new_session=False, **streams):
        self._server, self._request = server, (argv, Path(cwd).absolute(), env, start_new_session)
        super().__init__(argv, **streams)

    def _execute_child(self, *arguments):
        pipes = their_in, _, _, their_out, _, their_err = arguments[10:16]
        self._reports, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._server, [b"."], [their_in, their_out, their_err, theirs.fileno()])
        self._close_pipe_fds(*pipes)
        self._reports.sendall(pickle.dumps(self._request))
        self.pid = int(self._reports.recv(_DIGITS))

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._reports:
                self.returncode = int(self._reports.recv(_DIGITS))
        return self.returncode


def share_compiled_templates(folder):
    """Have Jinja keep what it compiles in that folder, for all processes of this test session."""
    from jinja2 import Environment, FileSystemBytecodeCache

    Environment.__init__ = partialmethod(Environment.__init__, bytecode_cache=FileSystemBytecodeCache(str(folder)))


def _load():
    import okstra
    from okstra.model.base import Model
    from okstra.store.files import decode

    package = Path(okstra.__file__).parent
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package.parent).with_suffix("").parts
        if _SELDOM_NEEDED.isdisjoint(parts):
            importlib.import_module(".".join(parts).removesuffix(".__init__"))
    models = [Model]
    for model in models:
        models += model.__subclasses__()
        model.model_rebuild(raise_errors=False)
    decode("naïve".encode())


def _serve(requests):
    requests.send(b".")
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.close()
            _attend(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _attend(*descriptors):
    """Run one command in a child, and say how that ended."""
    *streams, caller = descriptors
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with os.fdopen(caller, "rb", closefd=False) as request:
        argv, cwd, env, start_new_session = pickle.load(request)
    if not (child := os.fork()):
        if start_new_session:
            os.setsid()
        os.write(caller, b"%*d" % (_DIGITS, os.getpid()))
        os.close(caller)
        os._exit(_command(argv, cwd, env))
    os.closerange(0, len(streams))  # the command alone holds its streams
    ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    with suppress(ConnectionError):
        os.write(caller, b"%*d" % (_DIGITS, ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status))
        os.read(caller, 1)  # until the test has waited, it may send a signal, so no other process may get this id
    os.waitpid(child, 0)
    os._exit(0)


def _command(argv, cwd, env):
    """Do what Python does around a script, but for taking its objects apart at the end."""
    from okstra.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv, tempfile.tempdir = argv, None
    time.tzset()
    try:
        sys.exit(main())
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
        code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        return 120
    return code


if __name__ == "__main__":
    gc.disable()
    share_compiled_templates(sys.argv[2])
    _load()
    gc.freeze()
    gc.enable()
    _serve(socket.socket(fileno=int(sys.argv[1])))
