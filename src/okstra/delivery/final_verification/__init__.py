"""Final verification: everything is run once more on the finished commit, and the analysers look for faults."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from okstra.crosscheck.briefing import Briefing, classified_claim
from okstra.crosscheck.commands import require_consent, run_planned
from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.write import ask_writer
from okstra.delivery.earlier_checks import run_earlier_checks, say_how_commands_run
from okstra.delivery.final_verification.admission import verification_inputs
from okstra.delivery.final_verification.rules import (
    Acceptance,
    Examined,
    FinalVerification,
    VerificationInputs,
    WriteUp,
    accepts,
    conditions_question,
    judged,
    standing_of_items,
)
from okstra.delivery.final_verification.section import FIX_CYCLE, conclusion, section
from okstra.delivery.implementation.admission import refuse_if_replanned
from okstra.delivery.integration import integrate_stages, remarks
from okstra.delivery.records import ItemVerdict, explained
from okstra.delivery.rules import Check, CheckKind
from okstra.delivery.verifying import cross_check
from okstra.model.base import Model, replace
from okstra.model.calls import Role
from okstra.model.code import CommandResult
from okstra.model.diff import excerpt_of
from okstra.model.events import Notice
from okstra.model.manifest import Profile, RunManifest, RunOptions
from okstra.model.roster import Roster
from okstra.model.words import RunOutcome, Severity
from okstra.planning.plan import ConformanceScript, Validation
from okstra.planning.progress import stage_ledger, stage_states
from okstra.report.blocks import Block
from okstra.report.record import Record
from okstra.run.inputs import briefed_on
from okstra.run.outcome import Conclusion, cross_checked
from okstra.run.phase import NewRun, Phase
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs
from okstra.store.tasks import update_task
from okstra.text import one_line
from okstra.workspace.folders import inside
from okstra.workspace.git.diff import diff
from okstra.workspace.threads import entered_in_thread, in_thread
from okstra.workspace.worktrees import Worktree

_WHERE = "on the result"
_ROOT_FIRST = 'PYTHONPATH=".:$PYTHONPATH" '  # Python looks for modules beside the script, and the project is not there


class FinalVerificationPhase(Phase):
    profile = Profile(
        name="final-verification",
        purpose="run everything again, and accept the work or not",
        position=60,
        role=Role.VERIFIER,
        gates=(Severity.HIGH, Severity.MEDIUM),
        deadline_minutes=20,
        options=frozenset({"directive", "quick", "stage"}),
        proves_unasked=True,
    )
    deliverable_type = FinalVerification
    inputs_type = VerificationInputs

    def admit(self, new_run: NewRun) -> VerificationInputs:
        require_consent(new_run.settings)
        return verification_inputs(new_run)

    def options(self, new_run: NewRun, given: Model | None) -> RunOptions:
        assert isinstance(given, VerificationInputs)
        return replace(new_run.options, base_ref=given.commit, uncommitted=False)

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        if briefing.inputs.phase_inputs(VerificationInputs).reused:
            return int(roster.writer is not None)
        return super().most_calls(briefing, roster)

    def first_prompt(self, briefing: Briefing) -> str:
        return briefing.prompt("analyse", diff="(The diff goes here.)", files=[], checks=[])

    def prepare(self, new_run: NewRun) -> Model | None:
        if new_run.options.stage is not None:
            return new_run.given
        return verification_inputs(new_run, remarks(integrate_stages(new_run.task, new_run.user)))

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        refuse_if_replanned(task, read_inputs(task, manifest).phase_inputs(VerificationInputs).plan_digest)

    async def execute(self, run: Run) -> Conclusion:
        given = run.inputs.phase_inputs(VerificationInputs)
        await say_how_commands_run(run)
        examined = await run.agents.once(["checks"], Examined, partial(_examine, run, given))
        run = await briefed_on(run, given.base, examined.files)
        run = run.knowing(diff=excerpt_of(examined.files), files=examined.files, checks=examined.checks)
        verification, said = await _cross_check(run, given, examined)
        held_against_brief = given.stage is None and cross_checked(verification)
        items = list(standing_of_items(run.inputs.brief, said)) if held_against_brief else []
        result = judged(given, examined, verification, items)
        written = await _write_up(run, result, verification)
        passes = result.verdict is Acceptance.ACCEPTED
        if result.verdict is Acceptance.CONDITIONAL:
            passes = accepts(ask(run, [conditions_question(result)])[0])
        result = replace(result, title=one_line(written.title, 120), regression_notes=written.regression_notes)
        return conclusion(given, result, verification, written.summary, passes=passes)

    def section(self, record: Record) -> Sequence[Block]:
        result = record.deliverable(FinalVerification)
        return section(record, result) if result else []

    def handed_on(self, record: Record) -> object:
        """Hand on the result without the output of what passed, which every later call would pay for."""
        result = record.deliverable(FinalVerification)
        if result is None:
            return None
        failed = {
            check.result.command: check.result.output[-4000:] for check in result.checks if not check.result.passed
        }
        points = result.model_dump(mode="json", include={"stage", "blockers", "conditions", "residual_risks"})
        return points | {"changedFiles": [file.path for file in result.files], "outputOfFailedCommands": failed}

    def close(self, files: RunFiles, record: Record) -> None:
        if result := record.deliverable(FinalVerification):
            _close_verification(files.task, record, result)


PHASE = FinalVerificationPhase()


async def _cross_check(
    run: Run, given: VerificationInputs, examined: Examined
) -> tuple[CrossVerification, list[ItemVerdict]]:
    if given.reused is None:
        return await cross_check(run, given.base, given.commit, examined.files, is_whole=given.stage is None)
    why = "The stage's verifiers held this very code against the whole brief, so their cross-check stands."
    run.progress(Notice(text=f"{why} --directive would buy another."))
    earlier = given.reused.verification
    return replace(earlier, carried=[each.finding_id for each in earlier.findings]), given.reused.brief_items


async def _write_up(run: Run, result: FinalVerification, verification: CrossVerification) -> WriteUp:
    if run.roster.writer is None:
        return WriteUp(summary="")
    run.progress.checkpoint("phase-6-synthesis")
    claims = [classified_claim(run.briefing, finding) for finding in verification.findings]
    # The diff says what was done better than the plan does.
    inputs = replace(run.inputs, conclusions=[replace(each, details={}) for each in run.inputs.conclusions])
    prompt = run.briefing.prompt("write", claims=claims, result=result, inputs=inputs)
    return await ask_writer(run, "write", prompt, WriteUp, lambda _: [])


async def _examine(run: Run, given: VerificationInputs) -> Examined:
    """Run the checks and take the diff. Commands run in a copy, so that no verifier sees what they leave behind."""
    async with entered_in_thread(run.worktree.private_copy()) as copy:
        checks = [await _validation(run, copy, each) for each in given.validations]
        checks += [await _conformance(run, copy, script) for script in given.scripts]
    checks += await run_earlier_checks(run, given.proofs, given.repro, base=given.base, commit=given.commit)
    files = await in_thread(diff, run.files.task.project, given.base, given.commit, exclude=run.settings.exclude)
    return Examined(checks=checks, files=files)


async def _validation(run: Run, copy: Worktree, validation: Validation) -> Check:
    return Check(name=validation.name, result=await run_planned(run, validation.command, copy, _WHERE))


async def _conformance(run: Run, copy: Worktree, script: ConformanceScript) -> Check:
    """Run a script from where the task keeps it, so that the command shown also works in the user's checkout."""
    task, replica = run.files.task, run.settings.replica if script.advisory else {}
    path = task.project.relative(task.folder / script.path)
    search = _ROOT_FIRST if "python" in script.interpreter else ""
    command = f"{search}{script.interpreter} {shlex.quote(path)}"
    problem = _add_file(copy.path, path, script.content)
    if script.advisory and not replica:
        problem = f"It needs a replica ({', '.join(script.needs)}), and none is configured."
    if problem:
        result = CommandResult(command=command, exit_code=None, problem=problem)
    else:
        result = await run_planned(run, command, copy, _WHERE, replica=replica)
    return Check(name=script.path, kind=CheckKind.CONFORMANCE, result=result, advisory=script.advisory)


