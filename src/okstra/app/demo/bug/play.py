"""The user asks why checkout fails, and says how to reproduce it."""

import shlex
import shutil
import sys

from okstra.app.brief_source import typed_brief
from okstra.app.demo.scene import Scene
from okstra.app.request import RunRequest
from okstra.app.session import Session
from okstra.app.start import start
from okstra.model.manifest import RunOptions
from okstra.model.result import RunResult

PHASES = ("error-analysis",)
QUESTION = "checkout fails when the cart holds a gift card"


async def play(scene: Scene, session: Session) -> RunResult:
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    options = RunOptions(repro=f"{python} reproduce.py")
    request = RunRequest(root=scene.project, brief=typed_brief(QUESTION), task_id="gift-card", options=options)
    return await start(request, session)
