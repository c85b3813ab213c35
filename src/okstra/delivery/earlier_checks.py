"""What showed the failure before any code was written: the user's `--repro`, and the checks of upheld findings."""

from collections.abc import Iterator, Sequence
from functools import partial

from okstra.agents.redaction import exact_command
from okstra.analysis.error_analysis.rules import ErrorAnalysis, Reproduction
from okstra.crosscheck.commands import failure, goes_unconfined, sandbox_for
from okstra.crosscheck.context import Run
from okstra.crosscheck.prove import repeated, run_proof
from okstra.delivery.records import EarlierProof, EarlierRepro
from okstra.delivery.rules import Check, CheckKind
from okstra.model.base import replace
from okstra.model.code import CommandResult
from okstra.model.events import Notice
from okstra.run.phase import load_phase
from okstra.run.published import published_runs, read_record
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_manifest
from okstra.workspace.commands import run_command
from okstra.workspace.git.provenance import untracked
from okstra.workspace.threads import entered_in_thread, in_thread

_NO_CONTROL = "Here it does not fail on the old code as it did for you, so the fault may be the sandbox's."


def earlier_proofs(task: TaskFiles) -> Iterator[EarlierProof]:
    """The checks of upheld findings that failed before any code was written, from the latest run of each phase."""
    latest = {files.task_type: files for files in reversed(published_runs(task))}
    for name, files in latest.items():
        if load_phase(name).profile.is_entry:
            for finding in read_record(files.record).cross_verification.findings:
                if (proof := finding.proof) and (finding.reproduced or proof.runs.code) and finding.standing.upheld:
                    yield EarlierProof(title=finding.title, script=proof.script, inconclusive=not finding.reproduced)


def earlier_repro(task: TaskFiles) -> EarlierRepro | None:
    """The command that the user last gave with `--repro`, if it ran to its end."""
    for files in published_runs(task):
        if not (load_phase(files.task_type).profile.is_entry and untracked(task.project, [files.manifest])):
            continue
        record = read_record(files.record)
        if record.repro and record.repro.exit_code is not None:
            analysis = record.deliverable(ErrorAnalysis) if files.task_type == "error-analysis" else None
            return EarlierRepro(
                task_type=files.task_type,
                seq=files.seq,
                command=record.repro.command,
                exit_code=record.repro.exit_code,
                unrelated=analysis is not None and analysis.reproduction is Reproduction.BLOCKED_BEFORE_REPRO,
            )
    return None


async def run_earlier_checks(
    run: Run, proofs: Sequence[EarlierProof], repro: EarlierRepro | None, *, base: str, commit: str
) -> list[Check]:
    """Run them on `commit`. What showed the defect then must pass now."""
    checks = [await _repro(run, repro, base, commit)] if repro else []
    return checks + [await _proof(run, proof, commit) for proof in proofs]


async def say_how_commands_run(run: Run) -> None:
    if await in_thread(goes_unconfined, run.settings):
        text = "Commands run unconfined, with all your rights: no sandbox works here, and you allowed that."
    else:
        text = f"Commands run in the sandbox, {'with' if run.settings.allow_network else 'without'} the network."
    run.progress(Notice(text=text))


async def _repro(run: Run, earlier: EarlierRepro, base: str, commit: str) -> Check:
    """Run the user's command. It first ran outside the sandbox, so a failure counts only beside a control inside."""
    run.progress(Notice(text=f"Running your --repro: {earlier.command}"))
    result = await repeated(partial(_run_repro, run, earlier, commit))
    if result.passed:
        return Check(name="--repro", kind=CheckKind.REPRO, result=result, failed_before=earlier.exit_code != 0)
    run.progress(failure(result, run.settings))
    if earlier.unrelated:
        doubt = "It failed for another reason than the reported one before."
    else:
        doubt = "" if (await _run_repro(run, earlier, base)).exit_code == earlier.exit_code else _NO_CONTROL
    result = replace(result, problem=doubt or result.problem)
    return Check(name="--repro", kind=CheckKind.REPRO, result=result, advisory=bool(doubt))


async def _run_repro(run: Run, earlier: EarlierRepro, commit: str) -> CommandResult:
    command = read_manifest(run.files.task.run(earlier.task_type, earlier.seq)).options.repro
    assert command
    sandbox = await in_thread(sandbox_for, run.settings)
    async with entered_in_thread(run.worktree.private_copy(commit)) as copy:
        result = await run_command(
            exact_command(run.files.task, command), copy.path, seconds=run.settings.command_timeout, sandbox=sandbox
        )
    return replace(result, command=earlier.command)


async def _proof(run: Run, earlier: EarlierProof, commit: str) -> Check:
    doubtful = earlier.inconclusive
    run.progress(Notice(text=f"Running the check that showed: {earlier.title}"))
    result = await run_proof(earlier.script, run.worktree, commit=commit, seconds=run.settings.check_seconds)
    if result.exit_code:
        shows = "It had no control, so the fault may be its own. It was to show" if doubtful else "It still shows"
        result = replace(result, problem=f"{shows}: {earlier.title}")
    return Check(name=earlier.title, kind=CheckKind.PROOF, result=result, advisory=doubtful)
