"""Time. A timestamp is UTC text of one width, so timestamps sort as they are."""

import re
import threading
import time
from datetime import UTC, datetime, timedelta

from khipu.errors import InvalidInput

DAY = 86_400.0

_ticks = [0]
_tick_lock = threading.Lock()


def seconds() -> float:
    return time.time()


def now() -> str:
    return stamp(seconds())


def today() -> str:
    """The person's own day, as `2026-03-02`."""
    return datetime.fromtimestamp(seconds()).date().isoformat()


def tick() -> int:
    """Microseconds, and more than ever before in this process: an order for equal timestamps."""
    with _tick_lock:
        _ticks[0] = max(_ticks[0] + 1, int(seconds() * 1_000_000))
        return _ticks[0]


def stamp(epoch_seconds: float) -> str:
    # On Windows, `fromtimestamp` knows no time before 1970.
    return _format(datetime(1970, 1, 1) + timedelta(seconds=epoch_seconds))


def to_seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def age(timestamp: str) -> str:
    """How long ago, in the largest unit that fits: `today`, `3d`, `5mo`, `2y`."""
    days = int((seconds() - to_seconds(timestamp)) // DAY)
    if days < 1:
        return "today"
    if days < 60:
        return f"{days}d"
    return f"{days // 30}mo" if days < 730 else f"{days // 365}y"


def parse(text: str) -> str:
    """The timestamp for a date as people spell it. Without a zone it is read as UTC."""
    text = text.strip()
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
            return stamp(float(text) / (1000 if float(text) > 1e11 else 1))
        try:
            return _format(datetime.fromisoformat(text))
        except ValueError:
            return _format(_parse_spelled(text))
    except InvalidInput:
        raise
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"{text[:40]!r} is not a date. Write it as 2026-03-02.") from None


def parse_day(text: str) -> str:
    """A day as people spell it, as `2026-03-02`. A time and a zone after it change nothing."""
    return parse(re.sub(r"(?<=\d)[T ]\d\d?:\d\d.*", "", text))[:10]


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    spelled = re.sub(r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*日", r"\1-\2-\3 ", text[:80])
    if not re.search(r"\d{2}", spelled):
        raise ValueError(text)
    first_of_year = datetime(datetime.now(UTC).year, 1, 1)
    moment = parser.parse(spelled, default=first_of_year)
    year_first = re.match(r"\d{4}", spelled)
    if not year_first and moment != parser.parse(spelled, default=first_of_year, dayfirst=True):
        raise InvalidInput(f"{text!r} could be day or month first. Write it as 2026-03-02.")
    return moment


def _format(moment: datetime) -> str:
    utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return utc.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
