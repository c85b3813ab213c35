"""Scripted agents for whole runs.

An agent has a step, or a list of steps, for each kind of call. A list is used up in order and its last step repeats,
except that a step with `when` is taken whenever those words are in the prompt. A step is a dict of:
`answer` (JSON to print) or `text`, `stderr`, `exit`, `sleep` (seconds) and `shell` (run first).
An analyser or critic reads its folder for `examined`, unless its `answer` has that key, as in `finds(examined=[])`.
A translator's step has `translate`, a format that each phrase is put through.
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import tomlkit

CART = "def total(cart):\n    weight = sum(item.weight for item in cart)\n    return price(cart) + weight // 10\n"
FAILURE = "checkout fails when the cart holds a gift card"
ANALYSE = ("run", FAILURE, "--task-type", "error-analysis")
"""For tests that count calls: it spares the one that chooses the first phase."""
THE_SUM = {"path": "cart.py", "line": 2, "quote": "weight = sum(item.weight for item in cart)"}
THE_RETURN = {"path": "cart.py", "line": 3, "quote": "return price(cart) + weight // 10"}
AGREE = {"verdict": "agree", "explanation": "It holds."}
DOUBT = {"verdict": "disagree", "basis": "burden-not-met", "explanation": "Not shown."}
REFUTE = {"verdict": "disagree", "basis": "counter-evidence", "explanation": "See the code.", "evidence": [THE_RETURN]}
CRASH = {"exit": 1, "stderr": "it fell over"}


def finding(title, severity="high", evidence=(THE_SUM,), **more):
    return {"title": title, "severity": severity, "evidence": list(evidence), **more}


def finds(*findings, **more):
    return {"answer": {"findings": [finding(each) if isinstance(each, str) else each for each in findings], **more}}


def votes(otherwise=AGREE, **by_title_words):
    """Vote on every item; on one whose title holds a keyword's name, with that keyword's vote."""
    return {"votes": by_title_words | {"": otherwise}}


def cause(*finding_ids, **more):
    texts = dict.fromkeys(("statement", "support", "strongestEvidenceAgainst", "disprovedBy"), "Weights are summed.")
    return {"id": "RC-1", "findingIds": list(finding_ids), "confidence": "high", **texts, **more}


def writes(**fields):
    """A write-up of an error analysis."""
    words = {
        "headline": "A weight is missing.",
        "summary": "In short.",
        "symptom": FAILURE,
        "failureCondition": "Always.",
    }
    return {"answer": words | {"causes": [cause("F-001")]} | fields}


_CHOICE = [{"label": "Refuse them"}, {"label": "Ship them free", "effect": "They weigh nothing."}]
ASKS = [
    writes(questions=[{"statement": "What about gift cards?", "findingId": "F-001", "options": _CHOICE}]),
    writes(headline="As you decided.") | {"when": "Ship them free"},
]
"""A writer that asks C-001, and writes again once it is answered with 2."""
USUAL = {
    "route": {"answer": {"phase": "error-analysis"}},
    "analyse": finds("Weight is None"),
    "group": {"same_titles": True},
    "vote": votes(),
    "write": writes(),
}


class Agents:
    def __init__(self, world):
        self._world = world
        self._folder = world.folder / "agents"
        self._folder.mkdir()
        self._log = self._folder / "calls.jsonl"

    def add(self, name, settings=None, **steps):
        """Define a provider. With no --workers, the first three are the roster, and the first leads and writes."""
        self.script(name, **steps)
        agent = Path(__file__).with_name("scripted_agent.py")
        command = [sys.executable, "-IS", str(agent), str(self._folder / f"{name}.json"), str(self._log)]
        self._world.configure(
            tomlkit.dumps({"providers": {name: {"command": command, "read_only": True} | (settings or {})}})
        )

    def script(self, name, **steps):
        """Change what an agent does from now on."""
        path = self._folder / f"{name}.json"
        script = (json.loads(path.read_text()) if path.exists() else USUAL) | steps
        path.write_text(json.dumps({call: step if isinstance(step, list) else [step] for call, step in script.items()}))

    def calls(self, call=None, worker=None):
        """Those begun so far, each with its worker, call, prompt, items, cwd, env and pid."""
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        made = [SimpleNamespace(**json.loads(line)) for line in lines]
        return [each for each in made if call in (None, each.call) and worker in (None, each.worker)]

    def finished(self):
        """The calls in which the agent got to the end of its step."""
        return [each for each in self.calls() if (self._folder / f"{each.pid}.finished").exists()]


def record_of(result):
    """The record that a `--json` result points to."""
    return json.loads(Path(result["record"]).read_bytes())
