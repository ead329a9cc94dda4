"""Codex's rollouts: a JSON line for each item that the model saw or wrote, and for some events."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from khipu.files.lines import Record
from khipu.memory import digest
from khipu.sessions.calls import excerpt, flatten
from khipu.sessions.dialect import Dialect, RawCall, pick
from khipu.sessions.events import AgentSaid, Compacted, Event, HostSaid, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS
from khipu.sessions.transcripts.reader import (
    Transcript,
    UnknownRecord,
    arguments_of,
    lasting_name,
    text_of,
)

_BOOKKEEPING = frozenset(
    """world_state token_usage_record inter_agent_communication inter_agent_communication_metadata
    reasoning agent_message web_search_call image_generation_call tool_search_call
    tool_search_output compaction context_compaction ghost_snapshot additional_tools
    dynamic_tools_updated configuration_update compaction_trigger security_risk_score
    realtime_item""".split()  # noqa: SIM905
)
#: What Codex puts before a command's output. A hook gets the output without it.
_PREAMBLE = re.compile(r"\A(?:[A-Z][^\n]{0,80}\n){1,6}?Output:\n?")
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,10})$")
_DATED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
_STILL_RUNNING = re.compile(r"Process running with session ID (\d+)")


class CodexTranscript(Transcript):
    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path, dialect)
        self._directory = ""
        #: Codex gave it its work. A review has no parent on record.
        self._is_subagent = False
        #: The call that started each command that outlasted it, by the process's number.
        self._running: dict[str, str] = {}
        #: The first session of its family, and a hash of all prompts since. A fork's copy has new
        #: times and no ids, so these tell its turns.
        self._root = self._turn = ""
        #: The id of the turn, in releases that give one.
        self._turn_id = ""

    def _events(self, record: Record) -> Iterator[Event]:
        kind, payload = record["type"], record["payload"]
        if kind == "session_meta":
            if not self._turn:  # a fork repeats those of its origins after its own
                self._root = str(payload.get("forked_from_id") or payload["id"])
            if not self.session:
                yield self._started(payload)
            elif payload["id"] != self.session and not self._is_subagent:
                self.origin = self.origin or payload["id"]
                self.has_unmarked_copy = not self.copied
        elif not self.session:
            raise UnknownRecord
        elif kind == "response_item":
            yield from self._of_item(payload)
        elif kind == "event_msg":
            yield from self._of_event(payload)
        elif kind == "turn_context":
            self._directory = str(payload.get("cwd", self._directory))
        elif kind == "compacted":
            yield Compacted()
        elif kind not in _BOOKKEEPING:
            raise UnknownRecord

    def _stamp(self, record: Record) -> tuple[str, str]:
        payload = record["payload"]
        call = payload.get("call_id") or pick(payload, "item.id")
        name = lasting_name(self._turn or digest(self._root), call, payload.get("content"))
        return str(record.get("timestamp", "")), name

    def _is_copy(self, record: Record, at: str) -> bool:
        """Ids of this kind sort by time, and a copied turn is older than the fork."""
        are_dated = all(map(_DATED_ID.fullmatch, (self._turn_id, self.session)))
        if is_copy := are_dated and self._turn_id < self.session:
            self.has_unmarked_copy = False
        return is_copy

    def _started(self, meta: Record) -> Started:
        own, self._directory = str(meta["id"]), str(meta.get("cwd", ""))
        self._is_subagent = bool(pick(meta, "source.subagent"))
        if self._is_subagent:
            spawner = pick(meta, "source.subagent.thread_spawn.parent_thread_id")
            known = (meta.get("session_id"), meta.get("parent_thread_id"), spawner)
            self.parent = next((str(name) for name in known if name and name != own), "")
        else:
            self.origin = meta.get("forked_from_id", "")
        self.session = f"{self.parent}/{own}" if self.parent else own
        return Started(self._directory)

    def _of_item(self, item: Record) -> Iterator[Event]:
        kind = item["type"]
        if kind == "message":
            yield from self._said(item)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            yield self._requested(self._call(item))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            if raw := self._open_calls.pop(item["call_id"], None):
                yield from self._finished(raw, text_of(item["output"]))
        elif kind not in _BOOKKEEPING:
            raise UnknownRecord

    def _of_event(self, event: Record) -> Iterator[Event]:
        if event["type"] in ("task_complete", "turn_aborted"):
            yield TurnEnded()
        elif event["type"] == "task_started":
            self._turn_id = str(event.get("turn_id", ""))
        elif pick(event, "item.type") == "CommandExecution":
            # It has the exit code even of a command that nobody waited for, or that a script ran.
            item = event["item"]
            arguments = {"command": _line(item["command"])}
            directory = _path(item.get("cwd") or "") or self._directory
            scripted = RawCall(item["id"], "exec_command", arguments, directory)
            raw = self._open_calls.pop(item["id"], scripted)
            if (code := item.get("exit_code")) is not None and item.get("status") != "declined":
                output = item.get("aggregated_output") or ""
                yield from self.dialect.finished(replace(raw, result=output, exit_code=code))
        elif pick(event, "item.type") == "FileChange":
            yield from self._changed(event["item"])

    def _changed(self, item: Record) -> Iterator[Event]:
        """A patch that a script or a shell line applied is on record only here."""
        self._open_calls.pop(item["id"], None)
        patch = "".join(
            f"*** Update File: {path}\n{flatten(change)}\n"
            for path, change in item["changes"].items()
        )
        raw = RawCall(item["id"], "apply_patch", patch, self._directory)
        output = flatten([item.get("stdout"), item.get("stderr")])
        yield from self.dialect.finished(
            replace(raw, result=output, is_error=item["status"] != "completed")
        )

    def _said(self, message: Record) -> Iterator[Event]:
        text = text_of(message["content"])
        if message["role"] not in ("user", "assistant") or not text.strip():
            return
        if message["role"] == "user":
            self._turn = digest(f"{self._turn or self._root} {self._turn_id} {text}")
        kinds = pick(message, "internal_chat_message_metadata_passthrough.content_item_kinds")
        if message["role"] == "assistant":
            yield AgentSaid(excerpt(text, MAX_CHARS))
        elif kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds):
            yield HostSaid(excerpt(text, MAX_CHARS))
        else:
            yield self.dialect.prompted(text, subagent=self._is_subagent)

    def _call(self, item: Record) -> RawCall:
        tool = "__".join(filter(None, (item.get("namespace"), item.get("name", "shell"))))
        if not tool.startswith("mcp__"):
            tool = item.get("name", "shell")
        arguments = arguments_of(item.get("arguments") or item.get("input") or item.get("action"))
        if isinstance(arguments, dict) and isinstance(arguments.get("command"), list):
            arguments["command"] = _line(arguments["command"])
        directory = os.path.join(self._directory, pick(arguments, "workdir") or "")
        return RawCall(item["call_id"], tool, arguments, os.path.normpath(directory))

    def _finished(self, raw: RawCall, text: str) -> Iterator[Event]:
        output, preamble, code = _parts(text)
        if raw.tool == "write_stdin" and code is not None:
            started_by = self._running.pop(str(pick(raw.arguments, "session_id")), "")
            raw = self._open_calls.pop(started_by, raw)
        if self.dialect.role(raw.tool) != "shell":
            is_error = bool(code) or text.startswith("apply_patch verification failed")
            answered = replace(raw, result=output, is_error=is_error)
            yield from self.dialect.finished(answered, subagent=self._is_subagent)
        elif code is not None:
            yield from self.dialect.finished(replace(raw, result=output, exit_code=code))
        elif running := _STILL_RUNNING.search(preamble):
            self._open_calls[raw.id], self._running[running[1]] = raw, raw.id


def _parts(text: str) -> tuple[str, str, int | None]:
    """A result's output, preamble and exit code. Early releases wrapped it in JSON."""
    if text.startswith('{"output":') and isinstance(wrapped := arguments_of(text), dict):
        return str(wrapped["output"]), "", pick(wrapped, "metadata.exit_code")
    preamble = found[0] if (found := _PREAMBLE.match(text)) else ""
    code = _EXIT_CODE.search(preamble)
    return text.removeprefix(preamble), preamble, int(code[1]) if code else None


def _line(words: list[str]) -> str:
    """The line that a shell was given, as in `bash -lc LINE`."""
    is_script = len(words) > 2 and words[-2].lower() in ("-c", "-lc", "-command")
    return words[-1] if is_script else shlex.join(words)


def _path(place: str) -> str:
    """It may be a `file:` URL, which has a slash before a drive."""
    url = re.fullmatch(r"file://(?:/(?=[A-Za-z]:))?(.*)", place)
    return os.path.normpath(unquote(url[1])) if url else place
