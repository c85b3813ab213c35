"""Handing a finished fix over: into the user's working files, or onto a new branch. Nothing else writes there."""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ConfigDict

from okstra.fix.records import TASK_TYPE, FixReport
from okstra.model.base import Model, replace
from okstra.model.code import Snapshot
from okstra.model.errors import Failed, Refused
from okstra.model.task import TaskManifest
from okstra.model.words import Mending
from okstra.report.record import Record
from okstra.run.start import refuse_inside_worker
from okstra.store.catalog import find_task, tasks_named
from okstra.store.files import read_model, write_file, write_model
from okstra.store.layout import Project, RunFiles, okstra_home
from okstra.store.locks import holder, locked
from okstra.store.tasks import update_task
from okstra.text import digest, first_few, one_line
from okstra.workspace.folders import inside, remove, scratch_folder
from okstra.workspace.git import GitFailed, readable
from okstra.workspace.git.drafts import Change, File, changes_between, has_commit
from okstra.workspace.git.objects import open_objects, private_git
from okstra.workspace.git.provenance import refuse_planted_links
from okstra.workspace.git.repository import Repository, find_repository
from okstra.workspace.stages.branches import Branches

UNDO = "okstra fix --undo"
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class _Applied(Model):
    """What the last `--apply` did to the working files. It is kept in the user's home, where no repository writes."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    task_key: str
    seq: int
    branch: str | None
    changes: list[Change]


def apply_fix(project: Project, record: Record) -> list[str]:
    """Merge a fix into the working files, all or nothing. Returns the files written: none if they hold it already."""
    report, header, snapshot = _usable(project, record), record.header, record.header.snapshot
    with locked(project.folder / ".locks/apply") as lock:
        refuse_unfit_checkout(project, report.branch, snapshot)
        otherwise = "Examine your files again with `okstra review`, or take the fix with: okstra fix --branch NAME"
        changes = _merged(project, changes_between(project, snapshot.commit, report.commit), otherwise)
        if changes:
            repository = find_repository(project.root)
            branch = repository.branch() if repository else None
            applied = _Applied(task_key=header.task_key, seq=header.seq, branch=branch, changes=changes)
            with _remembered(project, applied):
                _swap(project, changes, lock)
        take_up_fix(find_task(project, header.task_key).run(TASK_TYPE, header.seq), Mending.APPLIED)
    return [readable(change.path) for change in changes]


def undo_fix(project: Project) -> list[str]:
    """Take the last applied fix out of the working files in the same way, keeping what was edited since."""
    refuse_inside_worker()
    if not _last_applied(project).exists():
        raise Refused("No fix has been applied here, or the last one has been undone already.")
    refuse_planted_links(project)
    with locked(project.folder / ".locks/apply") as lock:
        applied = read_model(_last_applied(project), _Applied)
        refuse_unfit_checkout(project, applied.branch, None)
        backwards = [Change(each.path, each.after, each.before) for each in applied.changes]
        changes = _merged(project, backwards, "Take the fix out of those lines by hand.")
        _swap(project, changes, lock)
        remove(_last_applied(project))
        for task in tasks_named(project, applied.task_key):
            take_up_fix(task.run(TASK_TYPE, applied.seq), Mending.READY)
    return [readable(change.path) for change in changes]


def take_up_fix(files: RunFiles, mending: Mending | None) -> None:
    """Make a finished fix what was last run, as resuming would, and note where it leaves the user."""

    def taken_up(task: TaskManifest) -> TaskManifest:
        entry, now = task.run(files.task_type, files.seq), datetime.now(UTC)
        if entry is None or holder(files.task.lock()) is not None:  # a run under way stays the latest
            return task
        return task.with_run(replace(entry, mending=mending, started_at=now))

    update_task(files.task, taken_up)


def refuse_unfit_checkout(project: Project, branch: str | None, snapshot: Snapshot | None) -> None:
    """Refuse a checkout that is in the middle of something, or not where the examined code was."""
    if not (repository := find_repository(project.root)):
        return
    busy = next((name for mark, name in _UNDER_WAY.items() if (repository.git_dir / mark).exists()), None)
    if busy or repository.git("ls-files", "--unmerged"):
        problem = f"Your checkout is in the middle of a {busy or 'merge'}, so nothing was written."
        raise Refused(problem, "Finish or abort that, then try again.")
    if branch and (here := repository.branch()) != branch:
        problem = f"The fix is for the branch {branch}, and your checkout is on {here or 'none'}. Nothing was written."
        raise Refused(problem, f"Go there first: git switch {branch}")
    if not branch and snapshot and snapshot.base_commit and not repository.contains("HEAD", snapshot.base_commit):
        problem = f"Your checkout does not hold commit {snapshot.base_commit[:12]}, which the fix is for."
        raise Refused(f"{problem} Nothing was written.", "Check it out, or take the fix with: okstra fix --branch NAME")


def branch_fix(project: Project, record: Record, name: str) -> str | None:
    """Commit a fix on a new branch, and leave the checkout alone. Returns a remark on what else the branch holds."""
    report, snapshot, repository = _usable(project, record), record.header.snapshot, refuse_unfit_name(project, name)
    parent, branches, git = snapshot.base_commit, Branches(find_task(project, record.header.task_key)), repository.git
    if parent is None:
        raise Refused("The code was examined before it was in git.", "Examine it again, or use --apply.")
    with open_objects(project) as objects:
        pack = objects.git.raw("pack-objects", "--revs", "--stdout", "-q", stdin=f"{report.commit}\n^{parent}\n")
    git("unpack-objects", "-q", stdin=pack)
    examined, remark = git("rev-parse", f"{snapshot.commit}^{{tree}}"), None
    if snapshot.commit != parent and git("rev-parse", "HEAD^{tree}") == examined:  # it has been committed since
        parent = repository.resolve(None)
    elif snapshot.commit != parent:
        parent = branches.commit_tree(examined, [parent], "Uncommitted work, as it was examined")
        remark = "The commit before the fix holds your uncommitted work, as it was examined."
    commit = branches.commit_tree(f"{report.commit}^{{tree}}", [parent], _message(report))
    try:
        git("update-ref", f"refs/heads/{name}", commit, "")
    except GitFailed as error:
        raise Refused(f"The branch {name} cannot be made: {error.stderr}", "Choose another name.") from error
    take_up_fix(branches.task.run(TASK_TYPE, record.header.seq), Mending.BRANCHED)
    return remark


def refuse_unfit_name(project: Project, name: str) -> Repository:
    """Refuse a name that no new branch can have. Returns the repository that would get it."""
    if not (repository := find_repository(project.root)):
        raise Refused(f"{project.root} is not a git repository, so it can have no branch.", "Use --apply.")
    if repository.git.maybe("check-ref-format", "--branch", name) != name:
        raise Refused(f"Git does not take “{one_line(name, 80)}” as the name of a branch.", "Choose another.")
    if repository.find(f"refs/heads/{name}"):
        raise Refused(f"The branch {name} exists already.", "Choose another name.")
    return repository


def _usable(project: Project, record: Record) -> FixReport:
    refuse_inside_worker()
    refuse_planted_links(project)
    report = record.deliverable(FixReport)
    if report is None or not report.usable:
        why = f"This fix is not applied. {report.broken[0]}" if report and report.broken else "This fix mends nothing."
        raise Refused(why, "Try again with: okstra fix --fresh")
    if not has_commit(project, report.commit):
        raise Refused("`okstra clean` has freed the code of this fix.", "Make it again with: okstra fix")
    return report


def _message(report: FixReport) -> str:
    titles = [one_line(each.title) for each in report.findings]
    subject = f"Fix: {titles[0]}" if len(titles) == 1 else f"Fix {len(titles)} findings"
    lines = (f"- {title} ({each.state.words})" for title, each in zip(titles, report.findings, strict=True))
    return "\n".join([one_line(subject, 72), "", *lines])


def _last_applied(project: Project) -> Path:
    return okstra_home() / "applied" / f"{digest(bytes(project.root.resolve()))}.json"


class _NothingWritten(Failed):
    """The working files could not be written, and are as they were."""


@contextmanager
def _remembered(project: Project, applied: _Applied) -> Iterator[None]:
    """Note for `--undo` what is about to be written. If nothing is, the fix before it can still be undone."""
    note = _last_applied(project)
    earlier = read_model(note, _Applied, "Delete it.") if note.exists() else None
    if earlier and (earlier.task_key, earlier.seq) == (applied.task_key, applied.seq):  # only the rest is missing
        by_path = {each.path: each for each in (*earlier.changes, *applied.changes)}
        applied = replace(applied, changes=list(by_path.values()))
    write_model(note, applied)
    try:
        yield
    except (_NothingWritten, OSError):
        remove(note)
        if earlier:
            write_model(note, earlier)
        raise


class _Clash(Exception):
    """A file cannot take a change."""


def _merged(project: Project, changes: Sequence[Change], otherwise: str) -> list[Change]:
    """What has to happen to each working file for it to hold the change. Refuses if any cannot."""
    merged, clashes = [], []
    for change in changes:
        try:
            now = _working_file(project.root.resolve(), change.path)
            merged.append(Change(change.path, now, _three_way(change.before, change.after, now)))
        except _Clash:
            clashes.append(readable(change.path))
    if clashes:
        raise Refused(f"The same lines have changed since, in {first_few(clashes)}. Nothing was written.", otherwise)
    return sorted((each for each in merged if each.before != each.after), key=lambda each: each.after is not None)


def _working_file(root: Path, name: str) -> File | None:
    path = inside(root, name)
    if path is None or Path(os.path.realpath(path)) != path or ".git" in path.relative_to(root).parts:
        raise _Clash
    return File(path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR)) if path.is_file() else None


def _three_way(before: File | None, after: File | None, now: File | None) -> File | None:
    if now is None or after is None or before is None:
        old, new, here = (side and side.content.replace(b"\r\n", b"\n") for side in (before, after, now))
        if here not in (old, new):
            raise _Clash
        return now if here == new else after
    executable = now.executable if before.executable == after.executable else after.executable
    old, new = before.content, after.content
    # Git may check a file out with other line endings than it stores.
    if (ending := _line_ending(now.content)) and _line_ending(old) not in (None, ending):
        old, new = (side.replace(b"\r\n", b"\n").replace(b"\n", ending) for side in (old, new))
    return File(_merge(old, new, now.content), executable)


def _line_ending(content: bytes) -> bytes | None:
    """The one way in which a text's lines end, if they all end alike."""
    lines, with_return = content.count(b"\n"), content.count(b"\r\n")
    if b"\0" in content or not lines or 0 < with_return < lines:
        return None
    return b"\r\n" if with_return else b"\n"


