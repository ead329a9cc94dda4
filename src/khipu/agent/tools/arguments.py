"""Arguments that several tools share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from khipu.agent.conversation import Conversation
from khipu.agent.tools.definition import REQUIRED, Arguments
from khipu.errors import InvalidInput, NotFound
from khipu.memory import Memory, split_tags
from khipu.operations.drafts import Author
from khipu.operations.permissions import Role


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return split_tags(value) if isinstance(value, str) else value


Kind = Annotated[Literal["fact", "sop", "rule"], BeforeValidator(_lower)]
Importance = Annotated[Literal["high", "medium", "low"], BeforeValidator(_lower)]
Scope = Annotated[Literal["project", "global", "branch"], BeforeValidator(_lower)]
Tags = Annotated[list[str], BeforeValidator(_listed)]


class Selection(Arguments):
    """One memory."""

    name: str = Field("", description="Id or title.", json_schema_extra=REQUIRED)

    @property
    def key(self) -> str:
        if not self.name.strip():
            raise InvalidInput("No memory is named. Send `name` with its id or title.")
        return self.name.strip()

    def memory(self, conversation: Conversation, kind: str | None = None) -> Memory:
        """Only a whole id or title counts: `build` must never find `build cache`."""
        try:
            return conversation.scoped.find(self.key, prefixes=False, kind=kind)
        except NotFound:
            raise NotFound(
                f"No memory has the id or title {self.key[:80]!r}. Call memory_search to find it."
            ) from None


def author(conversation: Conversation) -> Author:
    role = Role.SUBAGENT if conversation.subagent else Role.AGENT
    return Author(role, conversation.happenings())
