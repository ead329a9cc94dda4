"""A request to write, who makes it, and what came of it."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace

from khipu import memory as model
from khipu import secrets, triggers
from khipu.errors import InvalidInput, Refused
from khipu.files import team_folder
from khipu.frozen import frozen
from khipu.memory import Memory
from khipu.operations import expiry, permissions
from khipu.operations.permissions import Action, Grant, Role
from khipu.operations.workspace import Workspace
from khipu.reasons import Cause, Reason
from khipu.secrets import repeats
from khipu.sessions.session import Session


@frozen
class Author:
    """Whoever asks for an operation. `permissions.TABLE` says what they may do."""

    role: Role
    #: What the host saw in a model's session; None where no host is observing.
    happened: Session | None = None

    @property
    def is_person(self) -> bool:
        return self.role is Role.PERSON

    def may(self, workspace: Workspace, action: Action, memory: Memory | None = None) -> bool:
        if self.role is Role.SUBAGENT and not workspace.settings.subagent_writes:
            return False
        grant = permissions.grant(self.role, action, memory)
        if grant is Grant.ASKED and memory and self.happened:
            return permissions.was_asked(workspace, action, memory, self.happened)
        return grant is Grant.YES

    def require(self, workspace: Workspace, action: Action, memory: Memory | None = None) -> None:
        if self.may(workspace, action, memory):
            return
        if self.role is Role.SUBAGENT and action is Action.WRITE:
            raise Refused("A subagent cannot change memory. Put what you found into your report.")
        if memory and memory.is_teams:
            raise Refused(team_folder.only_by_git(memory))
        named = f" the {memory.kind} {memory.id}" if memory else ""
        if self.happened and permissions.grant(self.role, action, memory) is Grant.ASKED:
            named += " in all projects" if memory and not memory.project else ""
            raise Refused(
                f"Only a person can {action.value}{named}, and they have not asked for that. "
                f'Ask them "Shall I {action.value}{named}?", and send this again after a yes.'
            )
        raise Refused(f"Only a person can {action.value}{named}. Ask them to do it.")

    def must_be_person(self, doing: str) -> None:
        """For what concerns the store as a whole."""
        if permissions.grant(self.role, Action.ADMINISTER) is not Grant.YES:
            raise Refused(f"Only a person can {doing}. Ask them to do it.")


PERSON = Author(Role.PERSON)
AGENT = Author(Role.AGENT)
SUBAGENT = Author(Role.SUBAGENT)
IMPORT = Author(Role.IMPORT)
SYNC = Author(Role.SYNC)


@frozen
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
        # What one part gives away as a secret, another may repeat bare.
        parts = (self.body, self.title, self.evidence)
        told = secrets.values_of("\n.\n".join(p[:100_000] for p in parts if isinstance(p, str)))

        def masked(text: str) -> str:
            found = secrets.kinds_found(text)
            kinds.extend(kind for kind in found if kind not in kinds)
            return repeats.mask(secrets.mask(text) if found else text, told)

        draft = self
        if self.body is not None:
            draft = replace(draft, body=model.checked_body(masked(model.checked_body(self.body))))
        if self.title is not None:
            draft = replace(draft, title=masked(model.checked_title(self.title)) or None)
        draft = replace(draft, kind=self._checked_kind())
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
        return replace(draft, until=self.until and expiry.last_day(self.until)), kinds

    def without_likely_secrets(self) -> "Draft":
        parts = (self.body, self.title, self.evidence)
        body, title, evidence = (part and secrets.hide(part).text for part in parts)
        return replace(self, body=body, title=title, evidence=evidence)

    def _checked_kind(self) -> str | None:
        kind = None if self.kind is None else model.choice("The kind", self.kind, model.KINDS)
        if self.hold and kind not in (None, "rule"):
            raise InvalidInput(
                f"Only a rule can hold a call, and this is a {kind}. "
                "Leave out the kind, or the hold."
            )
        return "rule" if self.hold else kind


@frozen
class Saved:
    memory: Memory
    #: `created`, `updated`, `unchanged` or `pending`.
    action: str
    #: What else the writer should know.
    remarks: list[Reason] = field(default_factory=list)
    #: Why it is less than was asked for: a candidate, only claimed, or no rule.
    shortfalls: list[Reason] = field(default_factory=list)

    @property
    def masked(self) -> bool:
        return any(remark.cause is Cause.MASKED for remark in self.remarks)

    @property
    def notes(self) -> list[str]:
        """All of it in English, a sentence each."""
        notes = [remark.sentence for remark in self.remarks]
        if not self.shortfalls:
            return notes
        outcome = "It is only claimed" if self.memory.trust == "claimed" else "It is no rule"
        outcome = "Not active" if self.action == "pending" else outcome
        return [f"{outcome}: {'; '.join(map(str, self.shortfalls))}.", *notes]
