"""How long `okstra check` takes on 10,000 citations, and reading an answer on 16 MB of hostile text."""

import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from okstra.agents.answers import InvalidAnswer, NoAnswer, read_answer
from okstra.crosscheck.answers import Analysis

OKSTRA = Path(sys.executable).with_name("okstra")
CITATIONS, CITED_FILES, LINES = 10_000, 500, 300
MEGABYTE = 1_000_000


def code(number: int, line: int) -> str:
    return f"    value_{line} = compute(module_{number}, {line})"


def path(number: int) -> str:
    return f"src/part{number % 200}/module{number}.py"


def make_repository(root: Path, files: int) -> None:
    for number in range(files):
        file = root / path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{code(number, line)}\n" for line in range(1, LINES + 1) if number < CITED_FILES))
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Start"]):
        subprocess.run(["git", *identity, *command], cwd=root, check=True)


def review(kinds: int) -> str:
    """The first kind of citation is right as it stands; the others need a search or a correction."""
    chance, paragraphs = random.Random(1), []
    for index in range(CITATIONS):
        number, line = chance.randrange(CITED_FILES), chance.randrange(1, LINES)
        place, quote = [
            (f"`{path(number)}:{line}`", code(number, line)),
            (f"{path(number)}#L{LINES}", code(number, line)),
            (f"module{number}.py (line {line})", code(number, line)),
            (f"{path(number)}:{line}", "invented(call)"),
            (f"src/ghost{index}.py:{line}", ""),
        ][index % kinds]
        paragraphs.append(f"At 12:30 the total was wrong because of {place}:\n" + (quote and f"```\n{quote}\n```\n"))
    return "\n".join(paragraphs)


def processor_time() -> float:
    """Of this process and its children. Unlike the clock, it leaves out waiting for a busy machine."""
    return sum(os.times()[:4])


def time_check(root: Path, text: str, *options: str) -> float:
    start = processor_time()
    done = subprocess.run(
        [OKSTRA, "check", "-", "--json", *options], cwd=root, input=text.encode(), capture_output=True
    )
    seconds = processor_time() - start
    assert len(json.loads(done.stdout)["citations"]) == CITATIONS
    return seconds


def time_reading(text: str) -> float:
    start = processor_time()
    with suppress(InvalidAnswer, NoAnswer):
        read_answer(text, Analysis)
    return processor_time() - start


def time_checks(files: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_repository(Path(folder), files)
        print(f"okstra check, {CITATIONS:,} citations, {files:,} files (processor time, best of 7)")
        for name, kinds, options in [
            ("all right", 1, []),
            ("4 in 5 wrong", 5, []),
            ("the same, --rev", 5, ["--rev=HEAD"]),
        ]:
            seconds = min(time_check(Path(folder), review(kinds), *options) for _ in range(7))
            print(f"  {name:<18}{seconds:5.2f} s")


def main() -> None:
    time_checks(5_000)
    time_checks(50_000)
    print("Reading an answer, 2 MB and 16 MB of")
    for unit in ["{", '{"a":', "{a:1}", '{"findings":[]}\n', '{a:"x"+', "{a:'", '{"findings":"\\",', "plain words "]:
        small, large = (time_reading(unit * (size * MEGABYTE // len(unit))) for size in (2, 16))
        print(f"  {unit.strip():<18}{small:5.2f} s {large:5.2f} s")


if __name__ == "__main__":
    main()
