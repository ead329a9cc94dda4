"""Arguments that several tools share."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from khipu import triggers
from khipu.agent.conversation import Conversation
from khipu.agent.tools.definition import REQUIRED, Arguments
from khipu.errors import InvalidInput, NotFound
from khipu.memory import Memory, split_tags
from khipu.operations.drafts import Author
from khipu.operations.permissions import Role


def split_at_commas(sent: Any) -> Any:
    if not isinstance(sent, str):
        return sent
    return split_tags(sent[1:-1] if re.fullmatch(r"\[[^\[\]]*\]", sent) else sent)


def _globs(sent: Any) -> Any:
    return triggers.split_paths(sent) if isinstance(sent, str) else sent


def _alone(sent: Any) -> Any:
    return [sent] if isinstance(sent, str) else sent


Kind = Literal["fact", "sop", "rule"]
Importance = Literal["high", "medium", "low"]
Scope = Literal["project", "global", "branch"]
#: One text is taken apart at its commas.
Tags = Annotated[list[str], BeforeValidator(split_at_commas)]
Globs = Annotated[list[str], BeforeValidator(_globs)]
#: One text is one item, since a command may hold a comma.
Patterns = Annotated[list[str], BeforeValidator(_alone)]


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
    return Author(role, conversation.observed())
