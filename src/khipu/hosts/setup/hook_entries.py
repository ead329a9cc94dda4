"""Khipu's entries among a host's hooks. Everybody else's stay as they are."""

import re
from collections.abc import Mapping
from typing import Any

from khipu.hosts.description import HookFile, Moment
from khipu.hosts.setup.documents import Table

_OURS = re.compile(r"""khipu(?:\.exe)?["']? (?:.* )?hook(?: '?--host'? \w+)?(?:; exit 0)?$""")


def put(values: Table, file: HookFile, events: Mapping[str, Moment], command: Table | None) -> None:
    """`command` has the keys that say what to run. Without it, the entries are taken out."""
    hooks = values.get("hooks", [] if file.layout == "list" else {})
    had_any = bool(hooks)
    for event, moment in events.items():
        entry = {**command, **file.options} if command else None
        if entry and moment == "ended":  # hosts allow this one less time, and warn of more
            del entry["timeout"]
        if file.layout == "list":
            _put_in_list(hooks, event, entry)
        else:
            _put_in_groups(hooks, event, entry, file.matchers.get(event))
    if hooks and "hooks" not in values:
        values["hooks"] = hooks
    elif had_any and not hooks:
        del values["hooks"]


def _is_ours(entry: Table) -> bool:
    return bool(_OURS.search(" ".join([entry.get("command", ""), *entry.get("args", ())])))


def _repoint(found: Table, entry: Table) -> None:
    """What else the person has set there stays."""
    found["command"] = entry["command"]
    if "args" in entry:
        found["args"] = entry["args"]
    else:
        found.pop("args", None)


def _put_in_list(hooks: list[Table], event: str, entry: Table | None) -> None:
    ours = [i for i, found in enumerate(hooks) if found.get("event") == event and _is_ours(found)]
    if entry and ours:
        _repoint(hooks[ours.pop(0)], entry)
    elif entry:
        hooks.append({"event": event, **entry})
    for index in reversed(ours):
        del hooks[index]


def _put_in_groups(hooks: Table, event: str, entry: Table | None, matcher: str | None) -> None:
    groups: list[Any] = hooks.get(event, [])
    ours = [
        (group, found) for group in groups for found in group.get("hooks", []) if _is_ours(found)
    ]
    # One that is limited to Khipu's own tools would see no other call, and is replaced.
    if entry and ours and ours[0][0].get("matcher") != "mcp__khipu__.*":
        _repoint(ours.pop(0)[1], entry)
    elif entry:
        added = {"matcher": matcher, "hooks": [entry]} if matcher else {"hooks": [entry]}
        hooks[event] = groups = [*groups, added]
    for group, found in ours:
        group["hooks"].remove(found)
        if not group["hooks"]:
            groups.remove(group)
    if ours and not groups:
        del hooks[event]
