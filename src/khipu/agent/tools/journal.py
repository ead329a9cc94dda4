"""The tools for a journal archive, offered once one is adopted."""

from typing import Literal

from pydantic import Field

from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools.definition import Arguments, Result, tool
from khipu.files.note import masked
from khipu.journal import logs, names, roots, searching
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.writer import Writer
from khipu.operations.workspace import Workspace

_MAX_CHARS = 8000


def _is_adopted(workspace: Workspace, _: HostServices) -> bool:
    return roots.find(workspace.settings) is not None


def _is_writable(workspace: Workspace, host: HostServices) -> bool:
    return workspace.settings.read_only == "false" and _is_adopted(workspace, host)


class Read(Arguments):
    part: Literal["overview", "diary", "state", "growth", "events"] = Field(
        "overview", description=""
    )
    query: str | None = Field(None, description="Search all parts instead.")
    seq: int | None = Field(None, description="One diary entry, by number.")
    limit: int = Field(5, ge=1, le=50, description="How many of the latest.")


@tool("journal", available=_is_adopted)
def journal_read(conversation: Conversation, given: Read) -> Result:
    """Read or search the journal: its diary, status, growth log and events."""
    archive, limit = Archive(roots.require(conversation.workspace.settings)), given.limit
    result: Result
    if given.query:
        hits = searching.search(archive, given.query, limit)
        result = {"hits": [{"in": h.kind, "ref": h.ref, "text": h.text[:1000]} for h in hits]}
    elif given.seq is not None or given.part == "diary":
        entries = (
            archive.diary.entries[-limit:]
            if given.seq is None
            else [archive.diary.entry(given.seq)]
        )
        result = {"entries": [{"title": e.title, "text": e.body[:_MAX_CHARS]} for e in entries]}
    elif given.part == "state":
        sections = archive.state.sections[:limit]
        result = {"sections": [{"title": s.title, "text": s.body[:_MAX_CHARS]} for s in sections]}
    elif given.part == "growth":
        result = {"records": logs.growth_records(archive.document(names.GROWTH))[-limit:]}
    elif given.part == "events":
        result = {"events": [event.brief(400) for event in archive.events[-limit:]]}
    else:
        result = archive.overview()
    return dict(masked(result))


class Append(Arguments):
    to: Literal["diary", "growth"] = Field("diary", description="")
    text: str = Field("", description="A diary entry in prose, or a line for the growth log.")
    event_description: str = Field("", description="With the next five: an entry in segments.")
    user_mood: str = Field("", description="")
    mood_tags: str = Field("", description="")
    notes: str = Field("", description="")
    lively_details: str = Field("", description="One a line.")
    mood_tail: str = Field("", description="")


@tool("journal", writes=True, only_adds=True, available=_is_writable)
def journal_append(conversation: Conversation, given: Append) -> Result:
    """Add to the journal. The number, date and device are filled in."""
    workspace = conversation.workspace
    writer = Writer(roots.require(workspace.settings), workspace.root, workspace.settings)
    if given.to == "growth":
        return {"changed": writer.append_growth(given.text).changed}
    segments = {name: getattr(given, name) for name in SEGMENTS}
    written = writer.append_entry(NewEntry("", "", body=given.text, segments=segments))
    return {"changed": written.changed, "seq": written.seq}


TOOLS = (journal_read, journal_append)
