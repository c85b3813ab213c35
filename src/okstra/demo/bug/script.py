"""The demo plays the analysis. The rest is there for a user who goes on by hand."""

from okstra.demo.agent import Asked, Json
from okstra.demo.bug import analysis, mending


def answer(asked: Asked) -> Json | None:
    scripts = (analysis.answer, mending.choose, mending.plan, mending.build)
    return next(filter(None, (script(asked) for script in scripts)), None)
