"""Digests of a plan and of its parts."""

import json
from collections.abc import Mapping

from okstra.model.base import Model
from okstra.model.plan_record import Plan
from okstra.rules.text import digest


def digest_of(*parts: object) -> str:
    """Of any JSON values and records, whatever the order of their keys."""
    return digest(json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_plain))


def _plain(record: Model) -> object:
    return record.model_dump(mode="json")


def plan_digest(stored: Mapping[str, object]) -> str:
    """Of the plan as it stands in a record, so that an edit counts even where reading would pass over it."""
    return digest_of({key: value for key, value in stored.items() if key != "digest"})


def sealed(plan: Plan) -> Plan:
    return plan.but(digest=plan_digest(plan.model_dump(mode="json")))
