"""What the agents answer in the feature demo: a script for each phase, which returns None for any other's call."""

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
    return next(filter(None, (script(asked) for script in SCRIPTS.values())), None)
