"""Each parser, as a function of bytes that raises only if Khipu has a fault."""

import io
import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from khipu import KhipuError, Store, secrets
from khipu.compat import stores, tools
from khipu.files import note
from khipu.hosts import hooks
from khipu.hosts.dsh.bridge import Bridge
from khipu.hosts.dsh.wire import Wire
from khipu.journal import logs
from khipu.journal.diary import Diary, NewEntry
from khipu.journal.document import Document
from khipu.journal.state import State
from tests.fuzz import documents, language, sessions, shapes
from tests.fuzz.seeds import SAMPLES, files


def _parsed(data):
    return note.parse(data, Path("store"), "global/note.md", 0).memory


class Notes:
    def __init__(self, _):
        folders = SAMPLES / "markdown", SAMPLES.parent / "promises" / "format-1" / "store"
        self.seeds = [path.read_bytes() for store in folders for path in files(store, "*.md")]

    def __call__(self, data):
        try:
            old = _parsed(data)
        except KhipuError:
            return
        assert _parsed(note.render(old)).revision == old.revision
        new = replace(old, title="Fix: #1", tags=["a, b", "no"], status="archived")
        again = _parsed(note.rewrite(data, old, new))
        assert (again.id, again.revision, again.status) == (old.id, new.revision, "archived")


class Journal:
    def __init__(self, _):
        self.seeds = [path.read_bytes() for path in files(SAMPLES / "journal")]

    def __call__(self, data):
        document = Document(data)
        assert document.spliced(0, 0, []).data == data
        for event in logs.events(document):
            event.brief(80)
        diary, state = Diary(document), State(document)
        json.dumps([diary.extent(), state.unfinished, state.diary_count])
        with suppress(KhipuError):
            longer = Diary(diary.with_entry(NewEntry("2031-01-02", "09:00", body="新的一天")))
            assert longer.entries[-1].body == "新的一天"
            assert len(Diary(longer.without(longer.entries[0])).entries) == len(diary.entries)
        for section in state.sections[:1]:
            with suppress(KhipuError):
                edited = state.with_body(section, "new").data
                assert edited.endswith(b"".join(document.raw[section.span.stop :]))


class Importers:
    """The first byte chooses the file of a sample that the rest replaces."""

    def __init__(self, scratch):
        self.files = []
        for name in ("layered", "markdown", "vault"):
            home = Path(shutil.copytree(SAMPLES / name, scratch / name))
            self.files += [(home, path) for path in files(home)]
        products = Path(shutil.copytree(SAMPLES / "products", scratch / "products"))
        self.files += [(path, path) for path in files(products)]
        lines = scratch / "records.jsonl"
        record = {"body": "text", "tags": ["a"], "created": "2 March 2026", "project": {"keys": []}}
        lines.write_text(json.dumps(record | {"receipt": {"a": "b"}, "order": 1}))
        self.files += [(lines, lines)] * 4
        self.seeds = [bytes([at]) + path.read_bytes() for at, (_, path) in enumerate(self.files)]

    def __call__(self, data):
        home, path = self.files[sum(data[:1]) % len(self.files)]
        original = path.read_bytes()
        path.write_bytes(data[1:])
        try:
            with suppress(KhipuError):
                for source in stores.discover(home):
                    for entry in source.entries:
                        stored = _parsed(note.render(entry.memory))
                        assert stored.body == secrets.mask(entry.memory.body)
        finally:
            path.write_bytes(original)


class _WireWithoutServices(Wire):
    def ask(self, *_):
        raise KhipuError("the host has gone.")


class _WithStore:
    def __init__(self, scratch):
        self.root, self.about = scratch / "store", str(scratch)
        self.root.mkdir()
        (self.root / "khipu.toml").write_text("maintainEveryTurns = 0")
        with Store(self.root, scratch) as store:
            store.add("When APP_ENV is not set, run `APP_ENV=test make check`.", "Checks")
        self.seeds = [bytes([at, 0, 0]) + shapes.TEXT.encode() for at in range(len(self.messages))]


class BridgeMessages(_WithStore):
    messages = shapes.bridge_requests([name for name in tools.ALL if name != "memory_summarize"])

    def __init__(self, scratch):
        super().__init__(scratch)
        self.replies = io.BytesIO()
        self.bridge = Bridge(_WireWithoutServices(io.BytesIO(), self.replies), str(self.root))
        self.bridge._answer({"id": 0, "method": "hello"})

    def __call__(self, data):
        list(Wire(io.BytesIO(data), io.BytesIO()).requests())
        request = shapes.varied(self.messages, data)
        request["params"] = {"session": "s", "cwd": self.about} | request["params"]
        self.replies.seek(self.replies.truncate(0))
        self.bridge._answer({"id": 1, **request})
        error = json.loads(self.replies.getvalue()).get("error", "")
        assert "Khipu failed" not in error, (request, error)


class HookEvents(_WithStore):
    messages = shapes.HOOK_EVENTS

    def __call__(self, data):
        event = shapes.varied(self.messages, data)
        event |= {"session_id": "s", "cwd": self.about, **event.pop("params")}
        with suppress(KhipuError):
            reply = json.loads(hooks.handle(str(self.root), event) or "{}")
            assert len(reply.get("hookSpecificOutput", {}).get("additionalContext", "")) <= 10_000


TARGETS = {
    "notes": Notes,
    "journal": Journal,
    "importers": Importers,
    "bridge": BridgeMessages,
    "hooks": HookEvents,
    "commands": language.Commands,
    "speech": language.Speech,
    "values": language.Values,
    "transcripts": sessions.Transcripts,
    "hosts": sessions.HostEvents,
    "state": sessions.OwnFiles,
    "configuration": documents.Configuration,
    "checkout": documents.Checkout,
}
