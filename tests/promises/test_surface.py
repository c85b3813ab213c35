import inspect

import pytest

from tests.promises import tour
from tests.promises.archive import LATEST, unpack
from tests.promises.surface import declared, promised
from tests.support.commands import every_command, flags_of


def needs_the_tour(pair):
    return pair[0].startswith(tour.SEEN)


def gives_json(command):
    return "--json" in flags_of(command) or "say_json" in inspect.getsource(command.callback)


def test_no_command_flag_setting_exit_code_or_stored_key_has_disappeared():
    assert {pair for pair in promised() if not needs_the_tour(pair)} - set(declared()) == set()


def test_the_tour_visits_every_command_that_gives_json():
    giving = {context.command_path for context in every_command() if gives_json(context.command)}

    assert giving - set(map(tour.name_of, tour.COMMANDS)) == {"okstra schema"}  # what that prints is declared


@pytest.mark.slow
def test_no_key_or_exit_code_has_disappeared_from_commands_and_tools(inside):
    agents = unpack(LATEST, inside)

    assert set(filter(needs_the_tour, promised())) - set(tour.seen(inside, agents)) == set()
