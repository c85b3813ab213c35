"""Deciding the scope and the lenses, before anything is paid for."""

import re
from collections.abc import Collection, Sequence

from okstra.analysis.improvement_discovery.records import Focus, Lens
from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.errors import Refused
from okstra.model.questions import LEAD_DIRECTED, Disposition, Option, Question, chosen_options

_USUAL_CANDIDATES = 8
_EVERYWHERE = "The whole repository"
_SCOPE = Question(
    key="improvement-scope",
    kind="scope",
    statement="Where should the agents look for improvements?",
    detail="To narrow it, name folders or files, or describe the part that you mean.",
    options=[Option(id="all", label=_EVERYWHERE, disposition=Disposition.SELECT, recommended=True)],
    origin=LEAD_DIRECTED,
    blocks_approval=False,
    assumption=f"{_EVERYWHERE}.",
)
_LENSES = Question(
    key="improvement-lenses",
    kind="lenses",
    statement="Through which lenses should they look?",
    detail="You may name several. With fewer, each gets more of the agents' time.",
    options=[
        Option(id="all", label="All seven", disposition=Disposition.SELECT, recommended=True),
        *(Option(id=lens, label=lens.looks_for, disposition=Disposition.SELECT) for lens in Lens),
    ],
    origin=LEAD_DIRECTED,
    blocks_approval=False,
    needs_option=True,
    several=True,
    assumption="All seven lenses.",
)


def given_focus(brief: Brief, paths: Sequence[str]) -> Focus:
    """The focus as far as `--path` and the brief's front matter give it."""
    return Focus(
        paths=list(paths),
        scope_in_words="" if paths else ", ".join(brief.scope),
        lenses=list(dict.fromkeys(_lens(name) for name in brief.lenses)),
        most_candidates=brief.max_candidates or _USUAL_CANDIDATES,
    )


def focus_questions(given: Focus) -> list[Question]:
    """The questions about what is still open."""
    return [*([] if given.paths or given.scope_in_words else [_SCOPE]), *([] if given.lenses else [_LENSES])]


def completed_focus(given: Focus, asked: Sequence[Question], files: Collection[str]) -> Focus:
    """Complete the focus from the user's answers.

    An unanswered question and its recommended answer give the same focus, and so the same prompts.
    """
    words, lenses = given.scope_in_words, given.lenses
    for question in asked:
        chosen = [option.id for option in chosen_options(question)]
        if question.key == _SCOPE.key and question.answer and not chosen:
            words = question.answer.text.strip()
        if question.key == _LENSES.key and "all" not in chosen:
            lenses = [Lens(name) for name in chosen]
    paths = given.paths or _as_paths(words, files)
    return replace(given, paths=paths, scope_in_words="" if paths else words, lenses=lenses or list(Lens))


def lies_in(path: str, scope: Sequence[str]) -> bool:
    return any(place in (".", path) or path.startswith(f"{place}/") for place in scope)


def _as_paths(words: str, files: Collection[str]) -> list[str]:
    """Read the words as paths, but only if every one is a path: “all but tests” means the opposite of `tests`."""
    named = [word.strip("`").removeprefix("./").rstrip("/") for word in re.split(r"[,\s]+", words) if word]
    return named if all(any(lies_in(file, [name]) for file in files) for name in named) else []


def _lens(name: str) -> Lens:
    try:
        return Lens(name)
    except ValueError:
        raise Refused(f"The brief names the lens “{name}”.", f"Use any of: {', '.join(Lens)}.") from None
