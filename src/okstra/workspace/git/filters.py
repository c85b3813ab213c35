"""Git's clean and smudge filters: which of them guard a secret, and how to keep them from running."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass

from okstra.workspace.git import Git, nul_separated
from okstra.workspace.git.repository import Repository

_ENCRYPTING = re.compile(r"crypt|sops|strongbox|vault|secret|^age$", re.IGNORECASE)
_STEPS = (".clean", ".smudge", ".process")
_LARGE_FILE_STORES = ("lfs", "annex", "fat")
_GIT_CRYPT = re.compile(r"git-crypt(?:-([\w-]+))?", re.ASCII)
# A file that is still as git stores it, even under a new name, must not be encrypted a second time.
_UNLESS_AS_STORED = (
    'case "$(git ls-tree -r HEAD)" in *" $(git hash-object --no-filters -- %f)\t"*) cat ;; *) {clean} ;; esac'
)


@dataclass(frozen=True)
class Filters:
    """The filters that are set up for a repository."""

    settings: dict[str, str]
    plain: frozenset[str]
    """Those that are known to hide nothing."""

    def switched_off(self) -> dict[str, str]:
        """Settings under which none runs: a filter may be a script in the checkout, and LFS's writes into .git.

        The exception is git-crypt from PATH, without which git takes each of its files for changed after a `touch`.
        """
        off = {key: "false" if key.endswith(".required") else "" for key in self.settings}
        for name in self._having("clean"):
            if match := _GIT_CRYPT.fullmatch(name):
                off[f"filter.{name}.clean"] = "git-crypt clean" + (f" --key-name={match[1]}" if match[1] else "")
        return off

    def may_hide(self, name: str, path: str) -> bool:
        """Whether the file may hold what its filter keeps out of git. A filter that is not known is taken to."""
        if name in self.plain:
            return False
        if _ENCRYPTING.search(name):
            return True  # even where it is not set up, as in a locked clone
        strips_output = path.endswith(".ipynb") and name not in self._having("smudge")
        return name in self._having("clean", "process") and not strips_output

    def for_a_stage(self, repository: Repository) -> dict[str, str]:
        """Settings under which a stage's commits get the user's filters, and nothing is decrypted into its folder.

        Filters start in the user's checkout, where no model can edit their scripts.
        """
        home, git_dir = (shlex.quote(str(folder)) for folder in (repository.top, repository.git_dir))
        commands = {key: command for key, command in self.settings.items() if command and key.endswith(_STEPS)}
        settings = {key: f"cd {home} && {command}" for key, command in commands.items()}
        with_its_keys = f"unset GIT_INDEX_FILE && export GIT_DIR={git_dir} GIT_WORK_TREE={home}"
        for name in (self._having("smudge") & self._having("clean")) - self._having("process") - self.plain:
            clean = f"{with_its_keys} && {settings[f'filter.{name}.clean']}\n"
            settings[f"filter.{name}.clean"] = _UNLESS_AS_STORED.format(clean=clean)
            settings[f"filter.{name}.smudge"] = "cat"
        return settings

    def _having(self, *steps: str) -> set[str]:
        keys = (key.removeprefix("filter.") for key, command in self.settings.items() if command not in ("", "cat"))
        return {name for name, _, step in (key.rpartition(".") for key in keys) if step in steps}


def read_filters(git: Git) -> Filters:
    listed = git.maybe("config", "-z", "--get-regexp", r"^(filter\.|okstra\.plainfilter$)") or ""
    rows = [row.partition("\n") for row in listed.split("\0") if row]
    plain = (value for key, _, value in rows if key.startswith("okstra."))
    settings = {key: value for key, _, value in rows if key.startswith("filter.")}
    return Filters(settings, frozenset([*_LARGE_FILE_STORES, *plain]))


def filters_of(git: Git, paths: Collection[str], *options: str) -> dict[str, str]:
    """The filter's name for each of the paths that has one."""
    if not paths:
        return {}
    attributes = git.fields("check-attr", *options, "-z", "--stdin", "filter", stdin=nul_separated(paths))
    named = zip(attributes[::3], attributes[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}
