"""Kimi Code's sessions: for each agent a JSON line for every event, beside one `state.json`."""

from collections.abc import Iterator

from khipu.files import side_files
from khipu.files.lines import Record
from khipu.sessions.dialect import pick
from khipu.sessions.events import Compacted, Event
from khipu.sessions.transcripts.chat import ChatTranscript, from_milliseconds
from khipu.sessions.transcripts.reader import lasting_name, text_of


class KimiTranscript(ChatTranscript):
    def _events(self, record: Record) -> Iterator[Event]:
        kind = record["type"]
        if kind == "metadata" and "protocol_version" in record:
            yield self._started()
            return
        self._require_start()
        if kind == "context.append_loop_event":
            yield from self._of_step(record["event"])
        elif kind == "context.apply_compaction":
            yield Compacted()
        elif kind == "context.append_message" and record["message"]["role"] == "user":
            origin = pick(record, "message.origin.kind")
            if origin == "user" or (self.parent and origin == "system_trigger"):
                yield from self._prompt(text_of(record["message"]["content"]))

    def _stamp(self, record: Record) -> tuple[str, str]:
        name = pick(record, "event.toolCallId") or pick(record, "message.id") or ""
        at = from_milliseconds(record.get("time") or record.get("created_at"))
        return at, lasting_name(at, name, pick(record, "event.part"))

    def _started(self) -> Event:
        agent = self.path.absolute().parent
        folder = agent.parent.parent
        state = side_files.read(folder / "state.json")
        session = state.get("id") or folder.name
        directory = state.get("cwd") or state.get("workDir") or ""  # the latter in earlier releases
        self.title = state.get("title") or ""
        if origin := state.get("forkedFrom"):
            self.origin, self.forked = origin, from_milliseconds(state.get("createdAt"))
        if agent.name == "main":
            return self._start(session, directory)
        return self._start(agent.name, directory, parent=session)

    def _of_step(self, event: Record) -> Iterator[Event]:
        if event["type"] == "content.part":
            yield from self._answer(text_of([event["part"]]))
        elif event["type"] == "tool.call":
            yield self._call(event["toolCallId"], event["name"], event.get("args"))
        elif event["type"] == "tool.result":
            text, is_error = text_of(event["result"]["output"]), pick(event, "result.isError")
            yield from self._result(event["toolCallId"], text, is_error=bool(is_error))
