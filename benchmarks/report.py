"""CPU time to draw a report: the first in a process, with its imports, then ever larger ones, and large diffs."""

import sys
import time
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.records import finding, record, vote

SOURCE = Path(__file__).parents[1] / "src"


def html(made, sections=()):
    from okstra.report.html import render_html

    return render_html(made, sections)


def markdown(made, sections=()):
    from okstra.report.markdown import render_markdown

    return render_markdown(made, sections)


def measure(render, count):
    made = record([finding(number, votes=[vote("codex")]) for number in range(count)])
    started = time.process_time()
    size = len(render(made))
    spent = time.process_time() - started
    print(f"{render.__name__:8} {count:5} findings {spent * 1000:6.0f} ms of CPU {size / 1000:6.0f} kB")


def measure_diff(render, files, lines=20_000):
    """Draw a diff of okstra's own source, in which every second line changes."""
    from okstra.model.diff import FileChange
    from okstra.model.patch import for_the_record
    from okstra.report.sections.change import diff_of

    code = (line for path in sorted(SOURCE.rglob("*.py")) for line in path.read_text(encoding="utf-8").splitlines())
    signed, each = map(str.__add__, cycle(" - +"), cycle(code)), lines // files
    header = f"@@ -1,{each * 3 // 4} +1,{each * 3 // 4} @@"
    patches = ["\n".join([header, *islice(signed, each), ""]) for _ in range(files)]
    changes = [FileChange(path=f"{n}.py", status="modified", patch=patch) for n, patch in enumerate(patches)]
    started = time.process_time()
    size = len(render(record(), diff_of(for_the_record(changes))))
    spent = time.process_time() - started
    print(f"{render.__name__:8} {lines} lines in {files:4} files {spent * 1000:6.0f} ms of CPU {size / 1000:6.0f} kB")


if __name__ == "__main__":
    for render in (html, markdown):
        for count in (5, 500, 2000):
            measure(render, count)
        for files in (1, 100, 1000):
            measure_diff(render, files)
