"""What a check and a patch may touch, if the patch's pass is to count as a control for the check's failure."""

import configparser
import difflib
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile
from pathlib import PurePosixPath

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.patches import Code, Patch, lines_of
from okstra.model.diff import FileChange
from okstra.model.patch import DiffLine, read_patch
from okstra.text import one_line

TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing)/|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|pytest\.ini)$"
    r"|[._-](tests?|spec)\.\w+$|[a-z]Tests?\.\w+$"
)
_CHECKS = re.compile(r"\b(assert\w*|expect\w*|raises|should|require|verify)\b|\bt\.(Error|Fatal)", re.IGNORECASE)
_SWITCHES_OFF = re.compile(
    r"\b(skip\w*|xfail|expectedFailure|xit|xdescribe|collect_ignore\w*)\b|\.only\(|@(Ignore|Disabled)|#\[ignore"
    r"|^\s*return\s*;?\s*$|\bexit\(0\)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\s*(#(?!\[)|//|/\*)")
_TEST_CONFIGURATION = re.compile(
    r"(conftest|noxfile|sitecustomize|usercustomize)\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.coveragerc|\.rspec"
    r"|(jest|vitest|karma|playwright|ava)\.(conf|config|setup|workspace)\..+|\.mocharc\..+|phpunit\.xml(\.dist)?"
)
_TEST_TABLES = {
    "pyproject.toml": ("tool.pytest", "tool.tox", "tool.coverage"),
    "Cargo.toml": ("test", "lib.test", "lib.harness", "profile.test", "package.autotests"),
    "package.json": ("scripts", "jest", "mocha", "ava"),
}
_RUNNER = re.compile(
    r"(ba|da|z)?sh|\.|source|env|exec|timeout|uv|poetry|npx|run|python[\d.]*|pytest|unittest"
    r"|node|deno|bun|tsx|jest|vitest|mocha|ruby|perl|php|go"
)
_OPTION = re.compile(r"-.*|\w+=\S*|\d+s?")


def weakens(removed: Collection[str], added: Collection[str]) -> bool:
    """Whether a change of these lines drops or rewrites an assertion, or switches a test off."""
    old, new = (set(_without_comments(lines)) for lines in (removed, added))
    return any(map(_CHECKS.search, old - new)) or any(map(_SWITCHES_OFF.search, new - old))


def check_objection(script: ProofScript, code: Code) -> str | None:
    """Why a run of this check would say nothing about the code. It may replace a test, and no other file."""
    for file in script.files:
        path = posixpath.normpath(file.path)
        if path in code.paths() and not TEST_FILE.search(path) and code.content(path) != file.content.encode():
            return f"Its file {one_line(path, 80)!r} would replace the code that it is to check."
    return None


def rewritten_tests(patch: Patch) -> list[str]:
    """The existing tests to which the patch does more than add."""
    tests = {path: _as_lines(patch, path) for path in sorted(patch.after) if TEST_FILE.search(path)}
    return [path for path, (old, new) in tests.items() if old and (not _only_adds(old, new) or weakens(old, new))]


def corrected_tests(patch: Patch, change: Sequence[FileChange]) -> list[str]:
    """The tests in which the patch rewrites only lines that `change` wrote, since those may expect its defect.

    An assertion that the change only moved is not its own. None may be dropped, and no test switched off.
    """
    lines = {each.path: _lines_in(each) for each in change if TEST_FILE.search(each.old_path or each.path)}
    removed = {line.text.strip() for own in lines.values() for line in own if line.sign == "-"}
    moved = set(filter(_CHECKS.search, removed))

    def is_correction(path: str) -> bool:
        written = {line.new for line in lines[path] if line.sign == "+" and line.text.strip() not in moved}
        old, new = map(_without_comments, _as_lines(patch, path))
        checks_before, checks_after = (len([*filter(_CHECKS.search, side)]) for side in (old, new))
        switches_off = not new or any(map(_SWITCHES_OFF.search, set(new) - set(old)))
        return _lines_lost(patch, path) <= written and checks_after >= checks_before and not switches_off

    return [path for path in rewritten_tests(patch) if path in lines and is_correction(path)]


