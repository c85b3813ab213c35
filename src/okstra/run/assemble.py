"""Assembling a run's record from its manifest, conclusion and calls, and checking the record's invariants."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from okstra.crosscheck.convergence.records import VoteVerdict
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import FollowUpTask, Narrative, state_checks
from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.calls import CallReport, CallStatus, refused_workers, total_usage
from okstra.model.code import CommandResult
from okstra.model.manifest import Caveat, RunManifest
from okstra.model.questions import Question, waits
from okstra.model.task import Workflow
from okstra.model.words import Mending, RunOutcome, folded
from okstra.report.blocks import Tone
from okstra.report.record import FinalVerdict, Header, Record, deliverable_key
from okstra.run.outcome import (
    GATE_FAILED,
    INCONCLUSIVE,
    Conclusion,
    Ending,
    ending,
    of_calls,
    of_roster,
    of_verification,
)
from okstra.run.status import FIXABLE, NextStep, next_step
from okstra.text import repeated


def assemble(
    manifest: RunManifest,
    brief: Brief,
    conclusion: Conclusion,
    *,
    calls: Sequence[CallReport],
    questions: Sequence[Question],
    repro: CommandResult | None,
    task_name: str,
    at: datetime,
) -> Record:
    """Build the record, with the run's ending and its next step."""
    waiting = [question.id for question in questions if waits(question)]
    ended = ending(conclusion, manifest.settings.fail_on, waiting=bool(waiting))
    tone, route = _tone(conclusion, ended), _route(manifest, conclusion, ended, waiting)
    conclusion = replace(conclusion, mending=_mending(manifest, conclusion))
    step = next_step(
        task_name,
        ended.outcome,
        open_questions=route.open_questions,
        awaiting_approval=route.awaiting_approval,
        phase=manifest.task_type,
        next_phase=route.next_recommended_phase,
        resumable=bool(waiting) or any(call.failed for call in calls),
        needs_attention=tone == "bad",
        refused=refused_workers(calls),
        mending=conclusion.mending,
        fix_of=conclusion.fix_of,
    )
    narrative = conclusion.narrative or Narrative(headline=conclusion.headline, summary="")
    covered = {folded(row.id): row for row in narrative.end_state_coverage}
    record = Record(
        outcome=ended.outcome,
        exit_code=ended.exit_code,
        header=_header(manifest, brief, at),
        final_verdict=_verdict(conclusion, tone, step),
        human_summary=narrative.summary,
        caveats=_caveats(manifest, conclusion, calls),
        roster=manifest.roster.everyone,
        repro=repro,
        cross_verification=conclusion.verification or CrossVerification(),
        clarification_items=list(questions),
        user_decisions=manifest.decisions,
        follow_up_tasks=[*conclusion.tasks, *(FollowUpTask(**dict(each)) for each in narrative.follow_ups)],
        end_state_coverage=[replace(row, id=item.id) for item in brief.items if (row := covered.get(folded(item.id)))],
        expected_state=state_checks(brief.expected_state, narrative.expected_state),
        execution_status=list(calls),
        token_usage=total_usage(calls),
    )
    if conclusion.deliverable is None:
        return record
    return record.model_copy(
        update={deliverable_key(manifest.task_type): conclusion.deliverable.model_dump(mode="json")}
    )


def breaches(record: Record) -> Iterator[str]:
    """Yield each invariant that the record breaks, in words."""
    verification = record.cross_verification
    answered = {(call.worker, call.call) for call in record.execution_status if call.status is CallStatus.COMPLETED}
    carried = set(verification.carried)
    for finding in verification.findings:
        for vote in finding.votes if finding.finding_id not in carried else []:
            if vote.verdict is not VoteVerdict.VERIFICATION_ERROR and (vote.worker, "vote") not in answered:
                yield f"{vote.worker} has a vote on {finding.finding_id} without a completed call."
        if finding.unverified and finding.standing.upheld:
            yield f"The reducer shows {finding.finding_id} as {finding.standing} although nobody verified it."
    sources = (ref for finding in verification.findings for ref in finding.source_items)
    yield from (f"The reducer put {ref} in several findings." for ref in repeated(sources))
    if sum(verification.final_classification_counts.model_dump().values()) != len(verification.findings):
        yield "The reducer's counts do not add up to the findings."


def _header(manifest: RunManifest, brief: Brief, at: datetime) -> Header:
    return Header(
        task_key=manifest.task_key,
        task_type=manifest.task_type,
        seq=manifest.seq,
        stage=manifest.options.stage,
        title=brief.title,
        created_at=at,
        okstra_version=manifest.okstra_version,
        snapshot=manifest.snapshot,
        tickets=brief.tickets,
    )


def _verdict(conclusion: Conclusion, tone: Tone, step: NextStep) -> FinalVerdict:
    return FinalVerdict(
        verdict_token=conclusion.verdict,
        headline=conclusion.headline,
        tone=tone,
        next_step=step.command,
        next_reason=f"{step.reason} {conclusion.shortcut}".strip(),
        next_phase=conclusion.next_phase,
        awaiting_approval=conclusion.awaiting_approval,
        mending=conclusion.mending,
        fix_of=list(conclusion.fix_of),
    )


def _mending(manifest: RunManifest, conclusion: Conclusion) -> Mending | None:
    """What is left to mend. An analysis in a fix cycle, or beside a task's route, leaves the task to that route."""
    if manifest.task_type not in FIXABLE:
        return conclusion.mending
    if manifest.options.fix_cycle or (manifest.detour_from and manifest.detour_from.next_recommended_phase):
        return None
    findings = conclusion.verification.in_view if conclusion.verification else []
    if conclusion.mending or any(each.worth_fixing for each in findings):
        return Mending.DUE
    return Mending.OPTIONAL if any(each.is_open for each in findings) else None


def _tone(conclusion: Conclusion, ended: Ending) -> Tone:
    """The verdict's tone. A failed gate or a doubtful run never looks good, whatever the phase says."""
    if ended is GATE_FAILED or conclusion.tone == "bad":
        return "bad"
    return "warn" if ended is INCONCLUSIVE else conclusion.tone


def _route(manifest: RunManifest, conclusion: Conclusion, ended: Ending, waiting: list[str]) -> Workflow:
    """Where the task stands after this run. A side track that is over leads back to where it branched off."""
    if manifest.detour_from and ended.outcome is RunOutcome.COMPLETED:
        return manifest.detour_from
    return Workflow(
        open_questions=waiting,
        awaiting_approval=conclusion.awaiting_approval,
        next_recommended_phase=conclusion.next_phase,
    )


def _caveats(manifest: RunManifest, conclusion: Conclusion, calls: Sequence[CallReport]) -> list[Caveat]:
    usual = list(manifest.caveats)
    if conclusion.verification:
        usual += of_verification(conclusion.verification, len(manifest.roster.analysers), manifest.settings.fail_on)
    found = [*of_roster(manifest.roster), *of_calls(calls), *conclusion.caveats]
    found += [each for each in usual if each.kind not in conclusion.replaces_caveats]
    return sorted(found, key=lambda caveat: not caveat.is_failure)
