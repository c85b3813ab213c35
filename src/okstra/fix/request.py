"""A request for a fix: which findings it is about, who may work on them, and whether that was done before."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from okstra.agents.redaction import exact_command, shown_command
from okstra.agents.roster import choose_roster
from okstra.crosscheck.commands import require_consent
from okstra.crosscheck.findings import Finding
from okstra.fix import rules
from okstra.fix.checkout import take_up_fix
from okstra.fix.examined import Examined, look_up
from okstra.fix.phase import PHASE, fix_settings
from okstra.fix.records import TASK_TYPE, FixInputs, FixReport
from okstra.model.base import replace
from okstra.model.errors import Damaged, Refused
from okstra.model.events import Notice
from okstra.model.manifest import RunOptions
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.task import RunEntry
from okstra.run.outcome import COMPLETED
from okstra.run.phase import NewRun
from okstra.run.published import read_record
from okstra.run.results import RunResult, result_of
from okstra.run.resume import ResumeRequest, caps_among, resume
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.layout import RunFiles
from okstra.store.project import project_at
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import read_task
from okstra.text import one_line
from okstra.workspace.git.drafts import has_commit
from okstra.workspace.git.provenance import refuse_tracked_run
from okstra.workspace.threads import in_thread


@dataclass(frozen=True, kw_only=True)
class FixRequest:
    root: Path | None = None
    task: str | None = None
    """The review or task to mend; by default the one that was examined last."""
    findings: Sequence[str] = ()
    """Ids, lasting identities or causes; by default all that are worth fixing."""
    flags: Mapping[str, object] = field(default_factory=dict)
    options: RunOptions = field(default_factory=RunOptions)
    with_tests: bool = False
    rounds: int = 0
    fresh: bool = False

    def examined(self) -> Examined:
        """Find what is to be mended."""
        examined = look_up(project_at(self.root), self.findings, self.task)
        return examined if self.findings else replace(examined, findings=examined.worth_fixing())

    def resolve(self) -> NewRun:
        examined = self.examined()
        if not examined.findings:
            raise Refused(examined.nothing_to_fix, "To mend another finding, name it: okstra fix F-001")
        task, target, manifest = examined.files.task, examined.target, read_manifest(examined.files)
        settings, _, ignored = fix_settings(task.project, target, self.flags)
        # The code must not go to a vendor whom the user had left out.
        settings = replace(settings, workers=settings.workers or manifest.settings.workers)
        roster, no_executor = self._roster(settings, examined.findings)
        given = replace(self._given(examined), no_executor=no_executor)
        return NewRun(
            task=task,
            phase=PHASE,
            brief=read_inputs(task, manifest).brief,
            settings=settings,
            options=RunOptions(directive=self.options.directive),
            notices=[*_plan_in_words(examined, roster), *ignored],
            trusted_commit=target.base_commit if target else None,
            roster=roster,
            given=given,
            snapshot=replace(manifest.snapshot, unseen=0, withheld=[]),
        )

    def earlier(self, examined: Examined) -> tuple[RunFiles, RunEntry] | None:
        """The latest fix of the same findings in the same code that did, or set out to do, all that is asked."""
        task, given = examined.files.task, self._given(examined)
        settings = fix_settings(task.project, examined.target, self.flags).settings
        for entry in reversed([] if self.fresh else read_task(task).runs):
            with suppress(Damaged):  # the way out of a damaged run is to start another
                if entry.task_type == TASK_TYPE and not entry.abandoned:
                    files = task.run(TASK_TYPE, entry.seq)
                    if self._covers(files, given, settings, examined.record.header.snapshot.commit):
                        return files, entry
        return None

    def refuse_if_outdated(self, files: RunFiles) -> None:
        """Refuse an earlier fix that was made for other findings than those that are asked for now."""
        had = read_inputs(files.task, read_manifest(files)).phase_inputs(FixInputs)
        if _claims(had.findings) != _claims(self.examined().findings):
            raise Refused("A finding was dismissed or restored since this fix was made.", "Make it again: okstra fix")

    def _covers(self, files: RunFiles, given: FixInputs, settings: Settings, commit: str) -> bool:
        manifest = read_manifest(files)
        had = read_inputs(files.task, manifest).phase_inputs(FixInputs)
        asked_and_had = [
            (self.options.directive, manifest.options.directive),
            (self.flags.get("executor"), manifest.settings.executor),
            (settings.test_command and shown_command(settings.test_command), manifest.settings.test_command),
            (given.repro and shown_command(given.repro), had.repro),
            (given.with_tests, had.with_tests),
        ]
        return (
            (manifest.snapshot.commit, _claims(had.findings)) == (commit, _claims(given.findings))
            and had.rounds >= given.rounds
            and all(not asked or asked == before for asked, before in asked_and_had)
            and _still_serves(files, had)
        )

    def _given(self, examined: Examined) -> FixInputs:
        earlier = read_manifest(examined.files).options.repro
        return FixInputs(
            findings=examined.findings,
            target=examined.target,
            named=[each.identity or each.finding_id for each in examined.findings] if self.findings else [],
            repro=self.options.repro or (earlier and exact_command(examined.files.task, earlier)),
            with_tests=self.with_tests,
            rounds=self.rounds,
        )

    def _roster(self, settings: Settings, findings: Sequence[Finding]) -> tuple[Roster, str | None]:
        """Choose the workers. Verified patches need none, so for those a lack of agents is only noted."""
        try:
            roster = choose_roster(settings, writer=False, executor=True)
            require_consent(settings, roster.executor)
        except Refused as refusal:
            asks_for_one = self.with_tests or self.rounds or "executor" in self.flags
            if asks_for_one or not any(map(rules.has_verified_patch, findings)):
                raise
            return Roster(analysers=[]), str(refusal)
        translator = roster.lead if settings.report_language else None
        return roster if self.rounds else Roster(analysers=[], lead=translator, executor=roster.executor), None


async def fix(request: FixRequest, session: Session) -> RunResult:
    """Make the fix in a copy, or go on with or hand back the same one from before. The checkout is only read.

    The result has no record if there was nothing to fix, or if the run stopped.
    """
    examined = await in_thread(request.examined)
    task = examined.files.task
    if not examined.findings:
        outcome, exit_code = COMPLETED
        reason = f"{examined.nothing_to_fix} To mend another, name it: okstra fix F-001"
        return RunResult(
            outcome=outcome, exit_code=exit_code, task_key=task.key, next="okstra report", next_reason=reason
        )
    if not (earlier := await in_thread(request.earlier, examined)):
        return await start(request, session)
    files, entry = earlier
    await in_thread(refuse_tracked_run, files)
    if entry.published and not entry.failed_calls:
        session.watcher(Notice(text="This fix was made before, so no model is called. --fresh makes it again."))
        record = read_record(files.record)
        await in_thread(take_up_fix, files, record.final_verdict.mending)
        result = result_of(files, record)
        return replace(result, calls=[replace(call, reused=True) for call in result.calls])
    caps = caps_among(request.flags)
    again = ResumeRequest(root=request.root, task=task.key, task_type=TASK_TYPE, seq=files.seq, flags=caps)
    return await resume(again, session)


def _claims(findings: Sequence[Finding]) -> list[object]:
    return [(each.finding_id, each.title, rules.check_of(each), each.fix and each.fix.patch) for each in findings]


def _still_serves(files: RunFiles, had: FixInputs) -> bool:
    """Whether an earlier fix's code is still kept, and it did not fall short for want of an executor."""
    if not files.record.exists():
        return True
    record = read_record(files.record)
    report = record.deliverable(FixReport)
    return bool(report and has_commit(files.task.project, report.commit)) and not (had.no_executor and record.exit_code)


def _plan_in_words(examined: Examined, roster: Roster) -> list[str]:
    lines = [f"Fixing what {examined.name} found:"]
    for each in examined.findings:
        how = "verified patch" if rules.has_verified_patch(each) else "no verified patch"
        lines.append(f"  {each.finding_id}  {one_line(each.title, 50)} ({how})")
    if roster.executor and all(map(rules.has_verified_patch, examined.findings)):
        lines.append("The executor is called only for what those patches leave undone.")
    return lines
