"""The arguments that the replaced plugins gave to tools which Khipu has too.

None has a description, so none is in a schema: they work, and cost a model nothing.
"""

import copy
from dataclasses import replace
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from khipu.agent.conversation import Conversation
from khipu.agent.tools import arguments
from khipu.agent.tools.definition import Arguments
from khipu.errors import NotFound
from khipu.files import layout
from khipu.memory import STATUSES, Memory
from khipu.operations import revisions
from khipu.operations.drafts import Draft
from khipu.operations.scoped_store import ScopedStore
from khipu.search.index import View

_Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
_Numbers = Annotated[list[int], BeforeValidator(arguments.split_at_commas)]


def uses_old_spelling(given: Arguments) -> bool:
    fields = type(given).model_fields
    return any(fields[name].description is None for name in given.model_fields_set)


def in_namespace(conversation: Conversation, namespace: str | None) -> Conversation:
    """The same conversation, looking at the store from that namespace."""
    if not namespace:
        return conversation
    moved = copy.copy(conversation)
    moved.scoped = conversation.scoped.in_namespace(namespace)
    return moved


class Entry(Arguments):
    namespace: str = ""
    kind: _Word = ""
    key: str = ""


_Names = Annotated[list[str | Entry], BeforeValidator(arguments.split_at_commas)]


class InNamespace(Arguments):
    namespace: str | None = None

    def seen_from(self, conversation: Conversation) -> Conversation:
        return in_namespace(conversation, self.namespace)


class Browsing(InNamespace):
    all_namespaces: bool = False
    include_archived: bool = False

    def view(self, scoped: ScopedStore) -> View:
        statuses = ("active", "archived") if self.include_archived else ("active",)
        return View(statuses=statuses) if self.all_namespaces else scoped.view(*statuses)


class Cited(Arguments):
    """Khipu records the session itself, so of these only the call ids add anything."""

    sourceSession: str | None = None
    sourceSeqs: _Numbers | None = None
    evidence_call_ids: arguments.Tags = Field(default_factory=list)
    related: _Names | None = None

    def cited_in(self, draft: Draft) -> Draft:
        evidence = " ".join([(draft.evidence or "").strip(), *self.evidence_call_ids]).strip()
        if self.related is not None:
            names = [item if isinstance(item, str) else item.key for item in self.related]
            draft = replace(draft, related=names)
        return replace(draft, evidence=evidence)


class Selection(InNamespace, arguments.Selection):
    id: str | None = None
    topic: str | None = None
    entry: Entry | None = None
    entry_type: _Word | None = None
    if_revision: str | None = None

    @model_validator(mode="after")
    def _named(self) -> Self:
        self.name = self.name or self.id or self.topic or (self.entry.key if self.entry else "")
        return self

    @property
    def named_kind(self) -> str | None:
        return (self.entry.kind if self.entry else self.entry_type) or None

    def seen_from(self, conversation: Conversation) -> Conversation:
        return in_namespace(conversation, self.entry.namespace if self.entry else self.namespace)

    def memory(self, conversation: Conversation, kind: str | None = None) -> Memory:
        try:
            found = super().memory(conversation, kind or self.named_kind)
        except NotFound:
            if not (procedure := _procedure(conversation.scoped, self.key)):
                raise
            found = procedure
        revisions.require(found, self.if_revision)
        return found


def _procedure(scoped: ScopedStore, key: str) -> Memory | None:
    """The layered plugin calls a procedure by the slug of its title, or by its file."""
    wanted = layout.slug(key.removeprefix("sops/").removesuffix(".md"))
    view = scoped.view(*STATUSES)
    for memory in scoped.workspace.searcher.similar(wanted.replace("-", " "), view, 20):
        if memory.kind == "sop" and layout.slug(memory.title) == wanted:
            return memory
    return None
