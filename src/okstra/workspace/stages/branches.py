"""A task's branches and tags in the user's repository.

Each branch is made together with a ref under `refs/okstra/`, which records its base and says that it is okstra's.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from okstra.model.errors import Refused
from okstra.store.layout import TaskFiles
from okstra.workspace.git import Git
from okstra.workspace.git.repository import Repository, find_repository

TASK, KEPT, _MERGED, _LEFT_OFF = "task", "kept", "merged", "left-off"
"""Roles, as in `refs/okstra/<project>/<group>/<id>/<role>/<name>`. Each stage has one too."""
_FALLBACK_IDENTITY = {"NAME": "Okstra", "EMAIL": "okstra@localhost"}
_LONGEST_REF_UPDATE_SECONDS = 2


@dataclass(frozen=True)
class Branch:
    name: str
    base: str
    """The commit that it was made from."""
    tip: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"


def exit_tag(task: TaskFiles, number: int) -> str:
    return f"okstra/{task.group}/{task.id}/stage-{number}-exit"


class Branches:
    """Finds, makes, moves and deletes one task's refs."""

    def __init__(self, task: TaskFiles) -> None:
        repository = find_repository(task.project.root)
        if not repository:
            raise Refused(
                f"{task.project.root} is not a git repository, so there is no branch to work on.",
                "Make it one (git init && git add -A && git commit), then plan again.",
            )
        self.task = task
        self.repository = repository
        self.git = repository.git
        self._own = f"refs/okstra/{task.project.id}/{task.group}/{task.id}"

    def task_branch(self) -> Branch | None:
        return self._find(TASK)

    def stage(self, number: int) -> Branch | None:
        return self._find(_stage_role(number))

    def open_task_branch(self, category: str, base: str) -> Branch:
        """`<category>/<id>`, made from `base` unless the task has its branch already."""
        return self.task_branch() or self._create(TASK, f"{category}/{self.task.id}", base)

    def require_task_branch(self) -> Branch:
        if branch := self.task_branch():
            return branch
        if self._marks(TASK):
            fix = f"Make it again from its stages: okstra integrate-stages {self.task.key}"
            raise Refused(f"The branch of {self.task.key} has been deleted.", fix)
        raise Refused(f"{self.task.key} has no branch yet.", "Implement a stage first: okstra next")

    def restore_task_branch(self) -> None:
        """Bring back the task's branch if it was deleted. Until stages are merged it looks done with."""
        marks = f"{self._own}/{TASK}/"
        for mark, base in refs_under(self.git, marks).items():
            if not self.task_branch():
                self._forget_merges()
                self._create(TASK, mark.removeprefix(marks), base)

    def apart_from(self, other: str | None, branch: Branch) -> Branch:
        """`branch`, with its base moved past whatever it has taken in from `other` since it was made."""
        fork = other and self.git.maybe("merge-base", f"refs/heads/{other}", branch.tip)
        moved_on = fork and fork != branch.tip and self.repository.contains(fork, branch.base)
        return Branch(branch.name, fork, branch.tip) if fork and moved_on else branch

    def create_stage(self, number: int, base: str) -> Branch:
        if self.exit_commit(number) and not self._marks(_stage_role(number)):
            raise Refused(f"The tag {exit_tag(self.task, number)} exists, and okstra did not make it.", "Delete it.")
        return self._create(_stage_role(number), f"{self.require_task_branch().name}-s{number}", base)

    def exit_commit(self, number: int) -> str | None:
        """Where the stage stood when it was settled."""
        return self.repository.find(self._exit_ref(number))

    def tag_exit(self, number: int, commit: str) -> None:
        self._update(("update", self._exit_ref(number), commit))

    def move(self, branch: Branch, commit: str) -> None:
        """Move the branch. Fails if someone else has moved it since it was looked at."""
        self._update(("update", branch.ref, commit, branch.tip))

    def keep(self, commit: str, stage: int | None = None) -> str:
        """A ref for work that leaves a stage's branch, or the task's. The same files get the same ref."""
        role = TASK if stage is None else _stage_role(stage)
        ref = f"{self._own}/{KEPT}/{role}-{self.git('rev-parse', f'{commit}^{{tree}}')[:10]}"
        if (earlier := self.repository.find(ref)) and self._parents(earlier) != self._parents(commit):
            ref += f"-{commit[:10]}"
        self._update(("update", ref, commit))
        return ref

    def note_merged(self, commits: Iterable[str]) -> None:
        """Record that these commits were merged, which the task's branch no longer shows once it is rebased."""
        self._update(*(("update", f"{self._own}/{_MERGED}/{commit}", commit) for commit in set(commits)))

    def merged_containing(self, commit: str) -> list[str]:
        """The stages' commits that were merged and hold this one, which may be among them."""
        return list(refs_under(self.git, f"--contains={commit}", f"{self._own}/{_MERGED}/").values())

    def merged_within(self, commit: str, *, beyond: str | None = None) -> list[str]:
        """The stages' commits that were merged, and that this one holds and `beyond` does not; ancestors first."""
        filters = [f"--merged={commit}", *([f"--no-merged={beyond}"] if beyond else [])]
        merged = refs_under(self.git, *filters, f"{self._own}/{_MERGED}/").values()
        return sorted(merged, key=lambda each: -len(self.merged_containing(each)))

    def note_left_off(self, commits: Iterable[str], whole: Branch) -> None:
        """Record that the user wants the task's branch to stay without these merged commits."""
        self._update(*(("update", f"{self._own}/{_LEFT_OFF}/{commit}", whole.tip) for commit in commits))

    def left_off(self, whole: Branch) -> set[str]:
        """The merged commits that the user left off. That holds while the branch only grows."""
        notes = f"{self._own}/{_LEFT_OFF}/"
        return {ref.removeprefix(notes) for ref in refs_under(self.git, f"--merged={whole.tip}", notes)}

    def delete_stage(self, number: int) -> None:
        """Delete a stage's branch and tag. The caller has kept the work."""
        self._delete(_stage_role(number), self._exit_ref(number))

    def delete_task_branch(self) -> None:
        """Delete the task's branch. The caller has kept the work."""
        self._delete(TASK)
        self._forget_merges()

    def commit_tree(self, tree: str, parents: list[str], message: str) -> str:
        """Commit a tree, as the user where git knows who that is. Never signed: signing may ask for a passphrase."""
        options = [word for parent in parents for word in ("-p", parent)]
        return self._as_user("commit-tree", "--no-gpg-sign", *options, tree, stdin=message.replace("\0", "") + "\n")

    def refuse_if_checked_out(self, branch: Branch, except_in: Path | None = None) -> None:
        """Refuse if the branch is checked out, since moving it would change what someone sees there."""
        blocks = (block.split("\n") for block in self.git("worktree", "list", "--porcelain").split("\n\n"))
        paths = (Path(lines[0].removeprefix("worktree ")) for lines in blocks if f"branch {branch.ref}" in lines)
        if others := [path for path in paths if path != except_in and path.exists()]:
            raise Refused(
                f"The branch {branch.name} is checked out in {others[0]}.",
                "Switch to another branch there, then try again.",
            )

    @cached_property
    def _as_user(self) -> Git:
        git = self.git.using({"i18n.commitEncoding": "UTF-8"})
        strict = git.using({"user.useConfigOnly": "true"})
        unknown = [who for who in ("AUTHOR", "COMMITTER") if strict.maybe("var", f"GIT_{who}_IDENT") is None]
        return git.using({}, **{f"GIT_{who}_{k}": v for who in unknown for k, v in _FALLBACK_IDENTITY.items()})

    def _forget_merges(self) -> None:
        """Drop the records of merges, for a branch that is made afresh."""
        self._update(*(("delete", ref) for ref in [*self._marks(_MERGED), *self._marks(_LEFT_OFF)]))

    def _parents(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^@")

    def _exit_ref(self, number: int) -> str:
        return f"refs/tags/{exit_tag(self.task, number)}"

    def _marks(self, role: str) -> list[str]:
        return list(refs_under(self.git, f"{self._own}/{role}/"))

    def _find(self, role: str) -> Branch | None:
        marks = f"{self._own}/{role}/"
        refs = refs_under(self.git, marks, f"refs/heads/*/{self.task.id}*")
        for name in (ref.removeprefix(marks) for ref in refs if ref.startswith(marks)):
            if tip := refs.get(f"refs/heads/{name}"):
                return Branch(name, refs[marks + name], tip)
        return None

    def _delete(self, role: str, *tags: str) -> None:
        own = [("delete", branch.ref, branch.tip)] if (branch := self._find(role)) else []
        self._update(*own, *(("delete", ref) for ref in [*self._marks(role), *tags]))

    def _create(self, role: str, name: str, base: str) -> Branch:
        branch, mark = Branch(name, base, base), f"{self._own}/{role}/{name}"
        if taken := self._in_the_way(name):
            if found := self._find(role):
                return found  # a run beside this one was first
            raise Refused(
                f"Okstra needs the branch name {name}, but there is a branch {taken} that is not this task's.",
                f"Rename it (git branch -m {taken} NEW-NAME), then try again.",
            )
        # The mark comes first, so that a kill between the two leaves no branch that looks like the user's.
        self._update(("update", mark, base))
        self._update(("create", branch.ref, base))
        return branch

    def _in_the_way(self, name: str) -> str | None:
        """The branch that keeps this name from being used: git cannot hold both `fix` and `fix/cart`."""
        names = (ref.removeprefix("refs/heads/") for ref in refs_under(self.git, "refs/heads/"))
        return next((n for n in names if f"{name}/".startswith(f"{n}/") or n.startswith(f"{name}/")), None)

    def _update(self, *commands: tuple[str, ...]) -> None:
        for _, ref, *_ in commands:
            _clear_stale_lock(self.repository.common_dir / f"{ref}.lock")
        self._as_user("update-ref", "--stdin", stdin="".join(" ".join(command) + "\n" for command in commands))


def refs_under(git: Git, *patterns: str) -> dict[str, str]:
    """What each ref points to, by its full name."""
    rows = git("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    return dict(row.split(" ") for row in rows.split("\n") if row)


def branch_called(repository: Repository, name: str) -> str | None:
    """The branch that `name` stands for, without its remote; None for a tag or a commit."""
    full = repository.git.maybe("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name) or ""
    match full.split("/"):
        case ["refs", "heads", *parts] | ["refs", "remotes", _, *parts]:
            return "/".join(parts)
    return None


def _stage_role(number: int) -> str:
    return f"stage-{number}"


def _clear_stale_lock(lock: Path) -> None:
    """Wait for a ref's lock, or remove it.

    Git holds a ref's lock for an instant, so an older one was left by a kill.
    """
    with suppress(FileNotFoundError, NotADirectoryError):
        while abs(time.time() - lock.stat().st_mtime) < _LONGEST_REF_UPDATE_SECONDS:
            time.sleep(0.05)
        lock.unlink()
