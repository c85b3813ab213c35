"""The copies in which checks run. One serves many checks, since mending a copy is much quicker than making it."""

import os
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from okstra.model.base import replace
from okstra.model.errors import Failed
from okstra.store.layout import TaskFiles
from okstra.text import one_line
from okstra.workspace.folders import inside, is_under, remove_inside
from okstra.workspace.git.objects import Objects
from okstra.workspace.worktrees.checkouts import Checkout
from okstra.workspace.worktrees.copies import reserve_copy
from okstra.workspace.worktrees.extras import copy_extras
from okstra.workspace.worktrees.registry import Reservation, update

_Facts = tuple[int, ...]


class CheckCopy:
    """A copy that can be brought back to its commit, whatever ran in it.

    It notices changes by itself, since git overlooks pipes, permissions, nested repositories and a forged time.
    """

    def __init__(self, task: TaskFiles, reservation: Reservation, commit: str) -> None:
        objects = Objects(task.project, reservation.own_folder / "git")
        self._reservation = update(replace(reservation, prefix=objects.prefix, ready=False))
        self.top = reservation.path
        self.path = self.top / objects.prefix
        self.commit = commit
        self._checkout = Checkout(self.top, objects, commit, reuse=reservation.ready)
        self._clean: dict[str, _Facts] = {}
        self._written: set[str] = set()

    def reset(self, source: Path, extras: Sequence[str]) -> None:
        """Make it hold its commit, those `extras` from `source`, and nothing else."""
        if lost := self._remove_changes() if self._clean else []:
            self._checkout.undo(lost)
        missing = [name for name in extras if not self._clean or any(is_under(path, [name]) for path in lost)]
        self.path.mkdir(parents=True, exist_ok=True)
        copy_extras(source, self.top, missing)
        if missing or not self._clean:
            self._clean = dict(self._listing())
        else:
            self._clean |= {
                path: _facts(os.lstat(self.top / path)) for path in lost if os.path.lexists(self.top / path)
            }

    def keep(self) -> None:
        """Undo what the last check did, and only then offer the copy to later runs, which go by git alone."""
        with suppress(Failed, OSError):  # then it is discarded
            if lost := self._remove_changes():
                self._checkout.undo(lost)
            update(replace(self._reservation, ready=True))

    def write(self, relative: str, content: bytes) -> str | None:
        """Write a file that a model made, or say why not."""
        name = one_line(relative, 80)
        try:
            path = inside(self.path, relative)
            if not path or ".git" in (part.lower() for part in path.relative_to(self.top).parts):
                return f"Its file {name!r} would lie outside the copy."
            if Path(os.path.realpath(path)) != path or path.is_symlink():
                return f"Its file {name!r} is a link, or lies behind one."
            path.parent.mkdir(parents=True, exist_ok=True)
            self._written.add(str(path.relative_to(self.top)))  # this soon after a reset, its time may not have moved
            is_new = not path.exists()
            path.write_bytes(content)
            if is_new:
                path.chmod(0o755)
        except (OSError, UnicodeError) as error:
            return f"Its file {name!r} cannot be written: {getattr(error, 'strerror', 'the name is not text')}."
        return None

    def _remove_changes(self) -> list[str]:
        """Remove all that is new or was touched. Returns what the clean copy had and this one now lacks."""
        self.top.chmod(stat.S_IRWXU)
        now = dict(self._listing(only_clean_folders=True))
        changed = {path for path, facts in now.items() if self._clean.get(path) != facts or path in self._written}
        remove_inside(self.top, changed)
        self._written.clear()
        return [path for path in self._clean if path in changed or path not in now]

    def _listing(self, folder: str = "", *, only_clean_folders: bool = False) -> Iterator[tuple[str, _Facts]]:
        for entry in list(os.scandir(f"{self.top}/{folder}")):
            if (path := folder + entry.name) == ".git":  # read-only to a check
                continue
            facts = _facts(entry.stat(follow_symlinks=False))
            yield path, facts
            if stat.S_ISDIR(facts[0]) and (not only_clean_folders or self._clean.get(path) == facts):
                yield from self._listing(f"{path}/", only_clean_folders=only_clean_folders)


def _facts(found: os.stat_result) -> _Facts:
    mode = found.st_mode
    return (mode,) if stat.S_ISDIR(mode) else (mode, found.st_ino, found.st_size, found.st_ctime_ns)


class CheckCopies:
    """A worktree's copies for checks: of each commit, as many as ran at once."""

    def __init__(self, task: TaskFiles) -> None:
        self._task = task
        self._idle: list[CheckCopy] = []
        self._reserved = ExitStack()
        self._lock = threading.Lock()

    def take(self, commit: str) -> CheckCopy:
        """A copy of that commit that nobody uses. It still has to be reset."""
        with self._lock:
            if copy := next((idle for idle in self._idle if idle.commit == commit), None):
                self._idle.remove(copy)
                return copy
            reservation = self._reserved.enter_context(reserve_copy(self._task, "check", ".check"))
        return CheckCopy(self._task, reservation, commit)

    def give_back(self, copy: CheckCopy) -> None:
        with self._lock:
            self._idle.append(copy)

    def close(self) -> None:
        with self._reserved:
            while self._idle:
                self._idle.pop().keep()
