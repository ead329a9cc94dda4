"""The one guard for all that leaves this device or this project.

| What leaves | How | Passes |
|---|---|---|
| Memories | `export` | `memory_for_devices` |
| Notes, their history, uses, projects, the policy | `sync` | `file_for_devices` |
| A memory or a lesson | `share`, `add --scope team` | `note_for_team` |
| The commands that worked here | `instructions` | `commands_for_team` |
| A lesson about the machine | Served in every project | `suits_every_project` |

Digests, session logs and the record of off have no way out.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from khipu import secrets
from khipu.errors import Refused
from khipu.files import layout, lines, note, raw_note
from khipu.memory import LESSON, Memory, digest, title_from_body
from khipu.privacy import excerpts, shell_values
from khipu.privacy.home_paths import without_home_paths
from khipu.sessions.shell import programs

#: Of a call, all that the gate needs to judge a candidate later.
_CALL_KEYS = ("tool", "category", "outcome", "subject", "output", "exit_code")
_FLAG = r"-[A-Za-z]{1,4}\d?|--[a-z]+(?:-[a-z]+){0,2}|''"


def memory_for_devices(memory: Memory) -> Memory:
    """Of the calls and the talk behind it, a memory keeps only what shows its own text."""
    receipt = receipt_for_devices(memory.receipt, memory.body)
    calls, evidence = calls_for_devices(memory.receipts, memory.body), memory.evidence
    if receipt.get("output") != (output := memory.receipt.get("output")) and output:
        evidence = evidence_for_devices(evidence, output, memory.body, receipt)
    return replace(memory, receipt=receipt, receipts=calls, evidence=evidence)


def evidence_for_devices(evidence: str, output: str, body: str, receipt: dict[str, str]) -> str:
    called = receipt.get("command") or receipt.get("subject", "")
    return excerpts.of_evidence(evidence, output, body, called)


def calls_for_devices(calls: list[dict[str, str]], body: str) -> list[dict[str, str]]:
    """Those of a lesson or a candidate. A lesson's error is in the first; no other keeps output."""
    return [_carried(call, body, with_output=not number) for number, call in enumerate(calls)]


def receipt_for_devices(receipt: dict[str, str], body: str) -> dict[str, str]:
    cut = {}
    if "output" in receipt:
        cut["output"] = excerpts.of_output(receipt["output"], body)
    if "command" in receipt:
        cut["command"] = excerpts.of_shell_line(receipt["command"], body, receipt.get("ran", ""))
    if "\n" in receipt.get("subject", ""):  # a program that the model wrote
        cut["subject"] = excerpts.of_output(receipt["subject"], body)
    return {key: value for key, value in (receipt | cut).items() if value}


def file_for_devices(root: Path, path: str, data: bytes) -> bytes:
    """A file as it may be sent. Khipu clears what it wrote itself, and refuses a typed secret."""
    cleared = cleared_file(path, data)
    if layout.is_note(path) and (found := secrets.kinds_found(Path(path).stem)):
        raise Refused(
            f"Nothing was pushed. The name of {root / path} holds a secret ({', '.join(found)}). "
            "Rename the file."
        )
    is_typed = not path.startswith((layout.HISTORY, layout.USAGE, layout.PURGED))
    if is_typed:
        refuse_typed_secret(root / path, cleared.decode("utf-8", "replace"))
    return cleared


def refuse_typed_secret(file: Path, text: str) -> None:
    if secrets.kinds_found(text):
        raise Refused(f"Nothing was pushed. {file}: {note.HOLDS_SECRET}. Remove it from the file.")


def cleared_file(path: str, data: bytes) -> bytes:
    """Without needless output, and with secrets masked in all but a person's own text."""
    if path.startswith(layout.USAGE):
        return lines.edited(data, "reason", secrets.mask)
    if layout.is_version(path) or layout.is_note(path):
        data = raw_note.edited(data, lambda memory: _masked(memory_for_devices(memory)))
    if layout.is_version(path):
        return secrets.mask(data.decode("utf-8", "surrogateescape")).encode(
            "utf-8", "surrogateescape"
        )
    return data


def note_for_team(memory: Memory, root: Path) -> Memory:
    """Without this person's paths. A lesson quotes their shell, so it loses its arguments too."""
    texts = [memory.title, memory.body, *memory.commands]
    hidden = shell_values.private_in(texts, root) if memory.source == LESSON else set()

    def cleared(text: str) -> str:
        return shell_values.without(hidden, without_home_paths(text, root))

    lists = {key: list(map(cleared, getattr(memory, key))) for key in ("tags", "commands", "paths")}
    body = cleared(memory.body)
    title = title_from_body(body) if memory.title_from else cleared(memory.title)
    return replace(memory, title=title, body=body, **lists)  # type: ignore[arg-type]


def commands_for_team(commands: Sequence[str], root: Path) -> list[str]:
    """Nobody chose these for the team, so they keep only words that the team has already."""
    safe = [c for c in commands if secrets.MASK not in secrets.mask(c) and "<!--" not in c]
    return shell_values.only_public([without_home_paths(c, root) for c in safe], root)


def suits_every_project(text: str) -> bool:
    """Whether it quotes only the system's own programs and plain flags, which name no project."""
    spans = re.findall(r"`([^`]*)`", text)
    quoted = [span.split() for span in spans if span.partition(" ")[0] in programs.SYSTEM]
    rest = (word for words in quoted for word in words[1:] if word != "compose")
    return all(re.fullmatch(_FLAG, word) for word in rest)


def _carried(receipt: dict[str, str], body: str, *, with_output: bool) -> dict[str, str]:
    if "said" in receipt:
        return {"said": excerpts.of_message(receipt["said"], body)}
    kept = {key: value for key, value in receipt.items() if key in _CALL_KEYS}
    kept["output"] = excerpts.of_output(kept.get("output", ""), body) if with_output else ""
    if kept.get("category") == "shell" and "subject" in kept:
        kept["subject"] = excerpts.of_shell_line(kept["subject"], body)
    return {key: value for key, value in kept.items() if value or key == "subject"}


def _masked(memory: Memory) -> Memory:
    """Khipu may have learned of a kind of secret since it wrote the note. The trust stays."""
    behind = {key: note.masked(getattr(memory, key)) for key in ("receipt", "receipts")}
    memory = replace(memory, **behind)
    if not memory.is_as_saved:
        return memory
    said = ("title", "body", "commands", "evidence", "quote")
    masked = replace(memory, **{key: note.masked(getattr(memory, key)) for key in said})
    imported = digest(masked.body) if memory.imported == digest(memory.body) else memory.imported
    return replace(
        masked, receipt=memory.receipt | {"body": digest(masked.body)}, imported=imported
    )
