"""How a tool is defined: one function, whose arguments are a validated model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, model_validator

from khipu.agent.conversation import Conversation

Result = dict[str, Any]


class Arguments(BaseModel):
    """A field is in the schema only if it has a description. The others are older spellings."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models send null for what they mean to leave out."""
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )

    @property
    def uses_old_spelling(self) -> bool:
        fields = type(self).model_fields
        return any(fields[name].description is None for name in self.model_fields_set)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    toolsets: tuple[str, ...]
    arguments: type[Arguments]
    run: Callable[[Conversation, Any], Result]
    writes: bool
    #: It takes something out of use, though never for good.
    removes: bool
    #: Whether this host and these settings can offer it.
    available: Callable[..., bool]

    def schema(self) -> dict[str, Any]:
        """Only the keywords that every host shows to its model faithfully."""
        whole = self.arguments.model_json_schema()
        shown = {
            name: _plain(whole["properties"][name])
            for name, field in self.arguments.model_fields.items()
            if field.description is not None
        }
        needed = [name for name, field in self.arguments.model_fields.items() if _needed(field)]
        return {"type": "object", "properties": shown} | ({"required": needed} if needed else {})


REQUIRED: Any = {"shown_required": True}


def _needed(field: Any) -> bool:
    """An older spelling can stand in for some that the schema calls required."""
    return bool(field.is_required() or field.json_schema_extra == REQUIRED)


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    first = schema.get("anyOf", [{}])[0] | schema
    kept = {key: first[key] for key in ("type", "enum", "description") if first.get(key)}
    return kept | ({"items": _plain(first["items"])} if "items" in first else {})


def tool(
    *toolsets: str,
    writes: bool = False,
    removes: bool = False,
    available: Callable[..., bool] = lambda *_: True,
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
            writes or removes,
            removes,
            available,
        )

    return define
