"""The cases, and the repositories that are made from them. Nothing here builds or installs a project."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, StringConstraints, ValidationError

from okstra.model.base import Model, faults
from okstra.model.errors import Failed, Refused
from okstra.store.files import read_text
from okstra.store.locks import locked
from okstra.text import slug
from okstra.workspace.folders import remove
from okstra.workspace.git import Git

CASES = Path(__file__).with_name("cases.toml")
Commit = Annotated[str, StringConstraints(pattern="^[0-9a-f]{40}$")]


class Case(Model):
    """A change to review: `commit` against its first parent."""

    model_config = ConfigDict(extra="forbid")

    repository: str
    commit: Commit
    fixed_by: Commit | None = None
    """The later commit that fixed its defect. A clean change has none."""

    @property
    def name(self) -> str:
        """Workers see it in their folder's name, so it does not tell whether the change is clean."""
        return f"{slug(Path(self.repository).stem)}-{self.commit[:7]}"


class _CaseFile(Model):
    case: list[Case]


def read_cases(path: Path) -> list[Case]:
    fix = "Each [[case]] has a repository, a commit and perhaps a fixed_by, with all 40 digits."
    try:
        return _CaseFile.model_validate(tomllib.loads(read_text(path, "the cases"))).case
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{path} is not valid TOML: {error}.", fix) from error
    except ValidationError as error:
        raise Refused(f"{path} is no list of cases ({faults(error)[0]}).", fix) from error


def chosen(cases: list[Case], beginnings: tuple[str, ...]) -> list[Case]:
    """The cases whose names begin with any of these; all of them if none is given."""
    for beginning in beginnings:
        if not any(case.name.startswith(beginning) for case in cases):
            raise Refused(f"No case's name begins with {beginning!r}.", "The command `list` shows their names.")
    return [case for case in cases if case.name.startswith(beginnings or "")]


def cached_clone(case: Case, cache: Path) -> Path:
    """A bare clone with the whole history of the case's project. It is fetched only if it lacks the case."""
    clone = cache / slug(case.repository)
    with locked(clone.with_suffix(".lock")):
        Git(cache)("init", "--bare", "--template=", clone)
        git = Git(clone, {"GIT_DIR": clone})
        if _missing(git, case):
            git.online()("fetch", "--no-tags", "--", case.repository, "+refs/heads/*:refs/heads/*")
        if missing := _missing(git, case):
            raise Failed(f"{case.repository} has no commit {missing}.", "Mend the case, or update your mirror.")
    return clone


def _missing(git: Git, case: Case) -> str | None:
    commits = filter(None, [case.commit, case.fixed_by])
    return next((commit for commit in commits if git.maybe("cat-file", "-e", commit) is None), None)


def build_repository(case: Case, clone: Path, folder: Path) -> None:
    """Check the change out in a new repository, which has no later object, no tag and no word of the clone."""
    aside = folder.with_name(f"{folder.name}.part")
    remove(aside)
    aside.mkdir(parents=True)
    git = Git(aside, config={"protocol.version": "2"}).online()  # version 2 lets any commit be asked for
    git("init", "--template=", "--initial-branch=main")
    git("fetch", "--no-tags", "--no-write-fetch-head", clone, case.commit)
    git("reset", "--hard", case.commit)
    aside.rename(folder)
