"""Resolving what the user asked to have reviewed into commits, and naming the file that keeps the review."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from okstra.model.base import replace
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.review.records import Target
from okstra.store.catalog import find_task
from okstra.store.layout import REVIEWS, Project, TaskFiles
from okstra.text import counted, slug
from okstra.workspace.forges import Forge, Issue, PullRequest, forge_for
from okstra.workspace.git.remotes import fetch_commit, nearest_base
from okstra.workspace.git.repository import Repository, find_repository
from okstra.workspace.git.snapshots import snapshot_of_work, take_snapshot
from okstra.workspace.stages import require_stage
from okstra.workspace.stages.branches import Branches, branch_called
from okstra.workspace.worktrees.registry import place_for


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What the user asked to have reviewed. With nothing set, it is their uncommitted work."""

    commits: str | None = None
    branch: str | None = None
    base: str | None = None
    pull_request: int | None = None
    task: str | None = None
    stage: int | None = None
    staged: bool = False
    uncommitted: bool = False
    """The current branch, together with its uncommitted work."""


@dataclass(frozen=True)
class Found:
    """A resolved target, with its description and where its runs are kept."""

    target: Target
    description: str
    """What its author says of the change."""
    subject: TaskFiles
    """Where its runs are kept, as a task's would be."""
    worktree: str
    issues: Sequence[Issue] = ()
    """Those that its pull request closes."""
    notices: Sequence[str] = ()


def find_target(project: Project, wanted: Wanted) -> Found:
    """Resolve the request to commits, or refuse it."""
    _refuse_two_changes(wanted)
    repository = find_repository(project.root)
    if repository is None:
        raise Refused(f"{project.root} is not a git repository, so it has no diff.", "Ask with `okstra run` instead.")
    if wanted.task or wanted.stage:
        return _stage(project, wanted)
    if wanted.pull_request is not None:
        return _pull_request(project, repository, wanted.pull_request)
    if wanted.commits is not None:
        return _commits(project, repository, wanted.commits, wanted.base)
    if wanted.uncommitted and (wanted.base or repository.find("HEAD")):
        return _with_uncommitted(_branch(project, repository, repository.branch() or "HEAD", wanted.base))
    if wanted.branch is not None or wanted.base is not None:
        return _branch(project, repository, wanted.branch or repository.branch() or "HEAD", wanted.base)
    head, branch = repository.find("HEAD") or repository.empty_tree, repository.branch()
    mode = "staged" if wanted.staged else "uncommitted"
    return _found(project, mode, f"{mode} changes on {branch or head[:12]}", branch, head, head)


def snapshot_of(project: Project, target: Target) -> Snapshot:
    """Pin the code that the change leads to."""
    if not target.is_committed and (repository := find_repository(project.root)):
        return snapshot_of_work(project, repository, staged=target.mode == "staged")
    return take_snapshot(project, base_ref=target.head_commit, uncommitted=False)


def with_pull_request(project: Project, found: Found) -> Found:
    """Add the pull request that the reviewed commits belong to, for a comment."""
    target = found.target
    if target.pull_request:
        return found
    if not target.is_committed or target.branch is None:
        raise Refused("--comment needs a pull request.", "Name it with --pr N, or its branch with --branch.")
    forge = forge_for(project.root)
    pull = forge.open_pull_request(target.branch)
    if pull is None:
        raise Refused(f"{target.branch} has no open pull request to comment on.", "Open one, or name it with --pr N.")
    return _described_by(forge, pull, found)


def resolution(project: Project, found: Found) -> dict[str, object]:
    """Describe the target and its next review file, as JSON values."""
    path, number = next_review_file(project, found.target)
    commits = found.target.model_dump(include={"mode", "label", "branch", "base_commit", "head_commit"})
    return commits | {"worktreePath": found.worktree, "reviewPath": str(path), "round": number}


