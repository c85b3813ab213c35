"""A review of uncommitted work, a fix, and a second review that says what changed."""

from pathlib import Path

from okstra.demo.agent import copy_files
from okstra.demo.scene import Scene
from okstra.model.events import Notice
from okstra.review.request import ReviewRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.files import write_file

PHASES = ("code-review",)


async def play(scene: Scene, session: Session) -> RunResult:
    copy_files(Path(__file__).with_name("change"), scene.project)
    first = await start(ReviewRequest(root=scene.project), session)
    if scene.until or first.exit_code:
        return first
    scene.between(first)
    session.watcher(Notice(text="\nThe demo plays you: it mends the offset in orders.py, and asks for another review."))
    orders = scene.project / "orders.py"
    write_file(orders, orders.read_text(encoding="utf-8").replace("page * PAGE_SIZE", "(page - 1) * PAGE_SIZE"))
    return await start(ReviewRequest(root=scene.project), session)
