"""When a limit ends, from the words in which a program said so."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001, "mil": 0.001}

_LEAD_IN = r"(?:try again|retry|resets?|until|available again|regain access)(?:[ _-]?(?:at|on|in|after))?\W{1,3}"
_SPAN = r"(\d+(?:\.\d+)?) ?(d|h|ms|mil|m(?!o)|s)[a-z]*"
_STAMP = r"(\d{4}-\d\d-\d\d(?:t| at | )\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)?"
_CLOCK = (
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)[a-z]*,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?(?: \(?(?P<zone>utc|\w+/[\w/+-]+))?"
)


def reset_time(message: str, now: datetime) -> datetime | None:
    """The moment that a message gives for the end of a limit, in UTC."""
    for read in (_stamp, _clock, _span):
        with suppress(ValueError, OverflowError, OSError):  # it looked like a time, and is none
            if moment := read(message, now):
                return moment.astimezone(UTC)
    return None


def _stamp(message: str, now: datetime) -> datetime | None:
    """`resets at 2027-01-05T09:00Z`, or the same in seconds since 1970."""
    if found := re.search(_LEAD_IN + _STAMP, message, re.IGNORECASE):
        moment = datetime.fromisoformat((found[1] + (found[2] or "")).upper().replace(" AT ", "T").replace("UTC", "Z"))
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    found = re.search(rf"(?:{_LEAD_IN}|\|)(\d{{10}})\b", message, re.IGNORECASE)
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def _clock(message: str, now: datetime) -> datetime | None:
    """`try again at Jan 5th, 2027 9:00 AM`, or `resets 3pm (Europe/Oslo)`."""
    found = re.search(_LEAD_IN + _CLOCK, message, re.IGNORECASE)
    if not found:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    moment = now.astimezone(_zone(found["zone"]) or now.tzinfo)
    moment = moment.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if not found["month"]:
        return moment if now - moment < timedelta(minutes=1) else moment + timedelta(days=1)
    month = _MONTHS.index(found["month"].lower()) + 1
    return moment.replace(int(found["year"] or now.year + (month < now.month)), month, int(found["day"]))


def _zone(name: str | None) -> tzinfo | None:
    if not name or name.lower() == "utc":
        return UTC if name else None
    with suppress(KeyError):
        return ZoneInfo(name)
    return None


def _span(message: str, now: datetime) -> datetime | None:
    """`try again in 2 hours 5 minutes`, `in 820ms`, `reset after 1h30m`, or the header `retry-after: 90`."""
    if found := re.search(rf"{_LEAD_IN}((?:{_SPAN}[ ,]*(?:and )?)+)", message, re.IGNORECASE):
        parts = re.findall(_SPAN, found[1].lower())
        return now + timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in parts))
    found = re.search(r"retry[ _-]?after\W{1,3}(\d+)\b", message, re.IGNORECASE)
    return now + timedelta(seconds=int(found[1])) if found else None
