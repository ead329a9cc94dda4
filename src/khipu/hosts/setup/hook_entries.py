"""Khipu's entries among a host's hooks. Everybody else's stay, and so does all that they added."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from khipu.hosts.description import HookFile, Host
from khipu.hosts.descriptions import UNNAMED
from khipu.hosts.setup import commands
from khipu.hosts.setup.commands import Launch, Shell
from khipu.hosts.setup.documents import Table

#: The first release limited one hook to Khipu's own tools, where it would see no other call.
_OLD_MATCHER = "mcp__khipu__.*"
_NOTHING_ON_WINDOWS = ("cmd", "/c", "exit", "0")


def hook_words(launch: Launch, host: Host) -> list[str]:
    return launch.hook("" if host.name in UNNAMED else host.name)


@dataclass
class HookEntries:
    host: Host
    file: HookFile
    #: Without it, the entries are taken out.
    launch: Launch | None
    on_windows: bool
    #: The events at which the person runs Khipu in words of their own.
    by_hand: list[str] = field(default_factory=list)
    #: Those at which something of theirs stays where Khipu's command was.
    emptied: list[str] = field(default_factory=list)

    def put(self, values: Table) -> None:
        assert self.host.hooks
        hooks = values.get("hooks", [] if self.file.layout == "list" else {})
        had_any, served = bool(hooks), set[str]()
        for event, group, entry in list(self._entries(hooks)):
            if not self._edit(event, entry):
                continue
            served.add(event)
            if self.launch and group and group.get("matcher") == _OLD_MATCHER:
                self._remove(hooks, event, group, entry)
                self._add(hooks, event, entry)
            elif not (self.launch or entry["command"]):
                self._remove(hooks, event, group, entry)
        for event, moment in self.host.hooks.events.items() if self.launch else ():
            if event not in {*served, *self.by_hand}:
                entry = {**self._command(), **self.file.options}
                if moment == "ended":  # hosts allow this one less time, and warn of more
                    del entry["timeout"]
                self._add(hooks, event, entry)
        if hooks and "hooks" not in values:
            values["hooks"] = hooks
        elif had_any and not hooks:
            del values["hooks"]

    def _entries(self, hooks: Any) -> Iterator[tuple[str, Table | None, Table]]:
        """Each with its event and its group."""
        if self.file.layout == "list":
            yield from ((entry.get("event"), None, entry) for entry in hooks)
            return
        for event, groups in hooks.items():
            for group in groups if isinstance(groups, list) else ():
                entries = group.get("hooks", []) if isinstance(group, dict) else []
                yield from ((event, group, entry) for entry in entries)

    def _add(self, hooks: Any, event: str, entry: Table) -> None:
        if self.file.layout == "list":
            hooks.append({"event": event, **entry})
            return
        matcher = self.file.matchers.get(event)
        group = {"matcher": matcher, "hooks": [entry]} if matcher else {"hooks": [entry]}
        hooks.setdefault(event, []).append(group)

    def _remove(self, hooks: Any, event: str, group: Table | None, entry: Table) -> None:
        entries = hooks if group is None else group["hooks"]
        del entries[next(at for at, each in enumerate(entries) if each == entry)]
        if group and not entries and group.keys() <= {"hooks", "matcher"}:
            hooks[event].remove(group)
            if not hooks[event] and not self.launch:
                del hooks[event]

    def _edit(self, event: str, entry: Table) -> bool:
        """Say whether it has Khipu's words. An entry that is to go is left without a command."""
        line, arguments = str(entry.get("command", "")), list(map(str, entry.get("args", ())))
        words = [line, *arguments]
        own = commands.among(words, "hook")
        found = [one for one in commands.hooks_in(line) if one["host"] in self._names]
        if not (own or found):
            if not commands.hooks_in(line) and commands.runs_hook(" ".join(words)):
                self.by_hand.append(event)
            return False
        if own:
            is_bare = own == slice(0, len(words))
        else:
            ending = "; exit 0" if self.file.failure_blocks else ""
            is_bare = not arguments and line.removeprefix("& ").removesuffix(ending) == found[0][0]
        has_more = not entry.keys() <= {"event", "command", "args", *self.file.options}
        if is_bare and self.launch:
            entry.update(command := self._command())
            if "args" not in command:
                entry.pop("args", None)
        elif not self.launch and is_bare and not has_more:
            entry["command"] = ""
        elif own:
            nothing = _NOTHING_ON_WINDOWS if self.on_windows else ("true",)
            without = [*words[: own.start], *nothing, *words[own.stop :]]
            entry["command"], *rest = self.launch.repointed(words, own) if self.launch else without
            entry["args"] = rest
        else:
            for one in reversed(found):
                line = line[: one.start()] + self._in_place_of(event, one) + line[one.end() :]
            entry["command"] = line
        if not self.launch and entry["command"]:
            self.emptied.append(event)
        return True

    def _in_place_of(self, event: str, found: re.Match[str]) -> str:
        """What goes round it still needs a command there."""
        if not self.launch:
            return "true" if self._shell == "bash" else " ".join(_NOTHING_ON_WINDOWS)
        line, (start, end) = found.string, found.span()
        python, store = map(self._quoted, (sys.executable, self.launch.store))
        between, after = line[found.end("python") : found.start("store")], found.end("store")
        wanted = python + between + store + line[after:end]
        is_in_quotes = any(line.count(quote, 0, start) % 2 for quote in "'\"")
        if is_in_quotes and wanted != found[0] and re.search("['\"]", python + store):
            self.by_hand.append(event)  # quotes within the person's quotes would end those
            return found[0]
        return wanted

    @property
    def _names(self) -> tuple[str | None, ...]:
        """Two hosts may share one file through a link."""
        return (None, self.host.name) if self.host.name in UNNAMED else (self.host.name,)

    @property
    def _shell(self) -> Shell:
        shell = self.file.windows_shell
        return shell if self.on_windows and shell != "none" else "bash"

    def _quoted(self, word: str) -> str:
        return commands.quoted(word.replace("\\", "/") if self.on_windows else word, self._shell)

    def _command(self) -> Table:
        assert self.launch
        words = hook_words(self.launch, self.host)
        if self.on_windows and self.file.windows_shell == "none":
            return {"command": words[0], "args": words[1:]}
        # Without `&`, PowerShell takes a quoted program for a string and runs nothing.
        line = "& " * (self._shell == "powershell") + " ".join(map(self._quoted, words))
        return {"command": f"{line}; exit 0" if self.file.failure_blocks else line}
