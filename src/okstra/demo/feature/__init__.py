"""A brief carried through the phases. Each phase has a script of its own, listed in `script.py`."""

from dataclasses import dataclass, replace

from okstra.demo.feature.script import SCRIPTS
from okstra.demo.scene import Scene
from okstra.model.events import EventSink, Notice
from okstra.model.questions import Channel, Question, UserReply
from okstra.planning.approval import approve
from okstra.run.briefs import brief_file
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.tasks.advance import advance

PHASES = (*SCRIPTS, "release-handoff")
TASK = "discount-codes"


@dataclass(frozen=True)
class PlayedUser:
    """Takes whatever is recommended, and says so."""

    watcher: EventSink

    def ask(self, question: Question) -> UserReply | None:
        option = next((option for option in question.options if option.recommended), None)
        if option is None:
            return None
        self.does(f"asked “{question.statement}”, it picks “{option.label}”")
        return UserReply(id=question.id, option=option.id)

    def confirm(self, text: str) -> bool:
        return False

    def does(self, what: str) -> None:
        self.watcher(Notice(text=f"The demo plays you: {what}."))


async def play(scene: Scene, session: Session) -> RunResult:
    user = PlayedUser(session.watcher)
    session = replace(session, user=user)
    user.does(f"okstra run briefs/{TASK}.md")
    result = await start(RunRequest(root=scene.project, brief=brief_file(scene.project / f"briefs/{TASK}.md")), session)
    while _goes_on(result, scene.until or PHASES[-1]):
        scene.between(result)
        if result.record and result.record.final_verdict.awaiting_approval:
            user.does(f"okstra approve {TASK}")
            approve(find_task(project_at(scene.project), TASK), via=Channel.COMMAND)
        user.does(f"okstra next {TASK}")
        result = await advance(RunRequest(root=scene.project, task_key=TASK), session)
    return result


def _goes_on(result: RunResult, until: str) -> bool:
    more_stages = result.record is not None and result.record.final_verdict.next_phase == result.task_type
    return result.exit_code == 0 and (result.task_type != until or more_stages)
