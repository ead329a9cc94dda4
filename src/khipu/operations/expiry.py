"""The last day of a memory, as a person or a model types it."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from khipu import clock
from khipu.errors import InvalidInput
from khipu.memory import checked_text, fold

_DAYS_AHEAD = {
    "yesterday": -1,
    "today": 0,
    "tomorrow": 1,
    "昨天": -1,
    "今天": 0,
    "明天": 1,
    "后天": 2,
}
_UNITS = {
    "days": r"d|days?|天",
    "weeks": r"w|weeks?|周|个?星期",
    "months": r"mo|months?|个月",
    "years": r"y|years?",
}
_WEEKDAYS = (
    *("mon(day)?|一", "tue(s|sday)?|二", "wed(nesday)?|三", "thu(rs|rsday)?|四"),
    *("fri(day)?|五", "sat(urday)?|六", "sun(day)?|[日天]"),
)
#: Leap years, so that any day can be read in both. What differs between them was not typed.
_DEFAULTS = ((2000, 1, 1), (2004, 3, 2))


def last_day(typed: str) -> str:
    """As `2026-03-02`. Without a year it is the next such day; without a day, the month's last."""
    text, today = fold(checked_text("date", typed))[:80], date.fromisoformat(clock.today())
    try:
        return (_from_today(text, today) or _in_calendar(text, today)).isoformat()
    except InvalidInput:
        raise
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"{typed[:40]!r} is not a date. Write it as 2026-03-02.") from None


def _from_today(text: str, today: date) -> date | None:
    from dateutil.relativedelta import relativedelta

    if text in _DAYS_AHEAD:
        return today + timedelta(_DAYS_AHEAD[text])
    for unit, names in _UNITS.items():
        if found := re.fullmatch(rf"(?:in |\+)?(\d{{1,3}}) ?(?:{names})后?", text):
            return today + relativedelta(**{unit: int(found[1])})  # type: ignore[arg-type]
    for weekday, names in enumerate(_WEEKDAYS):
        if re.fullmatch(rf"(this |周|星期)?({names})", text):
            return today + timedelta((weekday - today.weekday()) % 7)
        if re.fullmatch(rf"下个?(周|星期)({names})", text):
            return today + timedelta(7 + weekday - today.weekday())
        if re.fullmatch(rf"next ({names})", text):
            first = today + timedelta((weekday - today.weekday() - 1) % 7 + 1)
            raise InvalidInput(
                f"{text!r} could be in this week or the next. "
                f"Write {first} or {first + timedelta(7)}."
            )
    return None


def _in_calendar(text: str, today: date) -> date:
    from dateutil.relativedelta import relativedelta

    if re.fullmatch(r"\d{9,13}", text):
        return date.fromisoformat(clock.parse_day(text))
    one, other = (_read(text, default) for default in _DEFAULTS)
    if one.month != other.month:
        raise InvalidInput(f"{text!r} names no month. Write it as 2026-03-02.")
    day = one.day if one.day == other.day else 31  # which `relativedelta` cuts to the month's end
    years = [one.year] if one.year == other.year else [today.year, today.year + 1]
    days = [date(year, one.month, 1) + relativedelta(day=day) for year in years]
    return next((found for found in days if found >= today), days[-1])


def _read(text: str, default: tuple[int, int, int]) -> date:
    from dateutil import parser

    spelled = re.sub(r"(?<=\d)[t ]\d\d?:\d\d.*", "", text)
    if found := re.fullmatch(r"(?:(\d{4}) ?年 ?)?(\d\d?) ?月 ?(?:(\d\d?) ?[日号]?)?", spelled):
        year, month, day = found.groups()
        return date(int(year or default[0]), int(month), int(day or default[2]))
    if found := re.fullmatch(r"(\d\d?)[./-] ?(\d\d?)(?:[./-] ?(\d{4}|\d\d)?)?", spelled):
        return _in_numbers(text, int(found[1]), int(found[2]), int(found[3] or default[0]))
    spelled = re.sub(r"^(\d{4})[./](\d\d?)$", r"\1-\2", spelled)
    return parser.parse(spelled, default=datetime(*default)).date()


def _in_numbers(text: str, first: int, second: int, third: int) -> date:
    """Countries order them differently, so only one order may give a date."""
    year = third if third > 99 else 2000 + third
    year_last = _valid((year, first, second), (year, second, first))
    if len(year_last) > 1:
        raise InvalidInput(f"{text!r} could be day or month first. Write it as 2026-03-02.")
    readings = year_last | _valid((2000 + first, second, third))
    if len(readings) > 1:
        raise InvalidInput(f"{text!r} could be day or year first. Write it as 2026-03-02.")
    if not readings:
        raise ValueError(text)
    return readings.pop()


def _valid(*readings: tuple[int, int, int]) -> set[date]:
    days = set()
    for reading in readings:
        with suppress(ValueError):
            days.add(date(*reading))
    return days
