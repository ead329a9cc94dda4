"""`生长/状态.md`: a header that only looks like YAML, then sections."""

import re
from dataclasses import dataclass

from khipu.journal.document import Document, has_open_fence
from khipu.journal.errors import JournalError
from khipu.memory import checked_body


@dataclass(frozen=True)
class Section:
    title: str
    body: str
    span: range


class State:
    def __init__(self, document: Document) -> None:
        self.document = document
        starts, commented = [], False
        for at, line in enumerate(document.lines):
            if at not in document.fenced:
                commented |= line.lstrip().startswith("<!--")
                if not commented and re.match(r"##\s+\S", line):
                    starts.append(at)
                commented &= "-->" not in line
        spans = (
            range(at, end)
            for at, end in zip(starts, [*starts[1:], len(document.lines)], strict=False)
        )
        self.sections = [
            Section(document.lines[s.start][2:].strip(), document.text(s.start + 1, s.stop), s)
            for s in spans
        ]
        yaml = (
            span
            for span in document.fences
            if document.lines[span.start].strip("`~ ").lower() == "yaml"
        )
        self._header = [document.lines[at] for at in next(yaml, range(len(document.lines)))]

    def value(self, name: str) -> str | None:
        found = (re.match(rf"(?i){name}\s*[:：](.*)", line) for line in self._header)
        return next((re.sub(r"\s+#.*", "", match[1]).strip() for match in found if match), None)

    @property
    def diary_count(self) -> int | None:
        found = re.match(r"\d{1,9}", self.value("diary_count") or "")
        return int(found[0]) if found else None

    @property
    def unfinished(self) -> list[str]:
        items: list[str] = []
        below = re.split(r"(?im)^unfinished\s*[:：].*$", "\n".join(self._header), maxsplit=1)[1:]
        for line in "".join(below).split("\n"):
            text = line.strip()
            if text.startswith("- "):
                items.append(text[2:].strip())
            elif text and line[0] not in " \t" and not re.match("#(?!#)", text):
                break
            elif text and items and text[0] != "#":
                items[-1] += f" {text}"
        return items

    def section(self, title: str) -> Section:
        found = [section for section in self.sections if section.title == title.strip()]
        if len(found) > 1:
            raise JournalError(
                "ambiguous", f"Several sections are called {title!r}. Rename one by hand."
            )
        if not found:
            raise JournalError(
                "not-found", f"No section is called {title[:80]!r}. Copy its exact title."
            )
        return found[0]

    def with_body(self, section: Section, text: str) -> Document:
        body = checked_body(text)
        if body == section.body:
            return self.document
        changed = self.document.spliced(
            section.span.start + 1, section.span.stop, ["", *body.split("\n"), ""]
        )
        expected = [(s.title, body if s is section else s.body) for s in self.sections]
        return _verified(changed, [] if has_open_fence(body) else expected)

    def without(self, section: Section) -> Document:
        changed = self.document.spliced(section.span.start, section.span.stop, [])
        return _verified(changed, [(s.title, s.body) for s in self.sections if s is not section])


def _verified(changed: Document, expected: list[tuple[str, str]]) -> Document:
    if [(section.title, section.body) for section in State(changed).sections] != expected:
        raise JournalError(
            "verify-failed",
            "That would change other sections. Remove `## ` lines, and close fences and comments.",
        )
    return changed
