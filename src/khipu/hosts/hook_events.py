"""A hook's JSON as events, read by its host's description."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from khipu.errors import InvalidInput
from khipu.files import lines
from khipu.frozen import frozen
from khipu.hosts.description import Hooks, Host, Moment
from khipu.hosts.descriptions import HOSTS, UNNAMED
from khipu.sessions.calls import excerpt, flatten
from khipu.sessions.dialect import RawCall, pick
from khipu.sessions.events import AgentSaid, Compacted, Event, Started, TurnEnded
from khipu.sessions.speakers import MAX_CHARS

_TRANSCRIPT_TAIL = 2 * 1024 * 1024


@frozen
class HookEvent:
    host: Host
    values: Mapping[str, Any]

    @classmethod
    def received(cls, values: Mapping[str, Any], name: str | None) -> "HookEvent | None":
        """Without a name it is Claude Code's or Codex's. None: it is not for Khipu."""
        if name is None:
            name = next((each for each in UNNAMED if _has_signed(HOSTS[each], values)), "claude")
        host = HOSTS.get(name.lower())
        if not (host and host.hooks):
            raise InvalidInput(f"{name[:40]!r} is no host with hooks. Run `khipu install` again.")
        if any(key in values for key in host.hooks.borrowers):
            return None
        return cls(host, values)

    @property
    def hooks(self) -> Hooks:
        assert self.host.hooks
        return self.host.hooks

    @property
    def name(self) -> str:
        return self._text(self.hooks.fields.event)

    @property
    def moment(self) -> Moment | None:
        moment = self.hooks.events.get(self.name)
        has_failed = moment == "finished" and pick(self.values, self.hooks.fields.failed)
        return "failed" if has_failed else moment

    @property
    def subagent(self) -> str:
        agent = str(pick(self.values, self.hooks.fields.subagent) or "")
        return "" if agent == self.hooks.fields.main_agent else agent

    @property
    def session(self) -> str:
        fields = self.hooks.fields
        own = self._text(fields.parent if pick(self.values, fields.parent) else fields.session)
        return "/".join(filter(None, (own, self.subagent)))

    @property
    def directory(self) -> str:
        return self._text(self.hooks.fields.directory)

    @property
    def resumes(self) -> bool:
        """The model still sees what was said at the session's first start."""
        return self.hooks.keeps_start and pick(self.values, self.hooks.fields.source) == "resume"

    @property
    def call(self) -> RawCall:
        fields = self.hooks.fields
        call_id, arguments = pick(self.values, fields.call_id), pick(self.values, fields.arguments)
        tool = self._text(fields.tool)
        return self.host.dialect.raw(str(call_id or ""), tool, arguments, self.directory)

    def events(
        self, started_in: Callable[[str], str], is_scheduled: Callable[[str], bool]
    ) -> list[Event]:
        """`started_in` gives a call's folder: by its end, the event may name a later one."""
        fields, dialect, subagent = self.hooks.fields, self.host.dialect, bool(self.subagent)
        match self.moment:
            case "started":
                if pick(self.values, fields.source) == "compact":
                    return [Compacted()]
                return [Started(self.directory, self.resumes or self.hooks.opens_with_prompt)]
            case "compacted":
                return [Compacted()]
            case "prompted":
                return self._prompted(is_scheduled)
            case "requested":
                return [dialect.requested(self.call)]
            case "finished" | "failed":
                call = self._finished_call()
                call = replace(call, directory=started_in(call.id) or call.directory)
                return dialect.finished(call, subagent=subagent)
            case "turn ended":
                answer = flatten(pick(self.values, fields.answer))
                return [*([AgentSaid(excerpt(answer, MAX_CHARS))] if answer else []), TurnEnded()]
        return []

    def _prompted(self, is_scheduled: Callable[[str], bool]) -> list[Event]:
        fields = self.hooks.fields
        blocks = pick(self.values, fields.prompt)
        if isinstance(blocks, list):
            prompt = flatten([pick(block, "text") for block in blocks])
        else:
            prompt = self._text(fields.prompt)
        typed = flatten(pick(self.values, fields.typed)) if fields.typed else prompt
        if not (typed or prompt):
            return []
        is_relayed = bool(self.subagent) or not typed or is_scheduled(typed)
        return [self.host.dialect.prompted(typed or prompt, subagent=is_relayed)]

    def _finished_call(self) -> RawCall:
        fields = self.hooks.fields
        if self.moment == "failed":
            result = {"interrupted": self.values.get("is_interrupt")}
            error = flatten(pick(self.values, fields.error))
            return replace(self.call, result=result, text=error, is_error=True)
        if (result := pick(self.values, fields.result)) is None:
            raise InvalidInput(f"an event without `{fields.result}`")
        call = replace(self.call, result=result)
        if self.hooks.logged_exit_code and self.host.dialect.role(call.tool) == "shell":
            return replace(call, exit_code=self._logged_exit_code(call.id))
        return call

    def _logged_exit_code(self, call_id: str) -> int | None:
        """It reaches the transcript shortly after the hook has started."""
        path = pick(self.values, self.hooks.fields.transcript)
        for _ in range(10) if call_id and isinstance(path, str) and os.path.isfile(path) else ():
            with open(path, "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
                about = [line for line in file if call_id.encode() in line]
            for record in lines.decode(b"".join(about)):
                for where in self.hooks.logged_exit_code:
                    if isinstance(code := pick(record, where), int):
                        return code
            time.sleep(0.05)
        return None

    def _text(self, path: str) -> str:
        if not isinstance(value := pick(self.values, path), str):
            raise InvalidInput(f"the event has no text as its `{path}`. Report the host's version.")
        return value


def _has_signed(host: Host, values: Mapping[str, Any]) -> bool:
    """A session's first and last events lack the signature, so the transcript's name tells."""
    if not (host.hooks and host.hooks.signature and host.transcripts):
        return False
    start = host.transcripts.patterns[0].rpartition("/")[2].partition("*")[0]
    transcript = os.path.basename(str(pick(values, host.hooks.fields.transcript)))
    return host.hooks.signature in values or transcript.startswith(start)
