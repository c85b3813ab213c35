"""Running the plan's commands, its conformance scripts and earlier proofs on the commit that is verified."""

import shlex

from okstra.lead.run import Run
from okstra.lead.sandboxing import run_planned
from okstra.model.checks import Check, CheckKind
from okstra.model.code import CommandResult
from okstra.model.findings import ProofStatus
from okstra.model.plan import ConformanceScript, Validation
from okstra.phases.final_verification.model import EarlierProof, Examined, VerificationInputs
from okstra.workspace.diff import diff
from okstra.workspace.proofs import add_file, run_proof
from okstra.workspace.worktrees import Worktree

_WHERE = "on the result"
_ROOT_FIRST = 'PYTHONPATH=".:$PYTHONPATH" '  # Python looks for modules beside the script, and the project is not there


async def examine(run: Run, given: VerificationInputs) -> Examined:
    """In a copy, so that nothing that a command leaves behind is seen by a verifier."""
    with run.worktree.private_copy() as copy:
        checks = [await _validation(run, copy, each) for each in given.validations]
        checks += [await _conformance(run, copy, script) for script in given.scripts]
    checks += [await _proof(run, proof) for proof in given.proofs]
    files = diff(run.files.task.project, given.base, given.commit, exclude=run.settings.exclude)
    return Examined(checks=checks, files=files)


async def _validation(run: Run, copy: Worktree, validation: Validation) -> Check:
    return Check(name=validation.name, result=await run_planned(run, validation.command, copy, _WHERE))


async def _conformance(run: Run, copy: Worktree, script: ConformanceScript) -> Check:
    """It lies where the task keeps its own copy, so the command that is shown also works in the user's checkout."""
    task, replica = run.files.task, run.settings.replica if script.advisory else {}
    path = task.project.relative(task.folder / script.path)
    search = _ROOT_FIRST if "python" in script.interpreter else ""
    command = f"{search}{script.interpreter} {shlex.quote(path)}"
    problem = add_file(copy.path, path, script.content)
    if script.advisory and not replica:
        problem = f"It needs a replica ({', '.join(script.needs)}), and none is configured."
    if problem:
        result = CommandResult(command=command, exit_code=None, problem=problem)
    else:
        result = await run_planned(run, command, copy, _WHERE, replica=replica)
    return Check(name=script.path, kind=CheckKind.CONFORMANCE, result=result, advisory=script.advisory)


async def _proof(run: Run, earlier: EarlierProof) -> Check:
    proof = await run_proof(earlier.script, run.worktree, seconds=run.settings.command_timeout)
    exit_code = {ProofStatus.NOT_REPRODUCED: 0, ProofStatus.REPRODUCED: 1}.get(proof.status)
    problem = f"It still shows: {earlier.title}" if exit_code else proof.reason
    command = " ".join(earlier.script.command)
    result = CommandResult(command=command, exit_code=exit_code, output=proof.output, problem=problem)
    return Check(name=earlier.title, kind=CheckKind.PROOF, result=result)
