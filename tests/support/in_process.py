"""Commands run in this process, which is much quicker. They need the `inside` fixture."""

import json

import pytest
from click.testing import CliRunner

from okstra.cli.root import okstra
from okstra.model.errors import OkstraError


def cli(*args):
    return CliRunner().invoke(okstra, args, catch_exceptions=False)


def printed(*args):
    return json.loads(cli(*args, "--json").stdout)


def refusal(*args):
    with pytest.raises(OkstraError) as raised:
        cli(*args)
    assert raised.value.exit_code == 2
    return str(raised.value)
