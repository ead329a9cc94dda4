"""What happened in one session: the person's messages and the tool calls, masked and bounded."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from khipu import clock, secrets
from khipu.files import guarded, layout, lines
from khipu.memory import digest
from khipu.trust.calls import ToolCall

_FOLDER = "sessions"
_MAX_LOG_BYTES = 2 * 1024 * 1024
_MAX_FOLDER_BYTES = 64 * 1024 * 1024
_MAX_LOGS = 300
_KEPT_DAYS = 30
_READ_CHARS = 200_000
_CALL_FIELDS = {item.name for item in fields(ToolCall)}


@dataclass
class Happenings:
    """What evidence is checked against, oldest first."""

    session: str = ""
    said: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    #: The ids of the memories that the model wrote.
    saved: list[str] = field(default_factory=list)

    def add(self, record: lines.Record) -> None:
        if "said" in record:
            self.said.append(str(record["said"]))
        elif "saved" in record:
            self.saved.append(str(record["saved"]))
        elif {"tool", "category", "outcome", "subject"} <= record.keys():
            texts = {key: str(value) for key, value in record.items() if key in _CALL_FIELDS}
            code = texts.pop("exit_code", "")
            exit_code = int(code) if re.fullmatch(r"-?\d{1,12}", code) else None
            self.calls.append(ToolCall(**{"id": "", **texts}, exit_code=exit_code))  # type: ignore[arg-type]


class SessionLog:
    def __init__(self, root: Path, session: str) -> None:
        self._session = session
        self._file = root / layout.LOCAL / _FOLDER / f"{digest(session)}.jsonl"

    def add_said(self, text: str) -> None:
        self._append({"said": excerpt(text, 16_000)})

    def add_call(self, call: ToolCall) -> None:
        """The call is already `bounded`."""
        self._append(call_record(call))

    def mark(self, name: str, value: object = True) -> None:
        """Note an event of the conversation itself, such as `saved` or `turn`."""
        self._append({name: value})

    def records(self) -> list[lines.Record]:
        return lines.decode(guarded.read(self._file) or b"")

    def read(self, *, this_turn: bool = False) -> Happenings:
        happenings = Happenings(self._session)
        for record in self.records():
            if this_turn and "turn" in record:
                happenings = Happenings(self._session)
            happenings.add(record)
        return happenings

    def _append(self, record: lines.Record) -> None:
        if not self._file.exists():
            _prune(self._file.parent)
        if lines.append(self._file, [record]) > _MAX_LOG_BYTES:
            _rewrite(self._file, _newest)


def bounded(call: ToolCall) -> ToolCall:
    """The call as it is kept: masked, and cut to size."""
    return replace(
        call,
        id=call.id[:200],
        tool=call.tool[:200],
        subject=excerpt(call.subject, 4000),
        output=excerpt(call.output, 12_000),
        arguments=excerpt(call.arguments, 6000),
        directory=call.directory[:1000],
    )


def call_record(call: ToolCall) -> lines.Record:
    return {key: value for key, value in vars(call).items() if value not in ("", None)} | {
        "subject": call.subject
    }


def excerpt(text: str, limit: int) -> str:
    """The masked start and end, and between them the numbers and paths of what is left out."""
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
    text = secrets.mask(re.sub("\x1b\\[[0-9;]{0,20}[A-Za-z]|[\ud800-\udfff]", "", text))
    if len(text) <= limit:
        return text
    third = limit // 3
    tokens = dict.fromkeys(re.findall(r"[\w./:@=-]{2,100}", text[third:-third], re.ASCII))
    middle = " ".join(token for token in tokens if not token.isalpha())
    return f"{text[:third]}\n[…] {middle[:third]} […]\n{text[-third:]}"


def scrub(root: Path, tells: Callable[[str], bool]) -> None:
    """Remove from every session what `tells` says would give a purged memory away."""

    def kept(records: list[lines.Record]) -> list[lines.Record]:
        return [r for r in records if not tells(" ".join(map(str, _contents(r))))]

    for file in (root / layout.LOCAL / _FOLDER).glob("*.jsonl"):
        _rewrite(file, kept)


def _contents(record: lines.Record) -> list[object]:
    return [
        record.get(key, "") for key in ("said", "subject", "output", "arguments", "saved", "sent")
    ]


def _rewrite(file: Path, choose: Callable[[list[lines.Record]], list[lines.Record]]) -> None:
    data = guarded.read(file)
    guarded.write(file, lines.encode(choose(lines.decode(data or b""))), expected=data)


def _newest(records: list[lines.Record]) -> list[lines.Record]:
    """Half of the bound. Messages have a share of their own, so that calls cannot push them out."""
    room = {True: _MAX_LOG_BYTES * 3 // 8, False: _MAX_LOG_BYTES // 8}
    kept = []
    for record in reversed(records):
        room["tool" in record] -= len(lines.encode([record]))
        if room["tool" in record] > 0:
            kept.append(record)
    return kept[::-1]


def _prune(folder: Path) -> None:
    with suppress(OSError):  # another process is pruning too
        logs = [(file.stat(), file) for file in folder.glob("*.jsonl")]
        logs.sort(key=lambda log: -log[0].st_mtime)
        total = 0
        for rank, (stat, file) in enumerate(logs):
            total += stat.st_size
            too_old = clock.seconds() - stat.st_mtime > _KEPT_DAYS * clock.DAY
            if too_old or rank >= _MAX_LOGS or total > _MAX_FOLDER_BYTES:
                file.unlink()
