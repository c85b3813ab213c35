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
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partialmethod
from pathlib import Path

_LOCALE = {"LANG": "C.UTF-8"}
_READ_AT_START_UP = ("PYTHON", "LANG", "LC_", "LD_")
_SELDOM_NEEDED = {"__main__", "acp_bridge", "demo", "hosts", "temporal"}


class Servers(ExitStack):
    """Two that take turns. Each orders sets in its own way, so a prompt that depends on that is still found out."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._sockets, self._turns = folder, {}, itertools.cycle(range(2))

    def can_run(self, env):
        return {name: value for name, value in env.items() if name.startswith(_READ_AT_START_UP)} == _LOCALE

    def run(self, argv, cwd, env, stdin):
        """Like `subprocess.run` with text in and out."""
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = os.pipe(), os.pipe(), os.pipe()
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._next(), [b"."], [their_in, their_out, their_err, theirs.fileno()])
        for descriptor in (their_in, their_out, their_err):
            os.close(descriptor)
        with ours, ThreadPoolExecutor() as threads:
            ours.sendall(pickle.dumps((argv, Path(cwd).absolute(), env)))
            threads.submit(_write, our_in, stdin)
            out, err = threads.map(_read, (our_out, our_err))
            return subprocess.CompletedProcess(argv, int(ours.recv(8)), out, err)

    def _next(self):
        if (turn := next(self._turns)) not in self._sockets:
            ours, theirs = socket.socketpair()
            argv = [sys.executable, "-P", __file__, str(theirs.fileno()), self._folder]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)  # as each command will have
            with theirs:
                server = subprocess.Popen(argv, cwd="/", env=_LOCALE, pass_fds=[theirs.fileno()], **pipes)
            self.enter_context(server)
            self.enter_context(ours)
            assert ours.recv(1), server.stderr.read().decode()
            self._sockets[turn] = ours
        return self._sockets[turn]


def share_compiled_templates(folder):
    """Have Jinja keep what it compiles in that folder, for all processes of this test session."""
    from jinja2 import Environment, FileSystemBytecodeCache

    Environment.__init__ = partialmethod(Environment.__init__, bytecode_cache=FileSystemBytecodeCache(str(folder)))


def _write(descriptor, text):
    with suppress(BrokenPipeError), os.fdopen(descriptor, "w", encoding="utf-8") as pipe:
        pipe.write(text)


def _read(descriptor):
    with os.fdopen(descriptor, encoding="utf-8") as pipe:
        return pipe.read()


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
        argv, cwd, env = pickle.load(request)
    if not (child := os.fork()):
        os.close(caller)
        os._exit(_command(argv, cwd, env))
    os.write(caller, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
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
    sys.stdout.flush()
    sys.stderr.flush()
    return code


if __name__ == "__main__":
    gc.disable()
    share_compiled_templates(sys.argv[2])
    _load()
    gc.freeze()
    gc.enable()
    _serve(socket.socket(fileno=int(sys.argv[1])))
