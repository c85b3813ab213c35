"""An error analysis with a confirmed, a disputed and a refuted finding, and an invented citation."""

import shlex
import shutil
import sys

from okstra.demo.scene import Scene
from okstra.model.manifest import RunOptions
from okstra.run.briefs import typed_brief
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import start

PHASES = ("error-analysis",)
QUESTION = "checkout fails when the cart holds a gift card"


async def play(scene: Scene, session: Session) -> RunResult:
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    options = RunOptions(repro=f"{python} reproduce.py")
    request = RunRequest(root=scene.project, brief=typed_brief(QUESTION), task_id="gift-card", options=options)
    return await start(request, session)
