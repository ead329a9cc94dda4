"""Arguments as models really send them. What is not understood is left for validation to name."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from khipu.config import fold_key

_WRAPPERS = ("arguments", "args", "parameters", "input")
_NOTHING = ("", "null", "none", "undefined")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_QUOTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})\s*+,?\s*+)*+\]")


def tidied(given: Any, fields: Mapping[str, FieldInfo]) -> Any:
    """Raises `ValueError`, naming the argument, where two readings are possible."""
    given = _decoded(given)
    if isinstance(given, dict) and len(given) == 1 and next(iter(given)) in _WRAPPERS:
        given = _decoded(next(iter(given.values())))
    if not isinstance(given, dict):
        return given
    names = {fold_key(name): name for name in fields}
    tidy: dict[str, Any] = {}
    for key, sent in given.items():
        name = names.get(fold_key(key).strip(), str(key))
        value = _value(name, sent, fields[name]) if name in fields else sent
        if value is not None and tidy.setdefault(name, value) != value:
            raise ValueError(f"{name} is sent twice, in two spellings. Send it once")
    return tidy


def _value(name: str, sent: Any, field: FieldInfo) -> Any:
    """None for what the model meant to leave out."""
    kind = _kind(field.annotation)
    if kind is list:
        return _listed(name, sent)
    if not isinstance(sent, str):
        return sent
    word = sent.strip().lower()
    if kind is str:
        return None if field.default is None and word == "null" else sent
    if word in _NOTHING:
        return None
    return word if kind in (Literal, int, bool) else _decoded(sent)


def _kind(annotation: Any) -> Any:
    """The type without `| None` and without validators."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType, Annotated):
        return _kind(get_args(annotation)[0])
    return origin or annotation


def _listed(name: str, sent: Any) -> Any:
    """Plain text stays text, since each list has its own separator or none."""
    if isinstance(sent, list) and len(sent) == 1 and _opens_a_list(sent[0]):
        sent = sent[0]
    if isinstance(sent, list):
        return [item for item in sent if item is not None]
    if not isinstance(sent, str):
        return None if sent is None else [sent]
    text = sent.strip()
    if text.lower() in _NOTHING:
        return None if text else []
    decoded = _decoded(text)
    if isinstance(decoded, list | dict):
        return decoded if isinstance(decoded, list) else [decoded]
    if _QUOTED_LIST.fullmatch(text):
        return [double or single for double, single in _QUOTED.findall(text)]
    if _opens_a_list(text):
        raise ValueError(f"{name} starts like a list, but is not one. Send a JSON array")
    return decoded if isinstance(decoded, str) else text


def _opens_a_list(sent: Any) -> bool:
    """A glob may start with a bracket too, but not with a quote after it."""
    return isinstance(sent, str) and bool(re.match(r"""\s*\[\s*["']""", sent))


def _decoded(sent: Any) -> Any:
    """JSON in a string, which may have been encoded twice."""
    for _ in range(2):
        if isinstance(sent, str) and sent.lstrip().startswith(("[", "{", '"')):
            with suppress(ValueError, RecursionError):
                sent = json.loads(sent)
    return sent
