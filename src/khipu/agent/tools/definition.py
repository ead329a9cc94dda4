"""How a tool is defined: one function, whose arguments are a validated model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from khipu.agent.conversation import Conversation
from khipu.agent.tools import leniency
from khipu.errors import InvalidInput
from khipu.operations.workspace import Workspace

Result = dict[str, Any]


class Arguments(BaseModel):
    """A field is in the schema only if it has a description.

    The methods of a tool's arguments say how it reads them, so a subclass can widen the tool.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        return leniency.tidied(given, cls.model_fields)

    @classmethod
    def checked(cls, given: object, taker: str) -> Self:
        try:
            return cls.model_validate({} if given is None else given)
        except ValidationError as error:
            faults = [
                f"{'.'.join(map(str, fault['loc']))[:60] or 'arguments'}: "
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            ]
            takes = ", ".join(cls.shown_names()) or "no arguments"
            raise InvalidInput(f"{'; '.join(faults[:4])}. {taker} takes: {takes}.") from None

    @classmethod
    def shown_names(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.description is not None]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    toolsets: tuple[str, ...]
    arguments: type[Arguments]
    run: Callable[[Conversation, Any], Result]
    writes: bool
    #: It can replace a text or take one out of use, though never for good.
    destructive: bool
    #: Whether this host and these settings can offer it.
    available: Callable[..., bool]
    #: How much longer than other tools it may take, in milliseconds.
    extra_ms: Callable[[Workspace], int]

    def schema(self) -> dict[str, Any]:
        """Only the keywords that every host shows to its model faithfully."""
        whole = self.arguments.model_json_schema()
        shown = {name: _plain(whole["properties"][name]) for name in self.arguments.shown_names()}
        needed = [name for name, field in self.arguments.model_fields.items() if _needed(field)]
        return {"type": "object", "properties": shown} | ({"required": needed} if needed else {})


REQUIRED: Any = {"shown_required": True}


def _needed(field: Any) -> bool:
    """Some that the schema calls required have a default, so that the tool can say more."""
    return bool(field.is_required() or field.json_schema_extra == REQUIRED)


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    first = schema.get("anyOf", [{}])[0] | schema
    kept = {key: first[key] for key in ("type", "enum", "description") if first.get(key)}
    return kept | ({"items": _plain(first["items"])} if "items" in first else {})


def tool(
    *toolsets: str,
    writes: bool = False,
    only_adds: bool = False,
    available: Callable[..., bool] = lambda *_: True,
    extra_ms: Callable[[Workspace], int] = lambda _: 0,
) -> Callable[[Callable[[Conversation, Any], Result]], Tool]:
    """The function's name and docstring are the tool's name and description."""

    def define(run: Callable[[Conversation, Any], Result]) -> Tool:
        description = " ".join((run.__doc__ or "").split())
        arguments = get_type_hints(run)["given"]
        return Tool(
            run.__name__,
            description,
            toolsets,
            arguments,
            run,
            writes,
            writes and not only_adds,
            available,
            extra_ms,
        )

    return define
