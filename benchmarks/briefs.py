"""CPU time to read and route a brief, at a tenth of the size limit and at the limit, in shapes that could be slow."""

import time

from okstra.run.brief import parse_brief
from okstra.run.routing import entry_phase

ITEMS = "## Expected behavior\n"
SHAPES = {
    "a log": ("It fails.\n```\n", "2026-01-02 12:00:01 INFO worker: picked up the next job\n"),
    "items": (ITEMS, "- EB-{}: The total is right for this cart.\n"),
    "one wrapped item": (f"{ITEMS}- It\n", "  goes on and on\n"),
    "headings": ("", "## Heading {}\n"),
    "relations": ("## Related task graph\n", "- depends-on: dev-{}\n"),
    "hypotheses": ("", "intent-check: guess {} "),
    "open fences": ("", "{{code:java}}x\n~~~ x\n"),
    "open comments": ("", "<!-- `"),
    "open links": (f"{ITEMS}- ", "![a](!b[<img "),
    "one word": ("## Tickets\n", "a-"),
    "spaces": ("## Related task graph\na", " "),
    "front matter": ("---\n", "key{}: [a\n"),
}


def seconds(opening, piece, size):
    text = (opening + "".join(piece.format(n) for n in range(size // len(piece))))[: size - 6] + "x\n---\n"
    start = time.process_time()
    entry_phase(parse_brief(text))
    return time.process_time() - start


if __name__ == "__main__":
    parse_brief("---\na: b\n---\n")
    print(f"{'':18}{'100 kB':>9}{'1 MB':>9}")
    for name, shape in SHAPES.items():
        print(f"{name:18}{seconds(*shape, 100_000):8.2f}s{seconds(*shape, 1_000_000):8.2f}s")
