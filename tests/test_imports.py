"""Commands import what they need late, so a cycle shows only in a fresh process that starts at the wrong module."""

import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("module", ["tasks.advance", "delivery.integration", "delivery.release_handoff"])
def test_it_can_be_the_first_import(module):
    subprocess.run([sys.executable, "-c", f"import okstra.{module}"], check=True)
