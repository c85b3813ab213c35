"""What the three surveys share: confirming the scope, the verdict, and the figure of links.

A survey mixes its own fields into `SurveyDraft` for the writer, and into `Surveyed` for the record.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import (
    Narrative,
    cycle_in,
    grounded_parts,
    grounding_defects,
    repeated_ids,
    unknown_ids,
    weighed,
)
from okstra.model.base import Answer, Model, replace
from okstra.model.errors import Refused
from okstra.model.manifest import Profile
from okstra.report.blocks import Block, Bullets, Facts, Graph, Mono, Node, Section
from okstra.report.record import Record
from okstra.run.brief import confirms_scope
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck, NewRun
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import read_task
from okstra.workspace.git.provenance import untracked


class Confirmation(Model):
    brief_sha256: str
    paths: list[str]
    via: Literal["prompt", "flag", "brief"]


class SurveyDraft(Narrative):
    gaps: list[str] = []

    @abstractmethod
    def defects(self) -> list[str]: ...


class Surveyed(Answer):
    scope: Confirmation
    gaps: list[str] = []

    @abstractmethod
    def sections(self) -> Sequence[Block]: ...


class Survey(CrossCheck[SurveyDraft]):
    """A phase that describes the code, within a scope that the user has confirmed."""

    deliverable_type: ClassVar[type[Surveyed]]
    inputs_type = Confirmation

    def admit(self, new_run: NewRun) -> Confirmation | None:
        if new_run.dry_run:
            return None
        confirmed = _confirmed_already(new_run)
        if not (confirmed or new_run.user):
            raise _unconfirmed(new_run)
        return confirmed

    def confirm(self, new_run: NewRun) -> Model:
        if new_run.given:
            return new_run.given
        if new_run.user and new_run.user.confirm(_confirmation_prompt(new_run, self.profile)):
            return _to_confirm(new_run)
        raise _unconfirmed(new_run)

    def defects(self, run: Run, verification: CrossVerification, draft: SurveyDraft) -> list[str]:
        return grounding_defects(draft, verification.findings) + draft.defects()

    def conclude(self, run: Run, verification: CrossVerification, draft: SurveyDraft) -> Conclusion:
        scope = run.inputs.phase_inputs(Confirmation)
        survey = weighed(self.deliverable_type, draft, verification.findings, scope=scope)
        upheld = [part.standing.upheld for part in grounded_parts(survey)]
        whole = any(upheld) and all(upheld) and not survey.gaps
        return Conclusion(
            verdict="surveyed" if whole else "partly-surveyed" if any(upheld) else "not-established",
            headline=draft.headline,
            tone="good" if whole else "warn",
            verification=verification,
            narrative=draft,
            deliverable=survey,
        )

    def section(self, record: Record) -> Sequence[Block]:
        survey = record.deliverable(self.deliverable_type)
        if survey is None:
            return []
        return [*survey.sections(), Section("Not established", [Bullets(survey.gaps)]), _scope(survey.scope)]


def survey_profile(name: str, purpose: str) -> Profile:
    return Profile(name=name, purpose=purpose, deadline_minutes=30, adversarial=True, proves=False)


def link_defects(where: str, field: str, links: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Name the entries that are repeated, and the links that lead to no entry."""
    names = [name for name, _ in links]
    unknown = [defect for name, others in links for defect in unknown_ids(f"{field} of {name}", others, names)]
    return repeated_ids(where, names) + unknown


def figure(caption: str, nodes: Sequence[Node], leads_to: Mapping[str, Sequence[str]]) -> list[Graph]:
    """Draw the links as a graph.

    Real code has cycles and the figure cannot, so a link that would close one is left out, and the caption says so.
    """
    drawn: dict[str, list[str]] = {name: [] for name in leads_to}
    for name, others in leads_to.items():
        for other in others:
            if not cycle_in(drawn | {name: [*drawn[name], other]}):
                drawn[name].append(other)
    edges = [(name, other) for name, others in drawn.items() for other in others]
    complete = len(edges) == sum(map(len, leads_to.values()))
    note = "" if complete else " Links that close a circle are not drawn."
    return [Graph(caption + note, nodes, edges)] if edges else []


def _scope(scope: Confirmation) -> Section:
    how = {"prompt": "At the terminal", "flag": "With `--yes`", "brief": "In the brief"}[scope.via]
    paths = Mono(", ".join(scope.paths))
    facts = Facts([("Confirmed", how), ("Paths", paths), ("SHA-256 of the brief", Mono(scope.brief_sha256))])
    return Section("Scope", [facts], folded=True)


def _to_confirm(new_run: NewRun) -> Confirmation:
    return Confirmation(brief_sha256=new_run.brief.sha256, paths=new_run.options.paths, via="prompt")


def _confirmed_already(new_run: NewRun) -> Confirmation | None:
    asked = _to_confirm(new_run)
    if confirms_scope(new_run.brief):
        return replace(asked, via="brief")
    if new_run.yes:
        return replace(asked, via="flag")
    earlier = _last_confirmation(new_run.task, new_run.phase.profile.name)
    return earlier if earlier and replace(earlier, via=asked.via) == asked else None


def _unconfirmed(new_run: NewRun) -> Refused:
    task_type = new_run.phase.profile.name
    return Refused(
        _refusal_reason(_last_confirmation(new_run.task, task_type), _to_confirm(new_run), task_type),
        "Add --yes, or put “Scope confirmed” under the brief's Reporter Confirmations.",
    )


def _last_confirmation(task: TaskFiles, task_type: str) -> Confirmation | None:
    runs = read_task(task).runs if task.manifest.exists() else []
    files = next((task.run(task_type, run.seq) for run in reversed(runs) if run.task_type == task_type), None)
    if files is None or not untracked(task.project, [files.manifest]):
        return None
    return read_inputs(task, read_manifest(files)).phase_inputs(Confirmation)


def _confirmation_prompt(new_run: NewRun, profile: Profile) -> str:
    paths = ", ".join(new_run.options.paths) or "the whole repository"
    return f"This run will {profile.purpose}.\nSubject: {new_run.brief.title}\nThe agents read: {paths}"


def _refusal_reason(earlier: Confirmation | None, asked: Confirmation, task_type: str) -> str:
    if earlier is None:
        return f"The scope of this {task_type} has not been confirmed."
    changed = "The brief has" if earlier.brief_sha256 != asked.brief_sha256 else "The paths have"
    return f"{changed} changed since the scope was confirmed."