def patch_objection(
    patch: Patch, script: ProofScript, cited: Collection[str], corrected: Collection[str] = ()
) -> str | None:
    """Why the check's passing with this patch would prove nothing. `cited` are the files that the finding blames.

    A patch may add to a test, and rewrite those in `corrected`. Rewriting another may be right, but no run can tell
    that from weakening it.
    """
    own = {posixpath.normpath(file.path) for file in script.files}
    programs, rewritten = set(_programs(script.command)), rewritten_tests(patch)
    for path, after in patch.after.items():
        name, before = repr(one_line(path, 80)), patch.before.get(path, b"")
        old, new = _as_lines(patch, path)
        if path in own:
            return f"The patch touches {name}, a file of its own check."
        # A program that the finding blames is what is being tested, and any other is the test.
        if path in programs and (TEST_FILE.search(path) or path not in cited or weakens(old, new)):
            return f"The patch touches {name}, which its check runs as the test."
        if _test_settings(path, before) != _test_settings(path, after):
            return f"The patch changes the tests or their settings in {name}."
        if path in rewritten and path not in corrected:
            return f"The patch rewrites or switches off a test in {name}, and no run can tell whether that is right."
    return None


def scaffolding(patch: Patch, *, base_passes: bool) -> dict[str, bytes]:
    """The files of a patch that mend no code, so that the check must still fail with them alone.

    Those are tests, and new files: a check that imports what is not there passes once that is made. If it passes
    on the base it lacks nothing, and a new file may be just what the change forgot.
    """
    return {
        path: content
        for path, content in patch.after.items()
        if TEST_FILE.search(path) or not (base_passes or path in patch.before)
    }


def _as_lines(patch: Patch, path: str) -> tuple[list[str], list[str]]:
    old, new = (side.get(path, b"").decode(errors="replace").splitlines() for side in (patch.before, patch.after))
    return old, new


def _without_comments(lines: Collection[str]) -> list[str]:
    return [line.strip() for line in lines if not _COMMENT.match(line)]


def _lines_in(change: FileChange) -> list[DiffLine]:
    return [line for file in read_patch(change.patch) for hunk in file.hunks for line in hunk.lines]


def _lines_lost(patch: Patch, path: str) -> set[int]:
    """The numbers of the lines that the patch removes or rewrites, but for blank ones."""
    old, new = lines_of(patch.before[path]), lines_of(patch.after[path])
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    kept = {index for start, _, size in blocks for index in range(start, start + size)}
    return {index + 1 for index, line in enumerate(old) if index not in kept and line.strip()}


def _only_adds(old: Sequence[str], new: Sequence[str]) -> bool:
    remaining = iter(new)
    return all(line in remaining for line in old)


def _test_settings(path: str, content: bytes) -> object:
    """The part of a file that says which tests run and how, with the tests that Rust keeps among its code."""
    file, text = PurePosixPath(path), content.decode(errors="replace")
    if _TEST_CONFIGURATION.fullmatch(file.name):
        return content
    if file.suffix == ".rs":
        return text.partition("#[cfg(test)]")[2]
    try:
        if file.name == "setup.cfg":
            parser = configparser.RawConfigParser()
            parser.read_string(text)
            return {name: parser.items(name) for name in parser if name.startswith(("tool:pytest", "tox:"))}
        if tables := _TEST_TABLES.get(file.name):
            document = json.loads(text or "{}") if file.suffix == ".json" else tomllib.loads(text)
            return [_table(document, name) for name in tables]
    except (ValueError, RecursionError, configparser.Error):
        return content
    return None


def _table(document: object, name: str) -> object:
    for key in name.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _programs(command: Sequence[str]) -> Iterator[str]:
    """The paths of what a command runs and takes its exit code from, as opposed to the files that it reads."""
    words = list(
        dropwhile(lambda word: _RUNNER.fullmatch(posixpath.basename(word)) or _OPTION.fullmatch(word), command)
    )
    runners = command[: len(command) - len(words)]
    if "-m" in runners:  # a file in the project root would be taken for that module
        module = "".join(command[command.index("-m") + 1 :][:1]).replace(".", "/")
        yield from (f"{root}{module}{end}" for root in ("", "src/") for end in (".py", "/__main__.py"))
    if not words:
        return
    if any(re.fullmatch(r"-\w*c", word) for word in runners[-1:]):
        yield from (path for simple in _simple_commands(words[0]) for path in _programs(simple))
    elif posixpath.basename(words[0]) == "make":
        yield from ("Makefile", "makefile", "GNUmakefile")
    else:
        yield posixpath.normpath(words[0].partition("::")[0])


def _simple_commands(line: str) -> Iterator[list[str]]:
    """The commands of a shell line, without those whose output only feeds a pipe."""
    lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word in (";", "&&", "||"):
                yield words
            words = [] if word in (";", "&&", "||", "|") else [*words, word]
    except ValueError:  # an unclosed quote, at which the shell stops too
        return
    yield words
