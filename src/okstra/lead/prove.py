"""Running the checks that findings bring with them."""

from collections.abc import Mapping, Sequence
from functools import partial

from okstra.lead.run import Run
from okstra.model.answers import ProofScript
from okstra.model.events import Notice
from okstra.model.findings import Proof, Source


async def prove(run: Run, sources: Mapping[str, Sequence[Source]]) -> dict[str, Proof]:
    """By finding id. Of a merged finding, the first script is run."""
    if not (run.settings.prove and run.profile.proves):
        return {}
    proofs = {}
    for finding_id, merged in sources.items():
        if script := next((source.proof_script for source in merged if source.proof_script), None):
            attempt = partial(_run, run, finding_id, script)
            proofs[finding_id] = await run.agents.once(["proof", run.commit, script.model_dump_json()], Proof, attempt)
    return proofs


async def _run(run: Run, finding_id: str, script: ProofScript) -> Proof:
    from okstra.workspace.proofs import run_proof

    run.progress(Notice(text=f"Running the proof of {finding_id} in the sandbox."))
    return await run_proof(script, run.worktree, seconds=run.settings.command_timeout)
