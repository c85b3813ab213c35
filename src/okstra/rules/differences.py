"""Where two JSON values differ, in words."""

import json
from collections.abc import Iterator

from okstra.rules.text import one_line

_ABSENT = object()


def differences(stored: object, rebuilt: object, place: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(rebuilt, dict):
        for key in rebuilt | stored:
            yield from differences(stored.get(key, _ABSENT), rebuilt.get(key, _ABSENT), f"{place}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(rebuilt, list):
        if len(stored) != len(rebuilt):
            yield f"{place} has {len(stored)} entries in the record, and {len(rebuilt)} when rebuilt."
            return
        for index, (one, other) in enumerate(zip(stored, rebuilt, strict=True)):
            name = one.get("findingId", index) if isinstance(one, dict) else index
            yield from differences(one, other, f"{place}[{name}]")
    elif stored != rebuilt:
        yield f"{place} is {_shown(stored)} in the record, and {_shown(rebuilt)} when rebuilt."


def _shown(value: object) -> str:
    return "absent" if value is _ABSENT else one_line(json.dumps(value, ensure_ascii=False), 80)
