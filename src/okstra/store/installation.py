"""This copy of okstra, and the optional packages that it was installed with."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from okstra.model.errors import Refused

_MODULES = {
    "acp": ["acp"],
    "graph": ["graphify"],
    "mcp": ["mcp.server.mcpserver"],
    "temporal": ["temporalio"],
    "ui": ["starlette", "uvicorn"],
}


def require_extra(extra: str, needed_by: str) -> None:
    """Refuse unless the packages of that optional extra are installed."""
    if not all(map(_can_import, _MODULES[extra])):
        raise Refused(f"{needed_by} needs the optional `{extra}` packages.", f"Install them: {install_command(extra)}")


def install_command(extra: str) -> str:
    """The command that installs an extra.

    It names the extra's own packages, never `okstra[extra]`: on an index, that name may be someone else's.
    """
    from importlib.metadata import distribution

    okstra = distribution("okstra")
    requirements = (line.partition(";") for line in okstra.requires or [])
    packages = [package.strip() for package, _, marker in requirements if extra in marker]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return shlex.join(["pipx", "inject", Path(sys.prefix).name, *packages])
    if (okstra.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])


def _can_import(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False
