"""What the user does in each demo."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import DEVNULL

from okstra.demo.agent import copy_files
from okstra.demo.feature import SCRIPTS
from okstra.demo.review import ASKED
from okstra.demo.scene import Scene, set_up
from okstra.model.errors import Failed, Refused
from okstra.model.events import EventSink, Notice
from okstra.model.manifest import RunOptions
from okstra.model.questions import Channel, Question, UserReply
from okstra.planning.approval import approve
from okstra.review.request import ReviewRequest
from okstra.run.briefs import brief_file, typed_brief
from okstra.run.outcome import INCONCLUSIVE
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.tasks.advance import advance

QUESTION = "checkout fails when the cart holds a gift card"

_TASK = "discount-codes"
_PHASES = {"bug": ("error-analysis",), "review": ("code-review",), "feature": (*SCRIPTS, "release-handoff")}


async def play(demo: str, scene: Scene, session: Session) -> RunResult:
    """Set a demo up and play it, and return its last run's result."""
    if scene.until not in (None, *_PHASES[demo]):
        raise Refused(f"The {demo} demo has no phase “{scene.until}”.", f"Use one of: {', '.join(_PHASES[demo])}.")
    set_up(demo, scene)
    return await {"bug": _play_bug, "review": _play_review, "feature": _play_feature}[demo](scene, session)


async def _play_bug(scene: Scene, session: Session) -> RunResult:
    """An error analysis with a confirmed, a disputed and a refuted finding, and an invented citation."""
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    options = RunOptions(repro=f"{python} reproduce.py")
    request = RunRequest(root=scene.project, brief=typed_brief(QUESTION), task_id="gift-card", options=options)
    return await start(request, session)


async def _play_review(scene: Scene, session: Session) -> RunResult:
    """The daily loop: a review of uncommitted work, a look at a finding, a question, a fix, and a second review."""
    copy_files(Path(__file__).parent / "review/change", scene.project)
    first = await start(ReviewRequest(root=scene.project), session)
    if scene.until or first.exit_code:
        return first
    scene.between(first)
    for words in (["show", "F-002"], ["ask", "F-002", ASKED], ["fix", "--apply"]):
        session.watcher(Notice(text=f"\nThe demo plays you: okstra {shlex.join(words)}"))
        await _type(words, scene)
    session.watcher(Notice(text="\nThe demo plays you: okstra review"))
    return await start(ReviewRequest(root=scene.project), session)


async def _type(words: Sequence[str], scene: Scene) -> None:
    """Run a command in the demo's project, so that what is seen is just what the user would see."""
    command = [sys.executable, "-P", "-m", "okstra", *words]
    typed = await asyncio.create_subprocess_exec(*command, cwd=scene.project, stdin=DEVNULL, stdout=scene.screen)
    if await typed.wait() not in (0, INCONCLUSIVE.exit_code):  # with no sandbox, a fix stays unproved
        raise Failed(f"The demo stops here, since `okstra {words[0]}` failed.")


@dataclass(frozen=True)
class _PlayedUser:
    """Stands in for the user: it takes whatever is recommended, and says so."""

    watcher: EventSink

    def ask(self, question: Question) -> UserReply | None:
        option = next((option for option in question.options if option.recommended), None)
        if option is None:
            return None
        self.narrate(f"asked “{question.statement}”, it picks “{option.label}”")
        return UserReply(id=question.id, option=option.id)

    def confirm(self, text: str) -> bool:
        return False

    def narrate(self, what: str) -> None:
        self.watcher(Notice(text=f"The demo plays you: {what}."))


async def _play_feature(scene: Scene, session: Session) -> RunResult:
    """A brief carried through the phases."""
    user = _PlayedUser(session.watcher)
    session = replace(session, user=user)
    user.narrate(f"okstra run briefs/{_TASK}.md")
    result = await start(
        RunRequest(root=scene.project, brief=brief_file(scene.project / f"briefs/{_TASK}.md")), session
    )
    while _continues(result, scene.until or _PHASES["feature"][-1]):
        scene.between(result)
        if result.record and result.record.final_verdict.awaiting_approval:
            user.narrate(f"okstra approve {_TASK}")
            approve(find_task(project_at(scene.project), _TASK), via=Channel.COMMAND)
        user.narrate(f"okstra next {_TASK}")
        result = await advance(RunRequest(root=scene.project, task_key=_TASK), session)
    return result


def _continues(result: RunResult, until: str) -> bool:
    more_stages = result.record is not None and result.record.final_verdict.next_phase == result.task_type
    return result.exit_code == 0 and (result.task_type != until or more_stages)
