"""A memory as the text of a Markdown file, and back. docs/format.md is the specification."""

import codecs
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from khipu import clock, secrets, triggers
from khipu import memory as model
from khipu.errors import InvalidInput, decode
from khipu.files import header, layout
from khipu.frozen import frozen
from khipu.memory import Memory

MAX_FILE_BYTES = 2 * model.MAX_BODY_BYTES + 4 * header.MAX_HEADER_CHARS

HOLDS_SECRET = "it holds a secret"

#: In the order in which they are written.
KEYS = (
    *("id", "title", "title_from", "kind", "tags", "importance", "status", "trust"),
    *("commands", "paths", "hold", "until", "quote"),
    *("evidence", "receipt", "related", "conflicts", "distinct", "branch", "commit", "base"),
    *("waiting", "replaces", "instead_of", "receipts", "session", "order", "source", "imported"),
    *("created", "updated"),
)
_CHOICES = {
    "kind": model.KINDS,
    "importance": model.IMPORTANCES,
    "status": model.STATUSES,
    "trust": model.TRUSTS,
}
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
#: What a note without these keys takes from its file, and so would lose when the file changes.
_IMPLIED = ("id", "title", "created")


@frozen
class Note:
    memory: Memory
    #: What `doctor` should say about the file. Each names a fault and its remedy.
    problems: list[str]
    #: The one of them that keeps the file from being sent anywhere.
    secret: str = ""


def parse(data: bytes, root: Path, relative: str, modified: float) -> Note:
    """Read a file, with its secrets masked. Only one that is too large or not text is refused."""
    path = root / relative
    if len(data) > MAX_FILE_BYTES:
        raise InvalidInput(f"{path} is over the limit of 256 KiB for a body. Split it.")
    # Khipu itself stores any text that a program gives it, NUL included, under a header.
    has_header = data.removeprefix(codecs.BOM_UTF8).startswith(b"---")
    text = decode(data, path, may_hold_nul=has_header)
    parts = header.split(text)
    values, broken = header.read(parts)
    fields, problems = read_fields(values)
    body = model.tidy_body(parts.body)
    if len(body.encode()) > model.MAX_BODY_BYTES:
        raise InvalidInput(f"{path} is over the limit of 256 KiB for a body. Split it.")
    secret, as_typed = "", model.digest(body)
    if found := secrets.kinds_found(text):
        # PowerShell's `>>` appends UTF-16 to a UTF-8 file.
        how = ", in UTF-16" if re.search("\0[^\0]\0", text) else ""
        secret = f"{HOLDS_SECRET} ({', '.join(found)}){how}. Remove it from the file"
        body, fields = secrets.mask(body), masked(fields)
    created = fields.get("created") or fields.get("updated") or clock.stamp(modified)
    implied: dict[str, Any] = {
        "id": model.derived_id(relative),
        "title": model.one_line(heading(body) or secrets.mask(path.stem), model.MAX_TITLE_CHARS),
        "created": created,
        "updated": created,
    }
    memory = placed(Memory(**implied | fields, body=body), root, relative)
    if memory.receipt.get("body", as_typed) not in (as_typed, model.digest(body)):
        # Trust belongs to a text, and this one was changed in an editor.
        memory = replace(memory, trust="stated", receipt={}, evidence="", quote=None)
    return Note(memory, [problem for problem in (broken, *problems, secret) if problem], secret)


def placed(memory: Memory, root: Path, relative: str) -> Memory:
    """The folder decides the scope, whatever the header says."""
    project = layout.project_of(relative)
    branch = memory.branch if project else ""
    scope = "branch" if branch else "project" if project else "global"
    scope = "device" if relative.startswith(f"{layout.DEVICE}/") else scope
    return replace(memory, path=root / relative, project=project, branch=branch, scope=scope)


def heading(body: str) -> str:
    """The first `# ` heading outside a code fence."""
    fenced = False
    for line in body.split("\n"):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and line.startswith("# "):
            return line[2:].strip()
    return ""


