"""Commands run in this process, which is much quicker. They need the `inside` fixture."""

import json
from subprocess import CompletedProcess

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


def as_the_command(*args, code=0, stdin=""):
    """Stands in for `World.okstra`, in tests that take many commands to get anywhere."""
    result = CliRunner().invoke(okstra, list(map(str, args)), input=stdin)
    done = CompletedProcess(args, result.exit_code, result.stdout, result.stderr)
    if isinstance(error := result.exception, OkstraError):
        done.returncode, done.stderr = error.exit_code, f"{done.stderr}{error}"
    elif isinstance(error, Exception):
        raise error
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done
