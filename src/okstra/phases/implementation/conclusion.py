"""A stage's verdict. The executor's own word has no part in it."""

from collections.abc import Sequence

from okstra.model.blocks import Tone
from okstra.model.findings import CrossVerification
from okstra.model.narrative import Narrative
from okstra.model.phase import Conclusion
from okstra.model.record import Caveat
from okstra.phases.implementation.blockers import grave
from okstra.phases.implementation.model import Implementation
from okstra.rules.review.scope import excused_caveats, omissions
from okstra.rules.text import counted


def conclusion(
    work: Implementation, verification: CrossVerification | None, left: Sequence[int], whereabouts: Sequence[str]
) -> Conclusion:
    """`left` are the stages still to do. `whereabouts` tell of work outside the commit, and flag nothing."""
    last = work.rounds[-1]
    doubts = [each for each in grave(verification) if not each.standing.upheld]
    caveats = [
        *(Caveat(kind="stage-blocker", text=text, is_failure=True) for text in last.blockers),
        *(Caveat(kind=flag.kind, text=flag.words) for flag in last.flags if not flag.blocks),
        *(Caveat(kind="stage-doubt", text=f"{each.finding_id} is grave, and {each.standing}.") for each in doubts),
    ]
    verdict, tone, words = _verdict(work, flagged=bool(caveats))
    remaining = f" Still to do: stage {', '.join(map(str, left))}." if left and work.tag else ""
    headline = f"Stage {work.stage}, “{work.title}”, {words}.{remaining}"
    summary = f"It changes {counted(len(work.files), 'file')} on the branch `{work.branch}`."
    return Conclusion(
        verdict=verdict,
        headline=headline,
        tone=tone,
        failed=verdict == "blocked",
        inconclusive=verdict == "unverified",
        next_phase="implementation" if left else "final-verification",
        verification=verification,
        narrative=Narrative(headline=headline, summary=summary),
        deliverable=work,
        caveats=[
            *caveats,
            *excused_caveats(omissions(work.files)),
            *(Caveat(kind="kept-work", text=text) for text in whereabouts),
        ],
    )


def _verdict(work: Implementation, *, flagged: bool) -> tuple[str, Tone, str]:
    if work.accepted_by:
        return "settled-by-user", "warn", f"is settled despite its blockers, as you decided in {work.accepted_by}"
    if work.rounds[-1].blockers:
        fixes = len(work.rounds) - 1
        return "blocked", "bad", f"is still blocked after {counted(fixes, 'fix round')}" if fixes else "is blocked"
    if not work.tag:
        return "unverified", "warn", "passes its commands, but its verification did not finish"
    if flagged:
        return "settled-with-flags", "warn", "is settled, with points that you should look at"
    return "settled", "good", "passes its commands and its verification"
