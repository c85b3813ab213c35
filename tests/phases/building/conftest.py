import pytest


@pytest.fixture
def team(world, pair):
    """`alpha` and `beta` plan and verify, and `coder` executes. Commands run in the real sandbox."""
    world.provide("bwrap")
    pair.add("coder", {"read_only": False})
    world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
    return pair
