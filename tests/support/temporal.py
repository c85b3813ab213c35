"""Temporal's own development server on loopback, and machines that share only it and a git remote."""

import asyncio
import os
import socket
import subprocess
from contextlib import ExitStack, suppress

from temporalio.client import Client

from tests.support.processes import eventually
from tests.support.scripted import Agents
from tests.support.world import World, outside_program

LOOPBACK = "127.0.0.1"
_NAMESPACES = [f"team-{number}" for number in range(12)]


def _free_port():
    """Below the range that the system hands out, so that nobody is given it while the server is down."""
    for port in range(20_000 + os.getpid() % 10_000, 32_000):
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise AssertionError("no port is free")


class Server:
    def __init__(self, folder):
        self._folder = folder
        self._program = outside_program("temporal")
        self.port = _free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        self.unused_namespaces = list(_NAMESPACES)

    def start(self):
        argv = [self._program, "server", "start-dev", "--headless", "--ip", LOOPBACK]
        argv += ["--port", str(self.port), "--db-filename", self._folder / "temporal.db"]
        argv += ["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF"]
        argv += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
        argv += [f"--namespace={name}" for name in _NAMESPACES]
        log = self._folder / "server.log"
        with log.open("w") as out:
            env = {"HOME": str(self._folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
            self._process = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
        eventually(lambda: f":{self.port}" in log.read_text() or self._process.poll() is not None, 120)
        assert self._process.poll() is None, log.read_text()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def history(self, namespace):
        """All that the server keeps of the namespace's workflows."""

        async def read():
            client = await Client.connect(self.address, namespace=namespace)
            histories = [each async for each in client.list_workflows().map_histories()]
            return b"".join(event.SerializeToString() for each in histories for event in each.events)

        return asyncio.run(read())


class Machine:
    """A world of its own, in which `okstra worker` serves scripted agents."""

    def __init__(self, folder, env, remote, scripts):
        self.world = World(folder)
        self.world.env |= env
        self.agents = Agents(self.world)
        for name, steps in scripts.items():
            self.agents.add(name, **steps)
        self._log = folder / "worker.log"
        with self._log.open("w") as out:
            arguments = ("worker", "--providers", ",".join(scripts), "--code-remote", remote)
            self.process = self.world.start(*arguments, stdout=out, stderr=out)

    @property
    def output(self):
        return self._log.read_text()

    def wait_until_serving(self):
        eventually(lambda: "Serving" in self.output or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.output


class Team(ExitStack):
    """The lead's world, which can run no agent itself, and the machines that join it."""

    def __init__(self, world, server):
        super().__init__()
        self._world = world
        self.namespace = server.unused_namespaces.pop()
        self.env = {"TEMPORAL_ADDRESS": server.address, "TEMPORAL_NAMESPACE": self.namespace}
        self.remote = world.folder / "remote.git"
        self.machines = []
        world.env |= self.env
        world.git("init", "-q", "--bare", self.remote)
        world.git("remote", "add", "origin", self.remote)
        for name in ("alpha", "beta"):
            world.configure(f'[providers.{name}]\nrunner = "temporal"\nread-only = true')

    def join(self, env=None, **scripts):
        folder = self._world.folder / f"machine-{len(self.machines)}"
        machine = Machine(folder, self.env | (env or {}), self.remote, scripts)
        self.machines.append(machine)
        self.callback(end, machine.process)
        machine.wait_until_serving()
        return machine

    def start(self, *args):
        process = self.enter_context(self._world.start(*args))
        self.callback(end, process)
        return process


def end(process):
    with suppress(ProcessLookupError):
        process.kill()
    process.wait()
