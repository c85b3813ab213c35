import sys
import tomllib
from importlib.metadata import PathDistribution

import pytest

from okstra.model.errors import Refused
from okstra.store.installation import install_command, require_extra
from tests.support.world import CHECKOUT

EXTRAS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", EXTRAS)
def test_every_extra_is_known_and_its_command_names_its_own_packages(extra):
    require_extra(extra, "This")

    assert all(line.partition(";")[0] in install_command(extra) for line in EXTRAS[extra])
    assert "okstra[" not in install_command(extra)


def test_a_missing_extra_is_refused_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)

    with pytest.raises(Refused, match=r"`okstra ui` needs the optional `ui` packages. Install them: .* uvicorn$"):
        require_extra("ui", "`okstra ui`")


@pytest.mark.parametrize(
    ("installer", "by_pipx", "begins"),
    [
        ("pip", False, "/py -m pip install"),
        ("uv", False, "uv pip install --python /py"),
        ("pip", True, "pipx inject okstra"),
    ],
)
def test_the_command_suits_the_way_okstra_was_installed(tmp_path, monkeypatch, installer, by_pipx, begins):
    prefix = tmp_path / "okstra"
    prefix.mkdir()
    (prefix / "INSTALLER").write_text(f"{installer}\n")
    (prefix / "METADATA").write_text("Name: okstra\nRequires-Dist: click\nRequires-Dist: mcp>=2; extra == 'mcp'\n")
    if by_pipx:
        (prefix / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "executable", "/py")
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: PathDistribution(prefix))

    assert install_command("mcp") == f"{begins} 'mcp>=2'"
