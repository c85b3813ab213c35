"""What the agents answer in the feature demo: a script for each phase."""

from okstra.demo.agent import Asked, Json
from okstra.demo.feature import building, discovery, options, planning

SCRIPTS = {
    "requirements-discovery": discovery.answer,
    "implementation-option-selection": options.answer,
    "implementation-planning": planning.answer,
    "implementation": building.implement,
    "final-verification": building.verify,
}


def answer(asked: Asked) -> Json | None:
    if asked.call == "route":
        return {"phase": "requirements-discovery"}
    return SCRIPTS[asked.phase](asked) if asked.phase in SCRIPTS else None
