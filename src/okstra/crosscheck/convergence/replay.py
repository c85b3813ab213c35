"""Checking a stored state by replaying its rounds and comparing the two."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile

from okstra.crosscheck.convergence.records import (
    Converged,
    GapResults,
    Groups,
    ReturnedVote,
    RoundResults,
    VotedGroup,
    WorkState,
)
from okstra.crosscheck.convergence.reducer import apply_critic_gaps, apply_round, finalize, plan_round, seed
from okstra.model.errors import Refused

_WIDTH = 80
_ABSENT = object()


def replay_faults(stored: WorkState | Converged) -> list[str]:
    """List each stored value that a replay does not give; none if the state is sound."""
    try:
        replayed = finalize(_replay(stored)) if isinstance(stored, Converged) else _replay(stored)
    except Refused as refusal:
        return [f"Its rounds cannot be replayed. {refusal.problem}"]
    return list(differences(stored.model_dump(mode="json"), replayed.model_dump(mode="json")))


def round_zero(state: WorkState | Converged) -> WorkState:
    """The state as it was seeded."""
    groups = [finding for finding in state.findings if not finding.critic_gap]
    return seed(Groups(task_key=state.task_key, config=state.config, workers=state.workers, groups=list(groups)))


def differences(stored: object, rebuilt: object, place: str = "") -> Iterator[str]:
    """Say in words where two JSON values differ."""
    if isinstance(stored, dict) and isinstance(rebuilt, dict):
        for key in rebuilt | stored:
            yield from differences(stored.get(key, _ABSENT), rebuilt.get(key, _ABSENT), f"{place}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(rebuilt, list):
        if len(stored) != len(rebuilt):
            yield f"{place} has {len(stored)} entries in the record, and {len(rebuilt)} when rebuilt."
            return
        for index, (one, other) in enumerate(zip(stored, rebuilt, strict=True)):
            name = one.get("findingId", index) if isinstance(one, dict) else index
            yield from differences(one, other, f"{place}[{name}]")
    elif stored != rebuilt:
        was, now = _where_they_differ(_as_text(stored), _as_text(rebuilt))
        yield f"{place} is {was} in the record, and {now} when rebuilt."


def _as_text(value: object) -> str:
    return "absent" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def _where_they_differ(one: str, other: str) -> list[str]:
    """Of two long texts, the stretch around their first difference."""
    same = len(list(takewhile(bool, map(str.__eq__, one, other))))
    start = max(same - _WIDTH // 4, 0) if max(len(one), len(other)) > _WIDTH else 0
    return [
        "…" * bool(start) + text[start : start + _WIDTH] + "…" * (len(text) > start + _WIDTH) for text in (one, other)
    ]


def _replay(stored: WorkState | Converged) -> WorkState:
    findings = [*stored.findings, *(stored.unsupported_gaps if isinstance(stored, Converged) else [])]
    state = round_zero(stored)
    for summary in stored.round_history:
        results = RoundResults(
            round=summary.round, dispatches=summary.dispatches, votes=_votes(findings, summary.round)
        )
        state = apply_round(state, plan_round(state), results)
    if summary_of_gaps := stored.critic_round:
        gaps = [finding for finding in findings if finding.critic_gap]
        votes = _votes(gaps, summary_of_gaps.round)
        state = apply_critic_gaps(
            state, GapResults(gaps=list(gaps), dispatches=summary_of_gaps.dispatches, votes=votes)
        )
    return state


def _votes(findings: Sequence[VotedGroup], number: int) -> list[ReturnedVote]:
    return [
        ReturnedVote(finding_id=finding.finding_id, **dict(vote))
        for finding in findings
        for vote in finding.votes
        if vote.round == number
    ]
