import pytest

from tests.promises.archive import CURRENT, unpack
from tests.promises.surface import declared, printed, promised


def is_printed(pair):
    return " --json" in pair[0]


def test_no_command_flag_setting_or_stored_key_has_disappeared():
    assert {pair for pair in promised() if not is_printed(pair)} - set(declared()) == set()


@pytest.mark.slow
def test_no_key_has_disappeared_from_what_commands_print(world):
    unpack(CURRENT, world)

    assert set(filter(is_printed, promised())) - set(printed(world)) == set()
