"""An archive's file as lines that join back into exactly its bytes."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

BARE_CR = "its lines end in a bare CR, so it is not read. Save it with LF or CRLF."

_BOM = b"\xef\xbb\xbf"
#: A heading or an event. Pasted output, such as a progress bar, may hold a CR and hide nothing.
_HIDDEN_BY_CR = re.compile(rb'\r(?:###[ \t]*#\d|#{1,3} [^\s\d]|\{")')
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)")


@dataclass(frozen=True)
class Document:
    #: None: there is no such file.
    data: bytes | None

    @cached_property
    def raw(self) -> list[bytes]:
        return re.findall(rb"[^\n]*\n|[^\n]+", (self.data or b"").removeprefix(_BOM))

    @cached_property
    def lines(self) -> list[str]:
        """For reading: without line ends, and with a mark for each byte that is not UTF-8."""
        return [
            line.decode("utf-8", "replace").removesuffix("\n").removesuffix("\r")
            for line in self.raw
        ]

    @cached_property
    def fences(self) -> list[range]:
        """Each from its opening to its closing line. One that is never closed hides nothing."""
        marks = [
            (at, found) for at, line in enumerate(self.lines) if (found := _FENCE.fullmatch(line))
        ]
        spans: list[range] = []
        opened: tuple[int, str] | None = None
        for at, mark in marks:
            closes = opened and not mark[2].strip() and mark[1].startswith(opened[1])
            if opened and closes:
                spans.append(range(opened[0], at + 1))
                opened = None
            elif not opened or (mark[2].strip() and mark[1] == opened[1]):
                opened = at, mark[1]
        return spans

    @cached_property
    def fenced(self) -> frozenset[int]:
        return frozenset(at for span in self.fences for at in span)

    @property
    def fingerprint(self) -> str:
        return (
            "absent"
            if self.data is None
            else "sha256:" + hashlib.sha256(self.data).hexdigest()[:32]
        )

    @property
    def garbled(self) -> list[int]:
        """The numbers of the lines that are not UTF-8."""
        return [
            at + 1
            for at, line in enumerate(self.lines)
            if "\ufffd" in line and line.encode() not in self.raw[at]
        ]

    @property
    def ends_lines_in_cr(self) -> bool:
        """Then several lines read as one, and the entries among them are not found."""
        is_one_line = len(self.raw) == 1 and b"\r" in self.raw[0].rstrip()
        return is_one_line or bool(_HIDDEN_BY_CR.search(self.data or b""))

    def text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start:end]).strip("\n").rstrip()

    def spliced(self, start: int, end: int, lines: Sequence[str]) -> "Document":
        """With these lines in place of those from `start` to `end`. Every other byte stays."""
        data = self.data or b""
        newline = b"\r\n" if b"\r\n" in data else b"\n"
        before = b"".join(self.raw[:start])
        before += newline if lines and before and not before.endswith(b"\n") else b""
        new = b"".join(line.encode() + newline for line in lines)
        return Document(
            data[: len(_BOM) * data.startswith(_BOM)] + before + new + b"".join(self.raw[end:])
        )

    def appended(self, lines: Sequence[str]) -> "Document":
        return self.spliced(len(self.raw), len(self.raw), lines)

    def substituted(self, at: int, pattern: bytes, replacement: bytes) -> "Document":
        """With one part of one line changed."""
        raw = [
            *self.raw[:at],
            re.sub(pattern, replacement, self.raw[at], count=1),
            *self.raw[at + 1 :],
        ]
        return Document(_BOM * (self.data or b"").startswith(_BOM) + b"".join(raw))


def has_open_fence(text: str) -> bool:
    document = Document(text.encode())
    return any(
        _FENCE.fullmatch(line) and at not in document.fenced
        for at, line in enumerate(document.lines)
    )
