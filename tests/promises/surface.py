"""The names that users' scripts rely on, as pairs of a place and a name that is found there."""

import json
import re
from collections import defaultdict
from pathlib import Path

import click
from pydantic import TypeAdapter

from okstra.agents.error_log import LoggedError
from okstra.crosscheck.answers import Analysis, Ballot, Grouping
from okstra.crosscheck.convergence.records import Converged, Group
from okstra.insight.audit.checks import Fault, Result
from okstra.model.questions import Question
from okstra.model.settings import Settings
from okstra.run import outcome
from okstra.run.reports import json_schema
from okstra.tasks.show import Exchange
from tests.support.commands import every_command, flags_of

PROMISED = Path(__file__).with_name("promised.txt")
_TYPES = {
    "settings": Settings,
    "error log": LoggedError,
    "answer to analyse": Analysis,
    "answer to group": Grouping,
    "answer to vote": Ballot,
    # The tour sees these too, but not every part and word of them.
    "question": Question,
    "final state": Converged,
    "convergence group": Group,
    "exchange": Exchange,
    "audit fault": Fault,
    "audit result": Result,
}
_KEYED_BY_DATA = re.compile(
    r"(\.(by(Task|Phase|Worker|Provider)|discoveredBy|largest|phaseStates)|okstra stats \.runs)$"
)


def declared():
    """Commands, flags and their choices, a run's exit codes, settings, and the keys and words of stored files."""
    for context in every_command():
        yield context.parent.command_path, context.info_name
        yield from ((context.command_path, flag) for flag in flags_of(context.command))
        for each in context.command.params:
            if isinstance(each.type, click.Choice):
                yield from ((f"{context.command_path} {each.opts[-1]}", choice) for choice in each.type.choices)
    endings = (each for each in vars(outcome).values() if isinstance(each, outcome.Ending))
    yield from (("exit code of a run", f"{each.exit_code}={each.outcome}") for each in endings)
    schemas = {name: json_schema(name) for name in ("record", "run-manifest", "task-manifest", "response")}
    schemas |= {name: TypeAdapter(kind).json_schema() for name, kind in _TYPES.items()}
    for name, schema in schemas.items():
        yield from in_schema(name, schema, schema.get("$defs", {}))


def in_schema(place, schema, definitions):
    if name := schema.get("$ref", "").rpartition("/")[2]:
        others = {key: value for key, value in definitions.items() if key != name}  # a type may hold itself
        yield from in_schema(place, definitions.get(name, {}), others)
    yield from ((place, json.dumps(word).replace(" ", "·")) for word in schema.get("enum", []))
    for inner in [*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(inner, dict):
            yield from in_schema(place, inner, definitions)
    for key, inner in schema.get("properties", {}).items():
        yield place, key
        yield from in_schema(f"{place}.{key}", inner, definitions)


def in_value(place, value):
    if isinstance(value, list):
        yield from (pair for item in value for pair in in_value(place, item))
    elif isinstance(value, dict) and _KEYED_BY_DATA.search(place):
        yield from in_value(f"{place}.*", list(value.values()))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield place.strip(), key
            yield from in_value(f"{place}.{key}", inner)


def promised():
    lines = (line.partition(": ") for line in PROMISED.read_text(encoding="utf-8").splitlines())
    return {(place, name) for place, _, names in lines for name in names.split()}


def promise(pairs):
    """It only adds. A name is taken back by hand, where a reviewer will see it."""
    PROMISED.touch()
    names = defaultdict(list)
    for place, name in sorted({*promised(), *pairs}):
        names[place].append(name)
    PROMISED.write_text("".join(f"{place}: {' '.join(names[place])}\n" for place in names), encoding="utf-8")
