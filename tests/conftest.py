import gc
import os
import signal
from contextlib import ExitStack, chdir
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from tests.support.agents import MODELS, install
from tests.support.github import GitHubStandIn
from tests.support.gitlab import GitLabStandIn
from tests.support.in_process import as_the_command
from tests.support.scripted import CART, Agents
from tests.support.standin import StandIn
from tests.support.warm import Servers, share_compiled_templates
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command does


@pytest.fixture(scope="session", autouse=True)
def _warm(request, tmp_path_factory):
    """The quick tests alone start too few commands to pay for the servers."""
    templates = tmp_path_factory.mktemp("templates")
    share_compiled_templates(templates)
    with Servers(templates) as servers:
        World.servers = servers if any(item.get_closest_marker("slow") for item in request.session.items) else None
        yield


@pytest.fixture
def world(tmp_path):
    return World(tmp_path.resolve())


@pytest.fixture
def agents(world):
    """Scripted agents, none defined yet, in a world whose repository holds `cart.py`."""
    world.commit({"cart.py": CART})
    return Agents(world)


@pytest.fixture
def pair(agents):
    """The agents `alpha` and `beta`, who find the same thing and agree with everything."""
    agents.add("alpha")
    agents.add("beta")
    return agents


@pytest.fixture
def inside(world, monkeypatch):
    """The world, with this process moved into it, for tests that call okstra's functions directly."""
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(world.root)
    return world


@pytest.fixture
def quickly(inside):
    """`world.okstra` and `world.json` run in this process, which spares each command its start-up."""

    def okstra(*args, cwd=None, env=None, **options):
        with chdir(cwd or inside.root), patch.dict(os.environ, inside.env | (env or {}), clear=True):
            return as_the_command(*args, **options)

    inside.okstra = okstra


@pytest.fixture
def team(world, pair, quickly):
    """`alpha` and `beta` plan and verify, and `coder` executes. Commands run in the real sandbox."""
    world.provide("bwrap")
    pair.add("coder", {"read_only": False})
    world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
    return pair


@pytest.fixture
def real_agent(inside, monkeypatch):
    """`real_agent(name, script)` installs that program in the world, and returns the stand-in API that it talks to."""
    with ExitStack() as servers:

        def start(name, script=()):
            api = servers.enter_context(StandIn(script, MODELS))
            install(inside, name, api.url)
            for variable, value in inside.env.items():
                monkeypatch.setenv(variable, value)
            return api

        yield start


@pytest.fixture
def github(world):
    with GitHubStandIn(world) as server:
        yield server


@pytest.fixture
def gitlab(world):
    with GitLabStandIn(world) as server:
        yield server


@pytest.fixture(params=["github", "gitlab"])
def forge(request):
    """Each of the two stand-ins in turn."""
    return request.getfixturevalue(request.param)


def pytest_configure():
    """Under nohup or in the background these are ignored. Children would inherit that, but not a handler."""
    for stop in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(stop) == signal.SIG_IGN:
            signal.signal(stop, lambda *_: None)


def pytest_collection_finish():
    gc.freeze()  # the modules and tests stay to the end, so spare the collector from going over them


def pytest_collection_modifyitems(config, items):
    """Outside data is no part of the project, so the tests that read it exist only where it is given."""
    if not os.environ.get("OKSTRA_DATA"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("outside_data")])
        items[:] = [item for item in items if not item.get_closest_marker("outside_data")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr[-1]}"
    return report
