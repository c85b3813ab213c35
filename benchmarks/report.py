"""CPU time to draw a report: the first in a process, with its imports, and then ever larger ones."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.records import finding, record, vote


def html(made):
    from okstra.report.html import render_html

    return render_html(made, [])


def markdown(made):
    from okstra.report.markdown import render_markdown

    return render_markdown(made, [])


def measure(render, count):
    made = record([finding(number, votes=[vote("codex")]) for number in range(count)])
    started = time.process_time()
    size = len(render(made))
    spent = time.process_time() - started
    print(f"{render.__name__:8} {count:5} findings {spent * 1000:6.0f} ms of CPU {size / 1000:6.0f} kB")


if __name__ == "__main__":
    for render in (html, markdown):
        for count in (5, 500, 2000):
            measure(render, count)
