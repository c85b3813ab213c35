"""Recognising a finding again although its lines have moved and its words have changed."""

import re
from collections.abc import Mapping, Sequence

from okstra.model.evidence import Files
from okstra.model.findings import Finding, Standing
from okstra.model.review import Anchor, Dismissal, Fate, Known, Tracked
from okstra.rules.text import digest, one_line

_LONGEST_ANCHOR = 12
# Two findings can be about one line, so the same code must come with some of the same words.
_ALIKE_ON_THE_SAME_CODE = 0.25
# More, where it is graver than before: a dismissed nit must not hide a crash on its line.
_ALIKE_THOUGH_GRAVER = 0.5
_ALIKE_IN_THE_SAME_FILE = 0.7
_FILLER = re.compile(
    "and|are|but|can|does|for|from|has|have|into|its|may|never|not|that|the|their|then|this|when|which|with|without"
)


def described(finding: Finding, head: Files, base: Files) -> Known:
    """It has no identity yet."""
    return Known(
        identity="",
        title=one_line(finding.title, 200),
        detail=one_line(finding.detail, 300),
        severity=finding.severity,
        standing=finding.standing,
        anchor=_anchor(finding, head, base),
    )


def track(
    raised: Mapping[str, Known],
    earlier: Sequence[Known],
    dismissals: Sequence[Dismissal],
    head: Files,
    renamed: Mapping[str, str],
) -> list[Tracked]:
    """This review's findings, given by finding id, then the earlier ones that it did not raise."""
    places = sorted({known.anchor.path for known in raised.values()} | set(renamed.values()))
    earlier = [_followed(_moved(known, renamed), places, head) for known in earlier]
    last_seen = {known.identity: [known.anchor.path] for known in earlier}
    followed = (_followed(_moved(each, renamed), last_seen.get(each.identity, []), head) for each in dismissals)
    in_force = [each for each in followed if not has_changed(each.anchor, head)]
    seen_before, dismissed = _pairs(raised, earlier), _pairs(raised, in_force, same_code_only=True)
    taken = {known.identity for known in (*earlier, *dismissals)}
    tracked = []
    for finding_id, now in raised.items():
        before, dismissal = seen_before.get(finding_id), dismissed.get(finding_id)
        identity = (before or dismissal or now).identity or _new_identity(now, taken)
        taken.add(identity)
        state, why = Fate.OPEN if before else Fate.NEW, dismissal.why if isinstance(dismissal, Dismissal) else None
        tracked.append(Tracked(**dict(now.but(identity=identity)), state=state, finding_id=finding_id, dismissed=why))
    raised_again = {known.identity for known in seen_before.values()}
    return tracked + [_left_behind(known, head) for known in earlier if known.identity not in raised_again]


def worth_remembering(tracked: Sequence[Tracked]) -> list[Known]:
    alive = [each for each in tracked if each.state is not Fate.GONE and each.standing is not Standing.REFUTED]
    return [Known.model_validate(each.model_dump()) for each in alive]


def has_changed(anchor: Anchor, head: Files) -> bool:
    text = head.text(anchor.path) or ""
    if not anchor.code:
        return digest(text) != anchor.file_digest
    present = "\n{}\n".format("\n".join(anchor.code)) in "\n{}\n".format("\n".join(_folded(text.split("\n"))))
    return present == anchor.deleted


def _anchor(finding: Finding, head: Files, base: Files) -> Anchor:
    for place in finding.evidence:
        text = None if place.status.wrong else (base if place.side == "base" else head).text(place.path)
        if text is not None:
            lines = text.split("\n")[place.line - 1 : place.end_line or place.line] if place.line else []
            code = _folded(lines)[:_LONGEST_ANCHOR]
            file_digest = "" if code else digest(head.text(place.path) or "")
            deleted = place.side == "base"
            return Anchor(path=place.path, line=place.line, code=code, deleted=deleted, file_digest=file_digest)
    return Anchor(file_digest=digest(""))


def _folded(lines: Sequence[str]) -> list[str]:
    return [" ".join(line.split())[:300] for line in lines if line.strip()]


def _moved(known: Known, renamed: Mapping[str, str]) -> Known:
    return known.but(anchor=known.anchor.but(path=renamed.get(known.anchor.path, known.anchor.path)))


def _followed(known: Known, places: Sequence[str], head: Files) -> Known:
    """The diff does not show a rename between two reviews, so a vanished file's code is looked for in `places`."""
    anchor = known.anchor
    if anchor.deleted or not anchor.code or head.text(anchor.path) is not None:
        return known
    found = [moved for path in places if not has_changed(moved := anchor.but(path=path), head)]
    return known.but(anchor=found[0]) if len(found) == 1 else known


def _pairs(raised: Mapping[str, Known], earlier: Sequence[Known], *, same_code_only: bool = False) -> dict[str, Known]:
    """One to one, the likeliest pair first."""
    candidates = [
        (-likeness, abs((now.anchor.line or 0) - (before.anchor.line or 0)), finding_id, index)
        for finding_id, now in raised.items()
        for index, before in enumerate(earlier)
        if (likeness := _likeness(now, before, same_code_only))
    ]
    pairs: dict[str, Known] = {}
    paired = set()
    for *_, finding_id, index in sorted(candidates):
        if finding_id not in pairs and earlier[index].identity not in paired:
            pairs[finding_id] = earlier[index]
            paired.add(earlier[index].identity)
    return pairs


def _likeness(now: Known, before: Known, same_code_only: bool) -> float:
    """0 for two different findings."""
    if now.anchor.path != before.anchor.path:
        return 0
    shared = [line for line in now.anchor.code if line in before.anchor.code]
    same_code = any(len(line) > 8 for line in shared) or (bool(shared) and now.anchor.code == before.anchor.code)
    path = now.anchor.path
    titles = _overlap(now.title, before.title, path)
    if same_code:
        texts = _overlap(f"{now.title} {now.detail}", f"{before.title} {before.detail}", " ".join([path, *shared]))
        alike = max(titles, texts)
        needed = _ALIKE_ON_THE_SAME_CODE if before.severity.at_least(now.severity) else _ALIKE_THOUGH_GRAVER
        return 1 + alike if alike >= needed else 0
    elsewhere = same_code_only and bool(now.anchor.code or before.anchor.code)
    return titles if titles >= _ALIKE_IN_THE_SAME_FILE and not elsewhere else 0


def _overlap(one: str, other: str, code: str) -> float:
    """The share of the shorter text's words that the other has too. Naming the same file or code shows nothing."""
    if one == other:
        return 1
    ours, theirs = _stems(one) - _stems(code), _stems(other) - _stems(code)
    return len(ours & theirs) / (min(len(ours), len(theirs)) or 1)


def _stems(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:5] for word in re.findall(r"[^\W_]{3,}", text.casefold()) if not _FILLER.fullmatch(word)
    }


def _new_identity(known: Known, taken: set[str]) -> str:
    """Made from the code alone where it can be, so that a machine with no history arrives at the same one."""
    seed = "\n".join([known.anchor.path, *(known.anchor.code or [known.title])])
    while (identity := f"R-{digest(seed)[:8]}") in taken:
        seed += known.title or "+"
    return identity


def _left_behind(known: Known, head: Files) -> Tracked:
    return Tracked(**dict(known), state=Fate.GONE if has_changed(known.anchor, head) else Fate.NOT_RAISED_AGAIN)
