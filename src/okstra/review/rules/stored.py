"""A finding between two reviews: what is kept and shared of it, and how a stored one is brought up to date."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from okstra.crosscheck.findings import Proof, Source
from okstra.model.base import replace
from okstra.review.records import (
    Check,
    KnownFinding,
)
from okstra.review.rules.anchors import (
    ChangedCode,
    K,
    fingerprint,
    masked,
    quoted_in,
    values_in,
    without_code,
)
from okstra.text import one_line


def shareable(known: K) -> K:
    """Strip a finding of all code. If it cites none, its quotes cannot be told from its words, so both go."""
    known = upgraded(known)
    if known.anchors:
        return masked(known)
    return replace(known, title="A finding that cites no code", detail="", quoted=[])


def how_it_fails(proof: Proof) -> str:
    """A digest of a check's exit code and last line of output, without the numbers and paths that differ by run."""
    last_line = proof.output.strip().rpartition("\n")[2]
    return fingerprint(str(proof.runs.code), re.sub(r"\S*/\S*|0x\w+|\d+", "", last_line), size=8)


def check_to_keep(proof: Proof, cited: Sequence[str]) -> Check:
    text = "\n".join([*proof.script.command, *(file.content for file in proof.script.files)])
    return Check(
        script=proof.script, failure=how_it_fails(proof), private=bool(quoted_in(text, [], [values_in(cited)]))
    )


def wording_in_0_1(source: Source) -> str:
    """The digest of a source's words as version 0.1 made it.

    That version cut the words short and kept no rule. A tool's finding names it last, so nothing may be cut.
    """
    return fingerprint("0.1", one_line(source.title, 200), one_line(source.detail, None if source.rule else 300))


def upgraded(known: K) -> K:
    """A finding as version 0.1 stored it, in today's form."""
    if known.wordings:
        return known
    return replace(
        known,
        anchor=without_code(known.anchor),
        wordings=[fingerprint("0.1", known.title, known.detail)],
        quoted=quoted_in(f"{known.title}\n{known.detail}", known.anchor.code),
    )


def moved_files(earlier: Sequence[KnownFinding], change: ChangedCode) -> dict[str, str]:
    """The present names of cited files that were renamed unknown to git, as when the old name was never committed.

    A file that the last review saw, and that has vanished, is taken to be the one new file that holds its cited code.
    """
    by_path = defaultdict(list)
    for anchor in (anchor for known in earlier for anchor in known.anchors if anchor.length and not anchor.deleted):
        by_path[anchor.path].append(anchor)
    new_files = [path for path in change.added if path not in by_path]
    moved: dict[str, str] = {}
    for old, anchors in by_path.items():
        if not change.has(change.path_of(old)):
            holders = [new for new in new_files if any(change.code(new).count(anchor) for anchor in anchors)]
            moved |= {old: holders[0]} if len(holders) == 1 else {}
    return moved


def under_present_names(known: K, moved: Mapping[str, str], change: ChangedCode) -> K:
    """The finding with its files' present names."""
    first, *more = (
        replace(each, path=moved.get(each.path) or change.path_of(each.path, each.deleted))
        for each in (known.anchor, *known.more_anchors)
    )
    return replace(known, anchor=first, more_anchors=more)
