"""What a hand-off is frozen with, and what it publishes."""

from okstra.model.base import Model
from okstra.model.record import Caveat
from okstra.model.words import Word

PR_OPENED = "pr-opened"


class Choice(Word):
    PULL_REQUEST = "pr"
    PUSH = "push"
    NEITHER = "neither"


class Offer(Model):
    branch: str
    commit: str
    base_branch: str
    remote: str | None
    has_gh: bool
    repository: str | None = None
    """Where a pull request would be opened, as `host/owner/name`."""
    summary: str
    title: str
    pr_text: str
    question_key: str
    caveats: list[Caveat] = []
    """What weakened the verification, and so weakens this."""


class Delivery(Model):
    pushed: bool = False
    pull_request: str | None = None
    """Its address."""


class ReleaseHandoff(Offer, Delivery):
    choice: Choice | None
    """None while the user has not picked."""
