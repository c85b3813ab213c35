"""Whether the sandbox works on this machine, learnt by running its real profile once, and what to do if not."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from okstra.model.errors import OkstraError, Refused, explained
from okstra.text import one_line
from okstra.workspace.environment import CommandSite
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git import Git
from okstra.workspace.sandbox import SANDBOX_EXEC, Sandbox

_SECONDS = 60
_DOES_NOT_START = "does not work here"
_INSTALL = "Install it with your package manager, as in `sudo apt install bubblewrap`."
_REPORT = "Please report it, with what `okstra doctor --json` prints."
_MULTIPROCESSING = "import multiprocessing as m; p = m.Process(target=int); m.Lock(); p.start(); p.join()"
_MULTIPROCESSING += "; raise SystemExit(p.exitcode)"

_KERNEL_SETTINGS = Path("/proc/sys")
_NAMESPACE_SWITCHES = {
    "kernel.unprivileged_userns_clone": 1,
    **{f"user.max_{kind}_namespaces": 15000 for kind in ("user", "mnt", "pid", "net", "ipc", "uts")},
}
_APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns"
# AppArmor lets the namespace be made, and refuses the first thing that is done in it.
_APPARMOR_WORDS = re.compile("RTM_NEW[A-Z]+: Operation not permitted|setting up uid map: Permission denied")
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container", "/run/secrets/kubernetes.io")

# Only a success is remembered: a server must notice when the user has applied the remedy.
_proven: set[str] = set()


def sandbox_problem() -> Refused | None:
    """Why no command can be confined here, with the remedy; None if one can."""
    if program := shutil.which(SANDBOX_EXEC if sys.platform == "darwin" else "bwrap"):
        problem = None if program in _proven else _trial(program)
        if not problem:
            _proven.add(program)
        return problem
    if sys.platform == "linux":
        return Refused("There is no sandbox: bubblewrap (bwrap) is not installed.", _INSTALL)
    return Refused("There is no sandbox on this system.", "Run okstra on Linux.")


def remedy(complaint: str) -> str | None:
    """What lets a sandbox, okstra's or an agent's, start on this machine. None if nothing here explains `complaint`."""
    if sys.platform == "darwin":
        nested = "sandbox_apply" in complaint
        return "macOS allows no sandbox within another: start okstra from a plain terminal." if nested else None
    for name, value in _NAMESPACE_SWITCHES.items():
        if _kernel_setting(name) == "0":
            return f"The kernel's settings block the namespaces that it needs. Run `sudo sysctl -w {name}={value}`."
    in_container = any(map(os.path.exists, _CONTAINER_MARKS))
    if _APPARMOR_WORDS.search(complaint) or (_kernel_setting(_APPARMOR_SWITCH) == "1" and not in_container):
        return (
            "AppArmor blocks user namespaces, as Ubuntu has since 24.04. Give /usr/bin/bwrap an AppArmor profile that"
            f" allows `userns`, or allow them to every program with `sudo sysctl -w {_APPARMOR_SWITCH}=0`."
        )
    if in_container:
        return (
            "This is a container, and most block user namespaces. Run okstra outside it, or start it with"
            " `--security-opt` for each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
        )
    return None


def _kernel_setting(name: str) -> str | None:
    try:
        return _KERNEL_SETTINGS.joinpath(*name.split(".")).read_text().strip()
    except OSError:
        return None


def _trial(program: str) -> Refused | None:
    name = Path(program).name
    try:
        with scratch_folder() as folder:
            fault, complaint = _first_fault(folder)
    except subprocess.TimeoutExpired:
        return Refused(f"There is no sandbox: {name} did not finish its trial in {_SECONDS} s.", "Try again.")
    except (OkstraError, OSError) as error:
        cause = explained(error)
        return Refused(f"The sandbox could not be tried. {cause.problem}", cause.fix or _REPORT)
    if not fault:
        return None
    fix = remedy(complaint) if fault == _DOES_NOT_START else None
    said = f" ({one_line(complaint, 200)})" if complaint else ""
    return Refused(f"There is no sandbox: {name} {fault}{said}.", fix or _REPORT)


def _first_fault(folder: Path) -> tuple[str | None, str]:
    """What the sandbox got wrong in a copy of a small repository, and the last line of errors."""
    site, outside, python = _small_copy(folder), folder / "outside", Path(sys.executable).resolve()
    in_python = f"{shlex.quote(str(python))} -I -S -c"
    steps = {
        _DOES_NOT_START: ":",
        "keeps a command from reading its copy": "read -r line < .git",
        "keeps a command from writing in its copy": ': > written && : > "$TMPDIR/written"',
        "keeps git from working": "git status && git log",
        "keeps Python's multiprocessing from working": f"{in_python} {shlex.quote(_MULTIPROCESSING)}",
        "lets a command read the home folder": f"{in_python} {shlex.quote(_home_is_hidden())}",
        "lets a command read the checkout": f"! true < {shlex.quote(str(folder / 'checkout/private'))}",
    }
    script = [f"{{ {step}; }} > /dev/null || exit; echo" for step in steps.values()]  # a line for each that passed
    script.append(f"true > {shlex.quote(str(outside))}")
    path = os.pathsep.join([*os.get_exec_path(), str(python.parent), f"{sys.base_prefix}/bin"])
    argv, env = Sandbox().confine(
        ["/bin/sh", "-c", "\n".join(script)], site, {**os.environ, "PATH": path}, folder / "tmp"
    )
    done = subprocess.run(argv, cwd=site.cwd, env=env, input=b"", capture_output=True, timeout=_SECONDS)
    if failed := list(steps)[done.stdout.count(b"\n") :]:
        return failed[0], done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return "lets a command write outside its copy" if outside.exists() else None, ""


def _small_copy(folder: Path) -> CommandSite:
    checkout, copy = folder / "checkout", folder / "copy"
    for made in (checkout, folder / "tmp"):
        made.mkdir()
    author = {"user.name": "okstra", "user.email": "okstra@localhost", "commit.gpgSign": "false"}
    git = Git(checkout).using(author, GIT_CONFIG_GLOBAL=os.devnull)
    git("init", "--template=")
    git("commit", "--allow-empty", "--message=Trial")
    git("worktree", "add", "--detach", copy)
    (checkout / "private").touch()
    return CommandSite(copy, copy, checkout)


def _home_is_hidden() -> str:
    """Python that fails if it can open the real home folder. An empty one in its place is another inode."""
    home = Path.home()
    real = home.stat()[1:3] if home.is_dir() else None
    return (
        f"import os\ntry: seen = os.fstat(os.open({str(home)!r}, os.O_RDONLY))[1:3]\n"
        f"except OSError: seen = ()\nraise SystemExit(seen == {real})"
    )
