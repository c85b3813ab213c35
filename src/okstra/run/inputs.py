"""Gathering a run's inputs: the brief, the project's conventions, earlier conclusions and a map of the code."""

import asyncio
import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.model.base import replace
from okstra.model.calls import Role
from okstra.model.code import BASE_FOLDER, Files
from okstra.model.diff import FileChange
from okstra.model.manifest import Concluded, Inputs, NamedText, Past
from okstra.model.questions import QuestionState
from okstra.report.record import Record
from okstra.run.conventions import Conventions, touched_by
from okstra.run.phase import NewRun, Phase, load_phase
from okstra.run.published import published_runs, read_record
from okstra.store.layout import Project
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import read_task, recall
from okstra.text import counted
from okstra.workspace.check_tools import check_tools
from okstra.workspace.git.history import recent_commits
from okstra.workspace.git.repository import files_by_commit
from okstra.workspace.git.snapshots import SnapshotFiles

_MOST_BASE_CHARACTERS = 10_000_000
_ROWS = 12
# A commit that touches more is a reformatting or an import, and says nothing about what belongs together.
_LARGEST_TELLING_COMMIT = 20


def gather_inputs(new_run: NewRun, code: SnapshotFiles) -> Inputs:
    """Collect all that the run's prompts are made from. The conventions and the map are read from `code`."""
    servers, given, phase = new_run.settings.mcp_servers, new_run.given, new_run.phase
    project, base, changes = new_run.task.project, new_run.trusted_commit, phase.changes(new_run)
    conventions = Conventions(code, phase.profile.rule_files, phase.paths(new_run))
    return Inputs(
        brief=new_run.brief,
        conventions=conventions.files,
        warnings=conventions.warnings,
        conclusions=_conclusions(new_run),
        fix_cycle_blockers=read_task(new_run.task).workflow.fix_cycle_blockers if new_run.options.fix_cycle else [],
        group_memory=recall(new_run.task, new_run.brief.related),
        questions=[q for q in QuestionLedger(new_run.task).all() if q.state is not QuestionState.OBSOLETE],
        mcp_servers=[
            NamedText(name=name, text=servers[name].description) for name in new_run.settings.allowed_mcp_servers
        ],
        repo_map=_repo_map(new_run, code) if new_run.settings.repo_map else None,
        past=_past(project, base, code, changes) if base and changes else Past(),
        check_tools=_check_tools(new_run),
        for_phase=given.model_dump(mode="json") if given else None,
    )


async def briefed_on(run: Run, base_commit: str, changes: Sequence[FileChange]) -> Run:
    """The run, with the base's conventions for a change that was not known as it started, and that change's past."""
    project, paths = run.files.task.project, touched_by(changes)
    with await asyncio.to_thread(SnapshotFiles, project, base_commit) as base:
        conventions = await asyncio.to_thread(Conventions, base, run.profile.rule_files, paths)
        key = ["past", base_commit, *(change.patch for change in changes)]
        past = await run.agents.once(key, Past, lambda: asyncio.to_thread(_past, project, base_commit, base, changes))
    inputs = replace(run.inputs, conventions=conventions.files, past=past)
    return replace(run, briefing=replace(run.briefing, inputs=inputs))


def _past(project: Project, base_commit: str, base: Files, changes: Sequence[FileChange]) -> Past:
    paths = [*base.paths(), *(change.path for change in changes)]
    is_taken = any(path.partition("/")[0].casefold() == BASE_FOLDER for path in paths)  # by the code itself
    files = [] if is_taken else list(_readable_before(base, changes))
    return Past(files=files, commits=recent_commits(project, base_commit, changes))


def _readable_before(base: Files, changes: Sequence[FileChange]) -> Iterator[str]:
    room = _MOST_BASE_CHARACTERS
    for path in (change.old_path or change.path for change in changes if not change.left_out):
        text = base.text(path)
        if text is not None and "\0" not in text and len(text) <= room:
            room -= len(text)
            yield path


def _check_tools(new_run: NewRun) -> list[str] | None:
    phase, settings = new_run.phase, new_run.settings
    if not (phase.profile.plans_commands or (settings.prove and phase.asks_for_checks(new_run))):
        return []
    return None if phase.profile.sets_up and settings.setup_command else check_tools(new_run.task.project.root)


def _conclusions(new_run: NewRun) -> list[Concluded]:
    """Summarise the latest result of each other phase.

    The same phase starts afresh, so that its last result cannot sway it. With `--fix-cycle no`, so do all after it.
    """
    found: dict[str, Concluded] = {}
    task_type, here = new_run.phase.profile.name, new_run.phase.profile.position
    for files in published_runs(new_run.task):
        is_outlived = new_run.options.fix_cycle is False and load_phase(files.task_type).profile.position > here
        if is_outlived or files.task_type in (task_type, *found):
            continue
        if summary := _summary(read_record(files.record), load_phase(files.task_type)):
            found[files.task_type] = summary
    return list(reversed(found.values()))


def _summary(record: Record, phase: Phase) -> Concluded | None:
    deliverable, role = phase.handed_on(record), phase.profile.role
    if deliverable is None:
        return None
    lines = [f"{record.final_verdict.verdict_token}: {record.final_verdict.headline}"]
    # A designer's summary weighs ways that were not taken, and its findings are proposals and not facts.
    lines += [] if role is Role.DESIGNER else [record.human_summary]
    # A planner's findings have gone into the plan, which may have been revised since.
    lines += [] if role in (Role.DESIGNER, Role.PLANNER) else _upheld(record.cross_verification)
    details = json.loads(json.dumps(deliverable), object_hook=_tidy)
    return Concluded(name=phase.profile.name, text="\n".join(lines), details=details)


def _upheld(verification: CrossVerification) -> Iterator[str]:
    for finding in verification.findings:
        if finding.standing.upheld:
            places = [place.label for place in finding.evidence if place.status.checked]
            yield f"- {finding.title} ({', '.join([finding.standing.shown_as(verification.self_checked), *places])})"


def _tidy(fields: dict[str, object]) -> dict[str, object]:
    """Leave out empty fields, which every call would pay for, and ids that would point at this run's findings."""
    said = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
    return {key: value for key, value in said.items() if key not in ("findingId", "findingIds")}


def _repo_map(new_run: NewRun, code: Files) -> str:
    snapshot = new_run.snapshot
    history = files_by_commit(new_run.task.project.root, snapshot.base_commit) if snapshot.base_commit else []
    return repo_map(code.paths(), history)


def repo_map(paths: Collection[str], history: Sequence[Sequence[str]]) -> str:
    present = set(paths)
    commits = [sorted(present.intersection(files)) for files in history if len(files) <= _LARGEST_TELLING_COMMIT]
    folders = Counter("/".join(path.split("/")[:-1][:2]) or "." for path in present)
    changed = Counter(path for files in commits for path in files)
    together = Counter(" + ".join(pair) for files in commits for pair in combinations(files, 2))
    parts = [
        _part("Layout", folders, "file", least=1),
        _part("Most changed", changed, "commit", least=2),
        _part("Changed together", together, "commit", least=2),
    ]
    return "\n".join(filter(None, parts))


def _part(title: str, counts: Counter[str], noun: str, *, least: int) -> str:
    ranked = sorted((-count, name) for name, count in counts.items() if count >= least)[:_ROWS]
    rows = [f"  {name} ({counted(-count, noun)})" for count, name in ranked]
    return "\n".join([f"{title}:", *rows]) if rows else ""
