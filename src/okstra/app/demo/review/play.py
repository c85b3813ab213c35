"""The user has a change reviewed, mends one of its two defects, and has it reviewed again."""

from pathlib import Path

from okstra.app.demo.agent import copy_files
from okstra.app.demo.scene import Scene
from okstra.app.review.start import ReviewRequest, review
from okstra.app.session import Session
from okstra.model.events import Notice
from okstra.model.result import RunResult
from okstra.store.files import write_file

PHASES = ("code-review",)


async def play(scene: Scene, session: Session) -> RunResult:
    copy_files(Path(__file__).with_name("change"), scene.project)
    first = await review(ReviewRequest(root=scene.project), session)
    if scene.until or first.exit_code:
        return first
    scene.between(first)
    session.watcher(Notice(text="\nThe demo plays you: it mends the offset in orders.py, and asks for another review."))
    orders = scene.project / "orders.py"
    write_file(orders, orders.read_text(encoding="utf-8").replace("page * PAGE_SIZE", "(page - 1) * PAGE_SIZE"))
    return await review(ReviewRequest(root=scene.project), session)