def read_fields(values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The attributes that a header or a record gives, and a problem for each that it cannot."""
    fields, problems = {}, []
    for key in KEYS:
        if values.get(key) not in (None, "", [], {}):
            try:
                if value := _read_field(key, values[key]):
                    fields[key] = value
            except InvalidInput as error:
                problems.append(f"{key}: {str(error).rstrip('.')}")
    return fields, problems


def _read_field(key: str, value: Any) -> Any:
    if key in ("tags", "related", "conflicts", "distinct"):
        items = value if isinstance(value, list) else _text(value).strip("[]")
        return model.split_tags(items if isinstance(items, str) else map(_text, items))
    if key in ("commands", "paths"):
        checked = triggers.checked_commands if key == "commands" else triggers.checked_paths
        return checked(map(_text, value) if isinstance(value, list) else _text(value))
    if key == "receipt":
        return _text_map(value)
    if key == "receipts":
        return [_text_map(item) for item in value] if isinstance(value, list) else []
    return _read_scalar(key, _text(value).strip())


def _read_scalar(key: str, text: str) -> Any:
    if key == "hold":
        return model.choice("the value", text, _YES + _NO) in _YES
    if key == "until":
        return clock.parse_day(text)
    if key in _CHOICES:
        return model.choice("the value", text, _CHOICES[key])
    if key in ("created", "updated"):
        return clock.parse(text)
    if key == "order":
        return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else 0
    if key == "id":
        return model.checked_id(text)
    return text if key in ("evidence", "quote") else model.one_line(text)


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return f"[{', '.join(value)}]"  # `title: [WIP]`, as typed
    if isinstance(value, list | dict):
        raise InvalidInput("a list or map stands where text belongs. Put the text in quotes.")
    return model.checked_text("value", str(value))


def _text_map(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise InvalidInput("it is not a map of keys to text. Remove it.")
    return {_text(key): _text(item) for key, item in value.items()}


def masked(value: Any, mask: Callable[[str], str] = secrets.mask) -> Any:
    """Every text in a JSON value."""
    if isinstance(value, dict):
        return {key: masked(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def render(memory: Memory) -> bytes:
    text = header.edit("", {key: getattr(memory, key) for key in KEYS}, memory.body)
    return _encoded(text, memory)


def _encoded(text: str, memory: Memory) -> bytes:
    """Receipts share a line, where a word of one can make another's look like a secret."""
    line = re.search(r"(?m)^receipts: .*\n", text) if memory.receipts else None
    if line and (safe := secrets.mask(line[0])) != line[0]:
        is_broken = header.read(header.split(f"---\n{safe}---\n"))[1]  # the mask took a quote
        text = text[: line.start()] + ("" if is_broken else safe) + text[line.end() :]
    return text.encode()


def rewrite(data: bytes, old: Memory, new: Memory) -> bytes:
    """Change only what differs. Unknown keys, comments, line ends and typed secrets stay."""
    text = data.decode()
    present, _ = header.read(header.split(text))
    keys = {key for key in KEYS if getattr(old, key) != getattr(new, key)}
    keys |= {key for key in _IMPLIED if not present.get(key)}
    if present.get("id") != new.id:
        keys.add("id")
        if present.get("id") and not new.session:  # a copy has only borrowed its birth
            new = replace(new, order=0, created=clock.now())
            keys |= {"order", "created"}
    if present.get("receipt") and not old.receipt:
        keys |= {"trust", "receipt", "evidence", "quote"}
    changes = {key: getattr(new, key) for key in KEYS if key in keys}
    typed = model.tidy_body(header.split(text).body)
    body = None if new.body == old.body else _as_typed(new.body, old.body, typed)
    edited = header.edit(text, changes, body)
    # An edit can mend broken YAML or break it, and so change how an untouched key is read.
    now, _ = header.read(header.split(edited))
    drifted = [key for key in KEYS if key not in keys and now.get(key) != present.get(key)]
    return _encoded(header.edit(edited, {key: getattr(new, key) for key in drifted}), new)


def _as_typed(edited: str, shown: str, typed: str) -> str:
    """An edit is made to the masked text. A line that it leaves alone stays as it was typed."""
    if shown == typed or secrets.MASK not in edited:
        return edited
    from difflib import SequenceMatcher

    old, new, own = shown.split("\n"), edited.split("\n"), typed.split("\n")
    originals = dict(enumerate(own)) if len(old) == len(own) else {}
    if not originals:  # a private key's lines have become one
        for _, start, end, first, last in SequenceMatcher(None, old, own).get_opcodes():
            originals |= {start: "\n".join(own[first:last])} if end - start == 1 else {}
            if end - start == last - first:
                originals |= dict(zip(range(start, end), own[first:last], strict=True))
    for start, at, size in SequenceMatcher(None, old, new).get_matching_blocks():
        new[at : at + size] = (
            originals.get(line, old[line]) for line in range(start, start + size)
        )
    restored = "\n".join(new)
    return restored if secrets.mask(restored) == edited else edited
