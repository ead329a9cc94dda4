"""A request to write, who makes it, and what came of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from khipu import clock, secrets, triggers
from khipu import memory as model
from khipu.errors import Refused
from khipu.memory import Memory
from khipu.trust.session_log import Happenings


@dataclass(frozen=True)
class Author:
    is_person: bool
    #: What the host saw in a model's session; None where no host is observing.
    happened: Happenings | None = None

    def must_be_person(self, action: str) -> None:
        if not self.is_person:
            raise Refused(f"Only a person can {action}. Ask them to do it.")


PERSON = Author(is_person=True)
AGENT = Author(is_person=False)


@dataclass(frozen=True)
class Draft:
    """None leaves an attribute as it is, or gives a new memory the default."""

    body: str | None = None
    title: str | None = None
    kind: str | None = None
    tags: str | Iterable[str] | None = None
    importance: str | None = None
    scope: str | None = None
    #: None: the way of writing takes no evidence.
    evidence: str | None = None
    related: Sequence[str] | None = None
    #: The memory that this one makes obsolete.
    supersedes: Memory | None = None
    #: The id for a new memory, where the caller chooses it.
    id: str | None = None
    commands: str | Iterable[str] | None = None
    paths: str | Iterable[str] | None = None
    hold: bool | None = None
    #: A date as typed; empty for none.
    until: str | None = None

    def cleaned(self) -> tuple["Draft", list[str]]:
        """Checked and masked, with the kinds of secret that it held."""
        kinds: list[str] = []

        def masked(text: str) -> str:
            found = secrets.kinds_found(text)
            kinds.extend(kind for kind in found if kind not in kinds)
            return secrets.mask(text) if found else text

        draft = self
        if self.body is not None:
            draft = replace(draft, body=model.checked_body(masked(model.checked_body(self.body))))
        if self.title is not None:
            draft = replace(draft, title=masked(model.checked_title(self.title)) or None)
        if self.kind is not None:
            draft = replace(draft, kind=model.choice("The kind", self.kind, model.KINDS))
        if self.importance is not None:
            importance = model.choice("The importance", self.importance, model.IMPORTANCES)
            draft = replace(draft, importance=importance)
        if self.tags is not None:
            draft = replace(
                draft, tags=model.split_tags(map(masked, model.checked_tags(self.tags)))
            )
        if self.related is not None:
            draft = replace(draft, related=list(map(masked, model.checked_tags(self.related))))
        if self.evidence is not None:
            evidence = masked(model.checked_text("evidence", self.evidence)[:100_000])
            draft = replace(draft, evidence=evidence.strip()[: model.MAX_EVIDENCE_CHARS])
        if self.id is not None:
            draft = replace(draft, id=masked(model.checked_id(self.id)))
        if self.commands is not None:
            patterns = triggers.checked_commands(self.commands)
            draft = replace(draft, commands=list(map(masked, patterns)))
        if self.paths is not None:
            draft = replace(draft, paths=list(map(masked, triggers.checked_paths(self.paths))))
        return replace(draft, until=self.until and clock.parse_day(self.until)), kinds


@dataclass(frozen=True)
class Saved:
    memory: Memory
    #: `created`, `updated`, `unchanged` or `pending`.
    action: str
    #: What the writer should know, a sentence each.
    notes: list[str] = field(default_factory=list)
    #: Whether the text held a secret.
    masked: bool = False
