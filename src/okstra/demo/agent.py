"""The scripted agent. It is an ordinary `command` provider: a prompt on standard input, an answer on its output."""

import importlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


class Asked(NamedTuple):
    """One call, as the scripted agent sees it."""

    worker: str
    phase: str
    call: str
    prompt: str
    fields: frozenset[str]
    """The keys of the answer that is wanted."""
    items: dict[str, str]
    """Titles by id."""


def cite(path: str, quote: str) -> Json:
    """A citation of the line on which `quote` stands in the agent's folder."""
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return {"path": path, "line": next(n for n, line in enumerate(lines, 1) if quote in line), "quote": quote}


def examined(prompt: str) -> list[Json]:
    """A line that the prompt does not show from each module in the agent's folder, as a sign that it was read."""
    cited = []
    for path in sorted(Path().glob("*.py")):
        lines = (line.strip() for line in path.read_text(encoding="utf-8").splitlines())
        cited += [cite(path.name, line) for line in lines if " " in line and line not in prompt][:1]
    return cited


def finding(title: str, severity: str, detail: str, *evidence: Json) -> Json:
    return {"title": title, "severity": severity, "detail": detail, "evidence": evidence}


def agree(explanation: str, *evidence: Json) -> Json:
    return {"verdict": "agree", "explanation": explanation, "evidence": evidence}


def disagree(explanation: str, *evidence: Json) -> Json:
    basis = "counter-evidence" if evidence else "burden-not-met"
    return {"verdict": "disagree", "basis": basis, "explanation": explanation, "evidence": evidence}


def grouped(asked: Asked, *alike: list[str]) -> Json:
    """The answer to a `group` call, given the titles that belong together."""
    return {"groups": [[name for name, title in asked.items.items() if title in titles] for titles in alike]}


def ballot(asked: Asked, votes: dict[str, Json]) -> Json:
    """The answer to a `vote` call, given a vote for each title."""
    return {"votes": [{"id": name, **votes[title]} for name, title in asked.items.items() if title in votes]}


def cross_check(
    asked: Asked, titles: Collection[str], alike: list[list[str]], votes: Callable[[], dict[str, Json]]
) -> Json | None:
    """The answer to a `group` or `vote` call about findings with these titles, and None to any other call."""
    if not any(title in titles for title in asked.items.values()):
        return None
    return grouped(asked, *alike) if asked.call == "group" else ballot(asked, votes())


def ledger_of_answers(asked: Asked) -> list[Json]:
    """The supersession ledger of a rewritten plan, which says that a scripted writer cannot act on answers."""
    listed = re.search(r"`supersessionLedger`: one entry for each of these ids: (.*?)\.", asked.prompt)
    unchanged = {"result": "no-dependent-statement", "reason": "The demo's writer is scripted, and has one plan."}
    return [{"answerId": name, **unchanged} for name in (listed[1].split(", ") if listed else [])]


def id_of(asked: Asked, title: str) -> str:
    """The id under which a writer's prompt lists the finding with this title."""
    return next(line.split()[0] for line in asked.prompt.splitlines() if line.startswith("F-") and title in line)


def copy_files(source: Path, folder: Path) -> None:
    for path in source.rglob("*.txt"):
        copy = folder / path.relative_to(source).with_suffix("")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())


def _load(variable: str) -> Any:
    return json.loads(Path(os.environ[variable]).read_bytes()) if os.environ.get(variable) else {}


def main(demo: str, seconds: float) -> None:
    asked = Asked(
        worker=os.environ["OKSTRA_WORKER"],
        phase=os.environ["OKSTRA_PHASE"],
        call=os.environ["OKSTRA_CALL"],
        prompt=sys.stdin.buffer.read().decode(),
        fields=frozenset(_load("OKSTRA_SCHEMA")["properties"]),
        items={item["id"]: item.get("title", "") for item in _load("OKSTRA_ITEMS").get("items", [])},
    )
    answer = importlib.import_module(f"okstra.demo.{demo}").answer(asked)
    if answer is None:
        sys.exit("The demo's agents are scripted, and their script does not cover this.")
    if "examined" in asked.fields:
        answer = answer | {"examined": examined(asked.prompt)}
    time.sleep(seconds)
    print(json.dumps(answer))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