def _add_file(root: Path, relative: str, content: str) -> str | None:
    """Write a file that a model made, or say why not."""
    name = one_line(relative, 80)
    try:
        path = inside(root, relative)
        if not path or path.is_symlink() or ".git" in path.relative_to(root).parts:
            return f"Its file {name!r} would lie outside the copy."
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="replace"))
        path.chmod(0o755)
    except (OSError, UnicodeError) as error:
        return f"Its file {name!r} cannot be written: {getattr(error, 'strerror', 'the name is not text')}."
    return None


def _close_verification(task: TaskFiles, record: Record, result: FinalVerification) -> None:
    """Act on a failure: a stage is open again, and a whole task goes on from the commit that failed."""
    QuestionLedger(task).withdraw("release-handoff")
    if record.outcome is RunOutcome.WAITING or not cross_checked(record.cross_verification):
        return
    if result.stage is None:
        failed = record.final_verdict.next_phase == FIX_CYCLE
        commit, points = (result.commit, result.blockers or result.conditions) if failed else (None, [])
        blockers = [point.text for point in points]
        update_task(task, lambda manifest: manifest.with_workflow(fix_cycle_commit=commit, fix_cycle_blockers=blockers))
    elif result.blockers or not all(accepts(each) for each in record.clarification_items if each.kind == "conditions"):
        state = stage_states(task)[result.stage]
        stage_ledger(task).append(replace(state, settled_at=None, blockers=_to_mend(result, record)))


def _to_mend(result: FinalVerification, record: Record) -> list[str]:
    points = [*result.blockers, *result.conditions]
    ids = {point.finding_id for point in points}
    findings = [each for each in record.cross_verification.in_view if each.finding_id in ids]
    checks = [check for check in result.checks if not check.advisory]
    return explained([point.text for point in points], checks, findings)
