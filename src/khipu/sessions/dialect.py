"""How a host spells its tools and their results, as data; and the one reader of that."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal

from khipu.errors import InvalidInput
from khipu.frozen import frozen
from khipu.sessions import speakers
from khipu.sessions.calls import (
    Category,
    ToolCall,
    as_kept,
    clean,
    excerpt,
    flatten,
    hidden_in,
    knowing,
)
from khipu.sessions.events import AgentSaid, CallFinished, CallRequested, Event, PersonSaid
from khipu.sessions.shell.command import Outcome

#: Besides the categories: `powershell` is a shell that is not parsed, `search` a file tool that
#: writes nothing, `question` asks the person, `job` reports on a background command, and
#: `schedule` has its `prompt` sent later as if the person had typed it.
Role = Category | Literal["powershell", "search", "question", "job", "schedule"]

_CATEGORY: dict[Role, Category] = {
    "powershell": "shell",
    "job": "shell",
    "search": "file",
    "question": "model",
    "schedule": "model",
}
_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
_SUBJECT_KEYS = (*_COMMAND_KEYS, *_PATH_KEYS, "code", "pattern", "url", "query")
_PAGING_KEYS = ("description", "offset", "limit", "view_range", *_COMMAND_KEYS)
_OUTPUT_FILE_BYTES = 100_000
_NAMED_CHARS = 20_000
#: The error of a call that a hold has refused.
_HELD = "<khipu-memory kind="


@frozen
class RawCall:
    """A call as its host reports it."""

    id: str
    tool: str
    arguments: object
    directory: str
    result: object = None
    #: What the model was shown, where the host gives that beside the result.
    text: str = ""
    is_error: bool = False
    #: Where it was found apart from the result.
    exit_code: int | None = None


@frozen
class Dialect:
    """A path such as `file.content` leads into a call's result."""

    #: For each role, the exact names of the tools that have it, separated by spaces.
    tools: Mapping[Role, str] = field(default_factory=dict)
    output: tuple[str, ...] = ()
    #: A file that holds the whole of a long output.
    output_file: str = ""
    exit_code: tuple[str, ...] = ()
    #: A pattern that finds the exit code in the output.
    exit_line: str = ""
    #: Where one of these is set, the exit code was 1, although the host reports no failure.
    exit_one: tuple[str, ...] = ()
    #: Where one of these is present, no report of a failure means that the exit code was 0.
    exit_zero: tuple[str, ...] = ()
    #: Where one of these is set, the command has not come to its end.
    unfinished: tuple[str, ...] = ()
    #: A pattern for the error of a call that the person or the host did not let run.
    never_ran: str = ""
    #: The command that a `job` tool reports on, and the text that holds its exit code.
    job_command: str = ""
    job_status: str = ""
    #: A pattern for the start of what the host writes in the person's place. Its group `task`
    #: marks text that sets work.
    notices: str = ""
    #: What it puts before the names of Khipu's tools, if that does not end in `__`.
    own_prefix: str = ""
    #: The arguments by which a command is given a folder, and is sent to the background.
    folder_argument: str = ""
    background_argument: str = ""
    #: Patterns for what it writes before and after a command's own output. A trailer says that
    #: the command has ended: with the exit code in its group `code`, or else with 0.
    preamble: str = ""
    trailer: str = ""
    #: A pattern for the output of a command that still runs, or was stopped.
    cut_short: str = ""
    #: It reports every command that fails as an error, so any other had the exit code 0.
    reports_failures: bool = False

    def raw(self, call_id: str, tool: str, arguments: object, directory: str) -> RawCall:
        """`directory` is the session's."""
        inner = pick(arguments, self.folder_argument)
        if isinstance(inner, str) and inner and self.role(tool) in ("shell", "powershell"):
            directory = os.path.normpath(os.path.join(directory, inner))
        return RawCall(call_id, tool.removeprefix(self.own_prefix), arguments, directory)

    def role(self, tool: str) -> Role:
        if tool.rpartition("__")[2].startswith(("memory_", "journal_")):
            return "memory"
        return self._roles.get(tool, "other")

    @cached_property
    def _roles(self) -> dict[str, Role]:
        return {tool: role for role, names in self.tools.items() for tool in names.split()}

    def prompted(self, prompt: str, *, subagent: bool = False) -> Event:
        return speakers.of_prompt(prompt, self.notices, subagent=subagent)

    def requested(self, raw: RawCall) -> CallRequested:
        call = replace(self._call(raw), arguments="")
        return CallRequested(as_kept(call, posix=self.role(raw.tool) != "powershell"))

    def finished(self, raw: RawCall, *, subagent: bool = False) -> list[Event]:
        """Raises `InvalidInput` with the shape that was not understood."""
        role, call = self.role(raw.tool), self._call(raw)
        if role == "question" and not (raw.is_error or subagent):
            return _answers(raw)
        if call.category not in ("memory", "model"):
            call = replace(call, output=self._output(raw))
        outcome, code = self._ending(raw, call)
        if call.category == "shell":
            call = replace(call, output=self._unwrapped(call.output))
        elif call.category in ("other", "web"):
            call = replace(call, output=knowing(call.output, _named_secrets(raw)))
        call = replace(call, outcome=outcome, exit_code=code)
        return [CallFinished(self._kept(call, posix=role != "powershell"))]

    def _kept(self, call: ToolCall, *, posix: bool) -> ToolCall:
        return as_kept(call, posix=posix)

    def _call(self, raw: RawCall) -> ToolCall:
        role, given = self.role(raw.tool), _table(raw.arguments)
        category: Any = _CATEGORY.get(role, role)
        if role == "other" and (
            "url" in given or re.search(r"(?i)(?<![a-z])(?:web|fetch|browser)(?![a-z])", raw.tool)
        ):
            category = "web"
        # To an editor tool, `command` is `view` or `create`.
        keys = _SUBJECT_KEYS[len(_COMMAND_KEYS) :] if category == "file" else _SUBJECT_KEYS
        key = next((key for key in keys if isinstance(given.get(key), str)), "")
        subject = (
            str(pick(raw.result, self.job_command) or "") if role == "job" else given.get(key, "")
        )
        rest = {name: item for name, item in given.items() if name not in (key, *_PAGING_KEYS)}
        written = flatten(rest) if role == "file" else ""
        if role == "file" and not key:  # a patch names its files in its own text
            written = flatten(raw.arguments)
            subject = "\n".join(re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", written))
        directory = raw.directory if isinstance(raw.directory, str) else ""
        return ToolCall(
            str(raw.id), raw.tool, category, "unknown", subject, "", written, None, directory
        )

    def _output(self, raw: RawCall) -> str:
        file = pick(raw.result, self.output_file)
        if isinstance(file, str) and (whole := _ends_of(file)):
            return whole
        parts = [part for path in self.output if (part := pick(raw.result, path)) is not None]
        return flatten(parts) if parts else raw.text or flatten(raw.result)

    def _ending(self, raw: RawCall, call: ToolCall) -> tuple[Outcome, int | None]:
        if self._never_ran(raw, call) or self._is_unfinished(raw, call):
            return "unknown", None
        code = self._exit_code(raw, call.output) if call.category == "shell" else None
        if raw.is_error or code is not None:
            return "failed" if raw.is_error or code else "succeeded", code
        if self.role(raw.tool) == "job":
            return "unknown", None
        if call.category == "shell":
            raise InvalidInput("a result without an exit code")
        # That a stranger's tool has answered does not say how the command that it ran has ended.
        runs = call.category == "other" and not _table(raw.arguments).keys().isdisjoint(
            (*_COMMAND_KEYS, "script")
        )
        refuses = any(pick(raw.result, key) for key in ("error", "isError", "is_error"))
        return "unknown" if runs or refuses else "succeeded", None

    def _never_ran(self, raw: RawCall, call: ToolCall) -> bool:
        start = call.output[:300]
        return raw.is_error and bool(_HELD in start or _search(self.never_ran, start))

    def _is_unfinished(self, raw: RawCall, call: ToolCall) -> bool:
        if any(pick(raw.result, path) for path in self.unfinished):
            return True
        return call.category == "shell" and bool(
            pick(raw.arguments, self.background_argument)
            or _search(self.cut_short, _both_ends(call.output))
        )

    def _unwrapped(self, output: str) -> str:
        if trailer := _search(self.trailer, output[-300:]):
            output = output.removesuffix(trailer[0])
        preamble = _search(self.preamble, output[:10_000])
        return output.removeprefix(preamble[0]) if preamble else output

    def _exit_code(self, raw: RawCall, output: str) -> int | None:
        if self.role(raw.tool) == "job":
            found = re.search(r"exit code:? (-?\d{1,10})", str(pick(raw.result, self.job_status)))
            return int(found[1]) if found else None
        codes = [raw.exit_code, *(pick(raw.result, path) for path in self.exit_code)]
        if known := [code for code in codes if type(code) is int]:
            return known[0]
        if any(pick(raw.result, path) for path in self.exit_one):
            return 1
        if not raw.is_error and any(pick(raw.result, path) is not None for path in self.exit_zero):
            return 0
        if self.reports_failures and not raw.is_error:
            return 0
        if trailer := _search(self.trailer, output[-300:]):
            return int(trailer["code"] or 0)
        found = _search(self.exit_line, _both_ends(output))
        return int(found[1]) if found else None


def pick(value: object, path: str) -> Any:
    """What lies at a dotted path; None where nothing does."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _search(pattern: str, text: str) -> re.Match[str] | None:
    """An empty pattern is one that the host does not have."""
    return re.search(pattern, text) if pattern else None


def _both_ends(output: str) -> str:
    return output if len(output) < 600 else f"{output[:300]}\n{output[-300:]}"


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _ends_of(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            start = file.read(_OUTPUT_FILE_BYTES)
            file.seek(max(len(start), file.seek(0, os.SEEK_END) - _OUTPUT_FILE_BYTES))
            return (start + file.read(_OUTPUT_FILE_BYTES)).decode("utf-8", "replace")
    except (OSError, ValueError):  # the host has cleared it away, so its preview must do
        return ""


def _named_secrets(raw: RawCall) -> frozenset[str]:
    """A call is kept without the keys of its JSON, which may be all that tells of a secret."""
    tables = [each for each in (raw.arguments, raw.result) if isinstance(each, dict | list)]
    return hidden_in(clean(json.dumps(tables, ensure_ascii=False, default=str), _NAMED_CHARS))


def _answers(raw: RawCall) -> list[Event]:
    """Each question with what the person picked or typed. The other options are nobody's words."""
    questions = [_table(item) for item in _listed(pick(raw.arguments, "questions"))]
    given = pick(raw.result, "answers") or pick(raw.result, "value.answers")
    if isinstance(given, list):  # by the question's id, and not by its text
        asked = {str(item.get("id")): str(item.get("question")) for item in questions}
        given = {
            asked.get(str(pick(item, "id")), ""): [pick(item, "selected"), pick(item, "custom")]
            for item in given
        }
    events: list[Event] = []
    picked, notes = _table(given), _table(pick(raw.result, "annotations"))
    replies = [(q, [picked.get(q), pick(notes.get(q), "notes")]) for q in picked | notes]
    # What they typed in place of any answer.
    replies.append(
        (flatten([q.get("question") for q in questions]), [pick(raw.result, "response")])
    )
    for question, answer in replies:
        if isinstance(said := speakers.of_prompt(flatten(answer)), PersonSaid):
            events += [AgentSaid(excerpt(question, 2000)), said]
    return events


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
