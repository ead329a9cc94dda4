"""Arguments that several tools share, in Khipu's spelling and in those of the older plugins."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from khipu.agent.conversation import Conversation
from khipu.agent.tools.definition import REQUIRED, Arguments
from khipu.errors import InvalidInput, NotFound
from khipu.files import layout
from khipu.memory import STATUSES, Memory, split_tags
from khipu.operations import saving
from khipu.operations.drafts import Author
from khipu.operations.scoped_store import ScopedStore
from khipu.search.index import View


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return split_tags(value) if isinstance(value, str) else value


Kind = Annotated[Literal["fact", "sop", "rule"], BeforeValidator(_lower)]
Importance = Annotated[Literal["high", "medium", "low"], BeforeValidator(_lower)]
Scope = Annotated[Literal["project", "global", "branch"], BeforeValidator(_lower)]
Tags = Annotated[list[str], BeforeValidator(_listed)]


class Entry(Arguments):
    namespace: str = ""
    kind: str = ""
    key: str = ""


class InNamespace(Arguments):
    namespace: str | None = None

    def scoped(self, conversation: Conversation) -> ScopedStore:
        return conversation.scoped.in_namespace(self.namespace)


class Browsing(InNamespace):
    all_namespaces: bool = False
    include_archived: bool = False

    def view(self, conversation: Conversation) -> View:
        statuses = ("active", "archived") if self.include_archived else ("active",)
        return (
            View(statuses=statuses)
            if self.all_namespaces
            else self.scoped(conversation).view(*statuses)
        )


class Cited(Arguments):
    """Khipu records the session itself, so of these only the call ids add anything."""

    sourceSession: str | None = None
    sourceSeqs: list[int] | None = None
    evidence_call_ids: list[str] = Field(default_factory=list)
    related: list[str | Entry] | None = None

    def with_ids(self, evidence: str) -> str:
        return " ".join([evidence.strip(), *self.evidence_call_ids]).strip()

    def related_names(self) -> list[str] | None:
        return self.related and [r if isinstance(r, str) else r.key for r in self.related]  # type: ignore[return-value]


class Selection(InNamespace):
    """One memory."""

    name: str | None = Field(None, description="Id or title.", json_schema_extra=REQUIRED)
    id: str | None = None
    topic: str | None = None
    entry: Entry | None = None
    entry_type: str | None = None
    if_revision: str | None = None

    @property
    def key(self) -> str:
        key = self.name or self.id or self.topic or (self.entry and self.entry.key)
        if not key or not key.strip():
            raise InvalidInput("No memory is named. Send `name` with its id or title.")
        return key.strip()

    def scoped(self, conversation: Conversation) -> ScopedStore:
        namespace = self.entry.namespace if self.entry else self.namespace
        return conversation.scoped.in_namespace(namespace)

    def memory(self, conversation: Conversation) -> Memory:
        """Only a whole id or title counts: `build` must never find `build cache`."""
        scoped, key = self.scoped(conversation), self.key
        try:
            found = scoped.find(
                key, prefixes=False, kind=self.entry.kind if self.entry else self.entry_type
            )
        except NotFound:
            found = _by_old_key(scoped, key)
        saving.require_revision(found, self.if_revision)
        return found


def _by_old_key(scoped: ScopedStore, key: str) -> Memory:
    """The layered plugin calls a procedure by the slug of its title, or by its file."""
    wanted = layout.slug(key.removeprefix("sops/").removesuffix(".md"))
    view = scoped.view(*STATUSES)
    for memory in scoped.workspace.searcher.similar(wanted.replace("-", " "), view, 20):
        if memory.kind == "sop" and layout.slug(memory.title) == wanted:
            return memory
    raise NotFound(f"No memory has the id or title {key[:80]!r}. Call memory_search to find it.")


def author(conversation: Conversation) -> Author:
    return Author(is_person=False, happened=conversation.happenings())