def _merge(old: bytes, new: bytes, here: bytes) -> bytes:
    if here in (old, new) or old == new:
        return here if old == new else new
    with scratch_folder() as folder:
        sides = {"here": here, "old": old, "new": new}
        for name, content in sides.items():
            (folder / name).write_bytes(content)
        try:
            return private_git(folder).raw("merge-file", "--stdout", *sides)
        except GitFailed as error:
            raise _Clash from error


def _swap(project: Project, changes: Sequence[Change], lock: int) -> None:
    """Prepare every file aside, on the checkout's own file system, and have another process move them in.

    That process holds the lock too, or a command that followed a kill could find half of the files moved.
    """
    root, aside = project.root.resolve(), project.folder / ".locks"
    for left in aside.glob("swap-*"):
        if not (left / "plan.json").exists():  # okstra was killed while it prepared these, so no process has them
            remove(left)
    folder = Path(tempfile.mkdtemp(prefix="swap-", dir=aside)).resolve()
    try:
        for number, change in enumerate(changes):
            _prepare(change, root / change.path, folder / f"{number}.old", folder / f"{number}.new")
        write_file(folder / "plan.json", json.dumps({"root": str(root), "paths": [each.path for each in changes]}))
    except BaseException:
        remove(folder)
        raise
    command: list[str | Path] = [sys.executable, "-IS", Path(__file__).with_name("swap.py"), folder]
    nothing = subprocess.DEVNULL
    # Not `subprocess.run`, which would kill it on Ctrl-C.
    swapping = subprocess.Popen(
        command, stdin=nothing, stdout=nothing, stderr=subprocess.PIPE, start_new_session=True, pass_fds=[lock]
    )
    said = swapping.communicate()[1].decode(errors="replace").strip()
    if swapping.returncode < 0:
        raise Failed("The process that writes your files was killed.", "The same command writes what is missing.")
    if swapping.returncode:
        problem = f"Your files could not be written, and are as they were: {said}."
        raise _NothingWritten(problem, "Mend that, and try again.")


def _prepare(change: Change, path: Path, old: Path, new: Path) -> None:
    if change.before:
        old.write_bytes(change.before.content)
        shutil.copymode(path, old)
    if change.after:
        write_file(new, change.after.content)
        mode = stat.S_IMODE((old if change.before else new).stat().st_mode)
        if change.after.executable != bool(mode & stat.S_IXUSR):
            mode = mode | (mode & 0o444) >> 2 if change.after.executable else mode & ~0o111
        new.chmod(mode)