def next_review_file(project: Project, target: Target) -> tuple[Path, int]:
    """Give the first file name that is free, and which review of the target it would be."""
    folder, stem = project.root / target.folder, target.stem
    if stem:
        names = (f"{stem}-r{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
    else:
        names = (f"{date.today()}-{number:02}.md" for number in count(1))
    earlier = [*folder.glob(f"{stem}.md"), *folder.glob(f"{stem}-r*.md")] if stem else list(folder.glob("*.md"))
    return next(folder / name for name in names if not (folder / name).exists()), len(earlier) + 1


def _refuse_two_changes(wanted: Wanted) -> None:
    with_a_base = [wanted.commits, wanted.branch, wanted.uncommitted or None]
    without = [wanted.pull_request, wanted.task or wanted.stage, wanted.staged or None]
    if sum(way is not None for way in with_a_base + without) > 1 or (wanted.base and any(without)):
        fix = "Give one of: --staged, --uncommitted, a range, --branch, --pr, --task-key with --stage."
        raise Refused("Those name different changes.", fix)


def _branch(project: Project, repository: Repository, name: str, base: str | None) -> Found:
    head = repository.resolve(name)
    base = base or nearest_base(repository, head, repository.branch() if name == "HEAD" else name)
    start = _merge_base(repository, base, head)
    label = f"{name} against {base} ({counted(repository.commits_after(repository.resolve(base), head), 'commit')})"
    return _committed(project, repository, "branch", label, name, start, head)


def _with_uncommitted(found: Found) -> Found:
    label = f"{found.target.label} with uncommitted work"
    return replace(found, target=replace(found.target, mode="branch-and-uncommitted", label=label))


def _commits(project: Project, repository: Repository, text: str, base: str | None) -> Found:
    """Resolve `A..B`, `A...B`, a branch, or a single commit."""
    first, dots, last = text.replace("...", "..").partition("..")
    if not dots and (base or (text != "HEAD" and branch_called(repository, text))):
        return _branch(project, repository, text, base)
    if base:
        raise Refused("A range has its own base.", "Leave out --base.")
    last = (last or "HEAD") if dots else text
    head = repository.resolve(last)
    start = _merge_base(repository, first or "HEAD", head) if dots else _parent(repository, head)
    return _committed(project, repository, "range", text, last, start, head)


def _committed(
    project: Project, repository: Repository, mode: str, label: str, tip: str, base: str, head: str
) -> Found:
    """Make the target of committed work.

    Commits that are neither a branch nor checked out are a subject of their own, with its own lock and history.
    """
    branch = branch_called(repository, tip)
    name = None if branch or tip == "HEAD" else f"{base[:8]}-{head[:8]}"
    return _found(project, mode, label, branch, base, head, _messages(repository, base, head), name)


def _pull_request(project: Project, repository: Repository, number: int) -> Found:
    forge = forge_for(project.root)
    pull = forge.pull_request(number)
    fetch_commit(repository, pull.head_commit, forge.head_ref(number))
    fetch_commit(repository, pull.base_commit, f"refs/heads/{pull.base_branch}")
    start = _merge_base(repository, pull.base_commit, pull.head_commit)
    found = _found(project, "pr", f"{forge.program.noun} {number}", pull.head_branch, start, pull.head_commit)
    # Forks name their branches alike, so what is remembered belongs to the number.
    return _described_by(forge, pull, replace(found, subject=project.task(REVIEWS, f"review-pr-{number}")))


def _described_by(forge: Forge, pull: PullRequest, found: Found) -> Found:
    """Add a pull request's description and linked issues, by which reviewers tell intent from accident."""
    description = f"{pull.title}\n\n{pull.body}\n\n{found.description}"
    found = replace(found, target=replace(found.target, pull_request=pull.number), description=description)
    try:
        linked = forge.issues_closed_by(pull.number)
    except Refused as refusal:
        return replace(found, notices=[f"The reviewers do not get its linked issues. {refusal}"])
    notices = [f"The reviewers do not get the linked issue {each}." for each in linked.passed_over]
    return replace(found, issues=linked.read, notices=notices)


def _stage(project: Project, wanted: Wanted) -> Found:
    if wanted.stage is None:
        raise Refused("--task-key needs --stage N.", "For the task's whole branch, use --branch.")
    task, number = find_task(project, wanted.task), wanted.stage
    branch = require_stage(Branches(task), number)
    found = _found(project, "stage", f"stage {number} of {task.id}", branch.name, branch.base, branch.tip)
    target = replace(found.target, folder=project.relative(task.folder / "code-reviews"), stem=f"stage-{number:02}")
    worktree = place_for(task, f"-stage-{number}")
    return replace(found, target=target, worktree=str(worktree) if worktree.exists() else found.worktree)


def _found(
    project: Project,
    mode: str,
    label: str,
    branch: str | None,
    base: str,
    head: str,
    description: str = "",
    name: str | None = None,
) -> Found:
    name = slug(name or branch or "detached")
    commits = {"mode": mode, "label": label, "branch": branch, "base_commit": base, "head_commit": head}
    target = Target.model_validate(commits | {"folder": f".okstra/code-reviews/{name}"})
    return Found(target, description, project.task(REVIEWS, f"review-{name}"), str(project.root))


def _merge_base(repository: Repository, base: str, head: str) -> str:
    if common := repository.git.maybe("merge-base", repository.resolve(base), head):
        return common
    if repository.is_shallow:
        raise _too_shallow()
    raise Refused(f"The change shares no history with {base}.", "Name its base with --base REF.")


def _parent(repository: Repository, commit: str) -> str:
    if parent := repository.find(f"{commit}^"):
        return parent
    raise _too_shallow() if repository.is_shallow else Refused("The first commit has no base.", "Review a later one.")


def _too_shallow() -> Refused:
    fix = "Run `git fetch --unshallow`; in GitHub Actions, check out with fetch-depth: 0."
    return Refused("This is a shallow clone, and the base of the change is not in it.", fix)


def _messages(repository: Repository, base: str, head: str) -> str:
    return repository.git.raw("log", "-50", "--no-merges", "--format=- %B", f"{base}..{head}").decode(errors="replace")
