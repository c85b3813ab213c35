"""One folder a task type. A folder is named after its type, exposes `PHASE`, and is found by that name.

A folder whose name starts with `_` holds what several phases share.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from okstra.model.errors import Refused

if TYPE_CHECKING:
    from okstra.lead.phase import Phase


def phase_names() -> list[str]:
    return sorted(module.parent.name.replace("_", "-") for module in Path(__file__).parent.glob("[!_]*/__init__.py"))


def load_phase(name: str) -> "Phase":
    if name not in phase_names():
        raise Refused(f"There is no task type “{name}”.", f"Use one of: {', '.join(phase_names())}.")
    phase: Phase = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").PHASE
    return phase
