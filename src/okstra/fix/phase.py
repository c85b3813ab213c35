"""A fix as a phase: who works on it and where, its verdict, and its section of the report."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

from okstra.agents.redaction import keep_command
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run
from okstra.fix import rules
from okstra.fix.examined import kept_snapshot
from okstra.fix.flow import REPAIRS, commits_made, mend
from okstra.fix.records import TASK_TYPE, BeforeAndAfter, FixInputs, FixReport, FixState
from okstra.model.base import Model, replace
from okstra.model.calls import Role
from okstra.model.code import CommandResult, Snapshot
from okstra.model.errors import Refused
from okstra.model.manifest import Caveat, Inputs, Profile, RunManifest, RunOptions
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.words import Mending
from okstra.report.blocks import Badge, Block, Card, Facts, Inline, Mono, Paragraph, Remark, Section, Table, Tone
from okstra.report.record import Record
from okstra.report.sections.change import diff_of
from okstra.report.sections.evidence import transcript
from okstra.report.words import corrected_tests_in_words
from okstra.review.records import Target
from okstra.review.settings import review_settings
from okstra.run.outcome import Conclusion
from okstra.run.phase import NewRun, Phase
from okstra.store.files import write_file
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.settings import Layered, load_settings
from okstra.workspace.git.drafts import patch_between
from okstra.workspace.worktrees import Worktree
from okstra.workspace.worktrees.editable import editable_worktree

TONES: dict[FixState, Tone] = {FixState.PROVED: "good", FixState.UNPROVED: "warn", FixState.NOT_FIXED: "bad"}


class FixPhase(Phase):
    profile = Profile(
        name=TASK_TYPE,
        purpose="mend what was found",
        of_tasks=False,
        role=Role.VERIFIER,
        adversarial=True,
        proves_unasked=True,
        options=frozenset({"directive"}),
    )
    deliverable_type = FixReport
    inputs_type = FixInputs

    def roster(self, new_run: NewRun) -> Roster:
        return new_run.roster

    def admit(self, new_run: NewRun) -> Model:
        if new_run.given is None:
            raise Refused("A fix is not a phase of a task.", "Start it with `okstra fix`.")
        return new_run.given

    def prepare(self, new_run: NewRun) -> Model:
        given = new_run.given
        assert isinstance(given, FixInputs)
        return replace(given, repro=given.repro and keep_command(new_run.task, given.repro))

    def snapshot(self, new_run: NewRun, *, preview: bool) -> Snapshot:
        return new_run.snapshot if preview else kept_snapshot(new_run.task.project, new_run.snapshot)

    def paths(self, new_run: NewRun) -> Sequence[str]:
        assert isinstance(new_run.given, FixInputs)
        return sorted(rules.cited_by(*new_run.given.findings))

    def asks_for_checks(self, new_run: NewRun) -> bool:
        assert isinstance(new_run.given, FixInputs)
        return new_run.given.rounds > 0

    def briefing(self, inputs: Inputs, options: RunOptions, settings: Settings) -> Briefing:
        if inputs.phase_inputs(FixInputs).target:  # a review's conclusion would list the findings that were left out
            inputs = replace(inputs, conclusions=[])
        return super().briefing(inputs, options, settings).knowing(check_of=rules.check_of, command_line=shlex.join)

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        rounds = briefing.inputs.phase_inputs(FixInputs).rounds
        return bool(roster.executor) * (1 + REPAIRS) * (1 + rounds) + rounds * super().most_calls(briefing, roster)

    def first_prompt(self, briefing: Briefing) -> str:
        given = briefing.inputs.phase_inputs(FixInputs)
        done = [each.finding_id for each in given.findings if rules.has_verified_patch(each)]
        if given.no_executor or (len(done) == len(given.findings) and not given.with_tests):
            return ""
        return briefing.prompt("implement", findings=given.findings, done=done, diff="", faults=[])

    def current_settings(self, task: TaskFiles, manifest: RunManifest) -> Layered:
        return fix_settings(task.project, read_inputs(task, manifest).phase_inputs(FixInputs).target)

    def worktree(self, task: TaskFiles, manifest: RunManifest) -> AbstractContextManager[Worktree]:
        return editable_worktree(task, manifest.snapshot, manifest.run_id, sync=manifest.settings.worktree_sync)

    def commits(self, files: RunFiles, manifest: RunManifest) -> Sequence[str]:
        return [manifest.snapshot.commit, *commits_made(files.task.run(TASK_TYPE, manifest.first_seq))]

    async def execute(self, run: Run) -> Conclusion:
        given, report = run.inputs.phase_inputs(FixInputs), await mend(run)
        branch = rules.branch_of(given.target, run.manifest.snapshot)
        saved = run.files.task.project.relative(run.files.report(".patch")) if report.files else None
        is_unchecked = any(caveat.is_failure for caveat in run.notes.caveats)
        return _conclusion(replace(report, branch=branch, patch_path=saved), given, is_unchecked=is_unchecked)

    def section(self, record: Record) -> Sequence[Block]:
        report = record.deliverable(FixReport)
        return _section(report) if report else []

    def close(self, files: RunFiles, record: Record) -> None:
        if (report := record.deliverable(FixReport)) and report.files:
            patch = patch_between(files.task.project, record.header.snapshot.commit, report.commit)
            write_file(files.report(".patch"), patch)

    def handed_on(self, record: Record) -> object:
        """Hand on nothing: a later phase sees the fix in its code if it was applied, and must not assume so."""
        return None


PHASE = FixPhase()


def fix_settings(project: Project, target: Target | None, flags: Mapping[str, object] | None = None) -> Layered:
    """Load a fix's settings. After a review they are a review's: the change sets none, and no set-up runs on it."""
    if target is None:
        return load_settings(project.root, flags)
    layered = review_settings(project, target, flags)
    return layered._replace(settings=replace(layered.settings, setup_command=None))


def _conclusion(report: FixReport, given: FixInputs, *, is_unchecked: bool) -> Conclusion:
    failed = report.falls_short
    untested = report.tests is not None and report.tests.before.exit_code is None and not report.tests.after.passed
    in_doubt = bool(report.count(FixState.UNPROVED)) or untested or is_unchecked
    counts = ", ".join(f"{report.count(state)} {state.words}" for state in FixState if report.count(state))
    verdict = "partly-fixed" if report.usable else "not-fixed"
    return Conclusion(
        verdict="broken" if report.broken else verdict if failed else "unproved" if in_doubt else "fixed",
        headline=f"{counts}{', but the patch breaks something' * bool(report.broken)}.",
        tone="bad" if failed else "warn" if in_doubt else "good",
        failed=failed,
        inconclusive=in_doubt,
        deliverable=report,
        caveats=list(_caveats(report, given, failed=failed)),
        mending=Mending.READY if report.usable else Mending.FAILED,
        fix_of=given.named,
    )


def _caveats(report: FixReport, given: FixInputs, *, failed: bool) -> Iterator[Caveat]:
    yield from (Caveat(kind="fix-breaks", text=text, is_failure=True) for text in report.broken)
    yield from (Caveat(kind="fix-undone", text=text, is_failure=True) for text in report.undone)
    if report.corrected_tests:
        yield Caveat(kind="tests-corrected", text=corrected_tests_in_words(report.corrected_tests))
    if failed and given.no_executor:
        text = f"Only verified patches were tried, for lack of an executor. {given.no_executor}"
        yield Caveat(kind="no-executor", text=text, is_failure=True)
    if report.files and report.tests is None:
        text = 'The project\'s tests were not run. To have them run: okstra config set test-command "COMMAND"'
        yield Caveat(kind="no-test-command", text=text)
    if (tests := report.tests) and not (tests.before.passed or tests.after.passed):
        text = f"`{tests.before.command}` did not pass before the fix either, so it cannot tell whether that broke"
        yield Caveat(kind="tests-failed-before", text=f"{text} anything. {tests.before.ending}")
    if (repro := report.repro) and given.named and not (repro.before.passed or repro.after.passed):
        yield Caveat(kind="repro-fails", text=f"`{repro.after.command}` still fails.")


def _section(report: FixReport) -> list[Block]:
    cards = [
        Card(
            each.title,
            [Paragraph(each.reason), *_output(each.check)],
            id=each.finding_id,
            badges=[Badge(each.state.words, TONES[each.state])],
            tone=TONES[each.state],
        )
        for each in report.findings
        if each.state is not FixState.PROVED
    ]
    proved: list[list[Inline]] = [
        [Mono(each.finding_id), Badge(each.state.words, "good"), [each.title, each.reason]]
        for each in report.findings
        if each.state is FixState.PROVED
    ]
    commands = [runs for runs in (report.tests, report.repro) if runs]
    table = Table(["Command", "Before", "With the fix"], list(map(_row, commands)))
    account = [Remark(["The executor", Badge("in its own words")], [Paragraph(report.summary)])] * bool(report.summary)
    return [
        Section("The findings", [*cards, Table(["Id", "State", "Finding"], proved)]),
        Section("The patch", [Facts([("Saved as", Mono(report.patch_path or ""))]), *diff_of(report.files), *account]),
        Section("Commands that okstra ran", [table, *(block for runs in commands for block in _output(runs.after))]),
    ]


def _row(runs: BeforeAndAfter) -> list[Inline]:
    results = (Badge("passed", "good") if each.passed else Badge("failed", "bad") for each in (runs.before, runs.after))
    return [Mono(runs.before.command), *results]


def _output(result: CommandResult | None) -> list[Block]:
    return transcript(result.command, result.output) if result and not result.passed else []
