"""The time from asking `okstra ui` for a review of 20,000 changed lines until Chromium has painted it."""

import time
from itertools import cycle, islice

import psutil
from support import CHECKOUT
from support.worlds import new_world

from tests.support.browser import chromium, served, visit
from tests.support.scripted import Agents, finds

LINES = 20_000
REPORT = "/tasks/_reviews/review-main/code-review/1"
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
UNFOLD = "document.querySelectorAll('details.diff').forEach((fold) => fold.open = true)"


def review(world, files):
    """Have okstra's own source reviewed as new files."""
    sources = sorted((CHECKOUT / "src").rglob("*.py"))
    code = cycle(line for path in sources for line in path.read_text(encoding="utf-8").splitlines(keepends=True))
    world.commit({"README": "A shop.\n"})
    world.write({f"part{number}.py": "".join(islice(code, LINES // files)) for number in range(files)})
    Agents(world).add("alpha", analyse=finds())
    world.okstra("review", "--quick", "--workers", "alpha", code=None)


def cpu_seconds():
    """That of the server and the browser together, which a busy machine changes less than it does the wait."""
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def timed(page, act, *arguments):
    started, used = time.perf_counter(), cpu_seconds()
    act(*arguments)
    page.evaluate(PAINTED)
    return f"{time.perf_counter() - started:5.2f} s ({cpu_seconds() - used:.2f} s of CPU)"


def measure(browser, files):
    with new_world() as world:
        review(world, files)
        with served(world) as site, visit(browser, site.address()) as page:
            first, second = (timed(page, page.goto, site.address(REPORT)) for _ in range(2))
            unfolding, drawn = timed(page, page.evaluate, UNFOLD), page.locator(".diff ins").count()
    print(f"{drawn} lines in {files:3} files: first load {first}, second {second}, unfolding all {unfolding}")


if __name__ == "__main__":
    with chromium() as browser:
        for files in (1, 10, 200):
            measure(browser, files)
