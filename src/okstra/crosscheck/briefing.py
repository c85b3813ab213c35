"""Rendering prompts. A phase's own template is used where its folder has one, and the shared one otherwise."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from okstra.crosscheck.findings import Finding
from okstra.model.base import Model
from okstra.model.code import BASE_FOLDER, CommandResult
from okstra.model.manifest import Inputs, Profile, RunOptions
from okstra.model.questions import answer_in_words, is_assumed
from okstra.model.settings import Settings
from okstra.text import one_line

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Briefing:
    """What every prompt of a run may draw on. It holds no time or absolute path, so a prompt repeats exactly."""

    profile: Profile
    folder: Path
    """The phase's own, with its templates."""
    inputs: Inputs
    options: RunOptions
    settings: Settings
    repro: CommandResult | None = None
    facts: Mapping[str, object] = field(default_factory=dict)
    """The phase's own inputs, as `given`, and what earlier steps of the run have found out."""
    unused: frozenset[str] = frozenset()
    """The phase's own answer fields that do not apply here."""

    @property
    def rounds(self) -> int:
        return self.settings.max_rounds or (1 if self.options.quick else self.profile.max_rounds)

    @property
    def asks_proof(self) -> bool:
        return bool(self.settings.prove) and self.profile.proves

    @property
    def unused_fields(self) -> frozenset[str]:
        """The answer fields that could only stay empty. Neither a prompt nor a schema names them."""
        brief = self.inputs.brief
        applies = {
            "findings.id": False,
            "findings.tickets": len(brief.tickets) > 1,
            "findings.proof": self.asks_proof,
            "findings.fix": self.asks_proof or self.profile.suggests_fixes,
            "votes.severity": self.profile.proves,
            "*.external": bool(self.inputs.mcp_servers),
            "endStateCoverage": self.profile.covers_brief and bool(brief.items),
            "expectedState": bool(brief.expected_state),
        }
        return self.unused | {name for name, is_used in applies.items() if not is_used}

    def knowing(self, **facts: object) -> "Briefing":
        """A copy with more facts for its templates."""
        return replace(self, facts={**self.facts, **facts})

    def prompt(self, name: str, **context: object) -> str:
        """Render the template of that name."""
        known = {**vars(self), "unused": self.unused_fields, **self.facts, **context}
        return self._template(name).render(known, template=self._template).strip() + "\n"

    def _template(self, name: str) -> Template:
        return _templates(self.folder).select_template([f"{name}.md.j2", f"crosscheck/prompts/{name}.md.j2"])


def classified_claim(briefing: Briefing, finding: Finding) -> str:
    """Render a finding for the writer, with its standing and every source's words."""
    labels = [finding.standing, finding.severity, *finding.ticket_ids]
    return briefing.prompt("claim", **dict(finding), id=finding.finding_id, labels=labels)


def fenced(text: str, label: str = "data") -> str:
    """Outside text as a block that nothing inside it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{label}\n{text.strip(chr(10))}\n{fence}"


def as_json(value: object) -> str:
    """A record, or plain values, on one line."""
    return json.dumps(value.model_dump(mode="json") if isinstance(value, Model) else value, ensure_ascii=False)


@cache
def _templates(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, _PACKAGE]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(data=fenced, as_json=as_json, one_line=one_line, answer_in_words=answer_in_words)
    environment.tests.update(assumed=is_assumed)
    environment.globals.update(base_folder=BASE_FOLDER)
    return environment
