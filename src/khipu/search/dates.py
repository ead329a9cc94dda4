"""Days and months that a query names."""

import re
from datetime import date, timedelta

from khipu import clock

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",
    rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月(?: ?{_DAY} ?[日号])?",
    rf"\b{_DAY} (?:of )?{_MONTH},? ?{_YEAR}",
    rf"\b{_MONTH} (?:{_DAY}(?:, ?| ))?{_YEAR}",
    rf"\b{_MONTH}, {_YEAR}",
)
_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "前天": 2}


def period(query: str) -> tuple[str, str] | None:
    """The first and the day after the last on which a note about that time would be written.

    People write about a day for about a week after it.
    """
    text = query[:2000].lower()
    for form in _FORMS if re.search(r"\d{4}", text) else ():
        if found := re.search(form, text):
            parts = found.groupdict()
            month = _MONTHS.index(parts["name"][:3]) + 1 if "name" in parts else int(parts["month"])
            try:
                first = date(int(parts["year"]), month, int(parts.get("day") or 1))
            except ValueError:
                return None
            return _span(first, -1, 9) if parts.get("day") else _span(first, 0, 38)
    for word, days in _DAYS_AGO.items():
        if word in text:
            return _span(date.fromisoformat(clock.now()[:10]), -days, 1 - days)
    return None


def _span(day: date, start: int, end: int) -> tuple[str, str]:
    return str(day + timedelta(start)), str(day + timedelta(end))
