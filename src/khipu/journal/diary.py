"""`日记.md`: numbered entries under a table of counters."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

from khipu.journal.document import Document, has_open_fence
from khipu.journal.errors import JournalError
from khipu.memory import checked_body, one_line

SEGMENTS = ("event_description", "user_mood", "mood_tags", "notes", "lively_details", "mood_tail")

_HEADING = re.compile(r"###\s*#(\d{1,9})\s*[｜|](.*)")
_ROW = re.compile(r"\s*\|\s*\**(\w+)\**\s*\|([^|]*)\|")
_MARKER = re.compile(r"\*\*([A-Za-z0-9_]+)\*\*")


@dataclass(frozen=True)
class Entry:
    seq: int
    date: str
    time: str
    device: str
    format: str
    title: str
    body: str
    fields: dict[str, str]
    #: Its lines, with the blank ones that follow.
    span: range


@dataclass(frozen=True)
class NewEntry:
    """Prose in `body`, or any of the six segments."""

    date: str
    time: str
    device: str = ""
    body: str = ""
    segments: dict[str, str] = field(default_factory=dict)


class Diary:
    def __init__(self, document: Document) -> None:
        self.document = document
        starts = [
            (at, found)
            for at, line in enumerate(document.lines)
            if (found := _HEADING.match(line))
            and at not in document.fenced
            and len(re.findall("[｜|]", found[2])) >= 2
        ]
        ends = [*(at for at, _ in starts[1:]), len(document.lines)]
        self.entries = [
            self._entry(found, range(at, end))
            for (at, found), end in zip(starts, ends, strict=False)
        ]
        self._rows: dict[str, tuple[int, str]] = {}
        for at, line in enumerate(document.lines):
            if (row := _ROW.match(line)) and at not in document.fenced:
                self._rows.setdefault(
                    row[1].lower(), (at, row[2].partition("#")[0].strip().strip("*").strip())
                )

    def value(self, name: str) -> str | None:
        return self._rows[name][1] if name in self._rows else None

    def number(self, name: str) -> int | None:
        found = re.match(r"\d{1,9}", self.value(name) or "")
        return int(found[0]) if found else None

    @property
    def next_seq(self) -> int:
        """The counter may lag behind entries that were added by hand."""
        return (
            max(self.number("last_diary_seq") or 0, *(entry.seq for entry in self.entries), 0) + 1
        )

    @property
    def repeated(self) -> list[int]:
        return [
            seq for seq, count in Counter(entry.seq for entry in self.entries).items() if count > 1
        ]

    def extent(self) -> dict[str, object]:
        numbers = [entry.seq for entry in self.entries]
        ends = {"first": min(numbers, default=None), "last": max(numbers, default=None)}
        contiguous = all(later == earlier + 1 for earlier, later in pairwise(numbers))
        return {"count": len(numbers), **ends, "contiguous": contiguous}

    def entry(self, seq: int) -> Entry:
        found = [entry for entry in self.entries if entry.seq == seq]
        if len(found) > 1:
            raise JournalError("ambiguous", f"Several entries are #{seq}. Renumber one by hand.")
        if not found:
            raise JournalError("not-found", f"There is no entry #{seq}. See the list of entries.")
        return found[0]

    def with_entry(self, new: NewEntry) -> Document:
        """Unchanged if that day has the same text already."""
        seq, day, body = self.next_seq, _checked_date(new.date), _body(new)
        if any(
            entry.date == day and _folded(entry.body) == _folded(body) for entry in self.entries
        ):
            return self.document
        device = re.sub("[【】｜|]", "", one_line(new.device, 80))
        heading = " ｜ ".join(
            [f"### #{seq}", day, _checked_time(new.time), *[f"【{device}】"] * bool(device), "full"]
        )
        changed = self._counted(seq).appended(["", heading, "", *body.split("\n"), ""])
        after = Diary(changed).entries
        intact = [(e.title, e.body) for e in after[:-1]] == [
            (e.title, e.body) for e in self.entries
        ]
        if not intact or after[-1].title != heading or has_open_fence(body):
            raise JournalError(
                "verify-failed",
                "The text holds an entry's heading or an unclosed code fence, or closes an "
                "earlier one. Put such lines into a closed fence.",
            )
        return changed

    def without(self, entry: Entry) -> Document:
        changed = self.document.spliced(entry.span.start, entry.span.stop, [])
        if [e.title for e in Diary(changed).entries] != [
            e.title for e in self.entries if e is not entry
        ]:
            raise JournalError(
                "verify-failed",
                "Deleting it would change other entries. Close its code fence first.",
            )
        return changed

    def _counted(self, seq: int) -> Document:
        """The owner's scripts expect both counters to be the last number, whatever was deleted."""
        document, version = (
            self.document,
            re.match(r"v?\d+\.(\d{1,9})", self.value("diary_version") or ""),
        )
        for name in ("last_diary_seq", "total_count"):
            if name in self._rows:
                pattern = rb"^([^|]*\|[^|]*\|[ \t*]*)\d*"
                document = document.substituted(self._rows[name][0], pattern, b"\\g<1>%d" % seq)
        if version and seq % 2 == 0:
            raised = b"\\g<1>%d" % (int(version[1]) + 1)
            document = document.substituted(self._rows["diary_version"][0], rb"(\d+\.)\d+", raised)
        return document

    def _entry(self, heading: re.Match[str], span: range) -> Entry:
        day, time, *rest = (part.strip() for part in re.split("[｜|]", heading[2]))
        device, kind = rest[:2] if len(rest) > 1 else ("", rest[0])
        fields: dict[str, list[str]] = {}
        current: list[str] = []
        for at in span[1:]:
            line = self.document.lines[at]
            is_text = at in self.document.fenced
            if line.strip() == "---" and not is_text:
                break
            if not is_text and (marker := _MARKER.fullmatch(line.strip())):
                fields[marker[1]] = current = []
            else:
                current.append(line)
        body = re.sub(r"\s*(?:^|\n)---$", "", self.document.text(span.start + 1, span.stop))
        texts = {name: "\n".join(lines).rstrip() for name, lines in fields.items()}
        return Entry(
            int(heading[1]), day, time, device, kind, heading[0].rstrip(), body, texts, span
        )


def _body(new: NewEntry) -> str:
    given = {name: text.strip() for name, text in new.segments.items() if text.strip()}
    if bool(given) == bool(new.body.strip()):
        raise JournalError("empty-entry", "An entry is either prose or segments. Give exactly one.")
    if not given:
        return checked_body(new.body)
    given["mood_tags"] = "、".join(
        filter(None, map(str.strip, re.split("[、,，\n]", given.get("mood_tags", ""))))
    )
    details = (
        line.strip().removeprefix("- ") for line in given.get("lively_details", "").split("\n")
    )
    given["lively_details"] = "\n".join(f"- {line}" for line in details if line)
    return checked_body(
        "\n\n".join(f"**{name}**\n{given.get(name, '')}".rstrip() for name in SEGMENTS)
    )


def _folded(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().split("\n") if line.strip()]


def _checked_date(text: str) -> str:
    found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text.strip())
    try:
        return date(*map(int, found.groups() if found else (0, 0, 0))).isoformat()
    except ValueError:
        raise JournalError(
            "bad-date", f"{text[:40]!r} is not a day. Write it as 2026-03-02."
        ) from None


def _checked_time(text: str) -> str:
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3])[:：]([0-5][0-9])", text.strip())):
        raise JournalError("bad-time", f"{text[:40]!r} is not a time. Write it as 09:20.")
    return f"{int(found[1]):02}:{found[2]}"
