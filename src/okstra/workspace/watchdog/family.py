"""Finding and signalling the descendants of a child."""

# ruff: noqa: PTH123, PTH208
import os
import sys

_PR_SET_CHILD_SUBREAPER = 36


def become_subreaper() -> bool:
    if sys.platform != "linux":
        return False
    try:
        import ctypes
    except ImportError:
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


class Family:
    """A child and all that descends from it."""

    def __init__(self, child: int, adopts_orphans: bool) -> None:
        self.child = child
        self.code: int | None = None
        self.adopts_orphans = adopts_orphans
        self.members = [child]

    def reap(self) -> bool:
        """Collect the dead, and say whether this process has any child left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.child:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def is_gone(self) -> bool:
        return not self.reap() and (self.adopts_orphans or not self.count())

    def count(self) -> list[int]:
        """List the family's processes.

        Parents come before their children. Without a subreaper, an orphan is known only if it was seen before.
        """
        parents = _parents_from_proc() if self.adopts_orphans else _parents_from_ps()
        found = dict.fromkeys([os.getpid()] if self.adopts_orphans else filter(parents.__contains__, self.members))
        while more := [pid for pid, parent in parents.items() if parent in found and pid not in found]:
            found |= dict.fromkeys(more)
        self.members = [pid for pid in found if pid != os.getpid()]
        return self.members

    def total(self, file: str, *names: bytes) -> int:
        """The sum of some figures in a file of /proc, over those last counted. Without /proc it is 0."""
        total = 0
        for pid in self.members:
            try:
                with open(f"/proc/{pid}/{file}", "rb") as rows:
                    total += sum(int(row.split()[1]) for row in rows if row.startswith(names))
            except OSError:
                continue
        return total

    def holds_more_than(self, most_bytes: float) -> bool:
        """Whether it uses more memory than that. The first figure is quick, but counts a shared page too often."""
        return (
            self.total("status", b"VmRSS:", b"VmSwap:") * 1024 > most_bytes
            and self.total("smaps_rollup", b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:") * 1024 > most_bytes
        )

    def signal(self, number: int) -> None:
        """Signal them from the top down: an agent that outlived its tool would take that for a result, and go on."""
        for target in (*self.count(), -self.child):
            try:
                os.kill(target, number)
            except OSError:
                continue


def _parents_from_proc() -> dict[int, int]:
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


def _parents_from_ps() -> dict[int, int]:
    with os.popen("/bin/ps -A -o pid= -o ppid=") as listing:
        return {int(pid): int(parent) for pid, parent in map(str.split, listing)}
