"""Puts Khipu into a host's files, as its description says, and takes it out again."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from khipu.errors import Refused
from khipu.hosts.changes import Plan, TextFile
from khipu.hosts.description import HookFile, Host, OwnFile, ProviderSetting, ServerEntry
from khipu.hosts.setup import documents
from khipu.hosts.setup.documents import Table

_ON_WINDOWS = sys.platform == "win32"
_OUR_HOOK = re.compile(r"""khipu(?:\.exe)?["']? (?:.* )?hook$""")
_HOOK_SECONDS = 10


@dataclass(frozen=True)
class Launch:
    """How a host starts Khipu. Hosts filter the environment, so the store is always named."""

    store: str

    def arguments(self, command: str) -> list[str]:
        return ["-P", "-m", "khipu", "--store", self.store, command]

    def hook(self, *, in_powershell: bool) -> str:
        words = [sys.executable, *self.arguments("hook")]
        if _ON_WINDOWS:
            words = [word.replace("\\", "/") for word in words]
        if not in_powershell:
            return shlex.join(words)
        # Without `&`, PowerShell takes a quoted program for a string and runs nothing.
        return " ".join(["&", *map(_quoted_for_powershell, words)])


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w:/-]+", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def plan(host: Host, launch: Launch | None) -> Plan:
    """Without a launch, the plan takes Khipu out."""
    planned = Plan()
    for file in host.files:
        match file:
            case HookFile():
                _hook_file(planned, host, file, launch)
            case ServerEntry():
                _server_entry(planned, host, file, launch)
            case ProviderSetting():
                _provider_setting(planned, host, file, launch)
            case OwnFile():
                planned.put(host.home / file.name, _own_file(file, launch) if launch else None)
    if launch and host.advice:
        python = "{}.{}".format(*sys.version_info)
        planned.notes.append(Template(host.advice).substitute(python=python))
    return planned


def _hook_file(planned: Plan, host: Host, file: HookFile, launch: Launch | None) -> None:
    in_powershell = _ON_WINDOWS and file.in_powershell_on_windows
    command = launch.hook(in_powershell=in_powershell) if launch else None
    events = host.hooks.events.items() if host.hooks else ()
    documents.edit_json(
        planned, host.home / file.name, lambda values: _set_hooks(values, events, command)
    )


def _server_entry(planned: Plan, host: Host, file: ServerEntry, launch: Launch | None) -> None:
    beside = file.beside_home and not os.environ.get(host.home_variable)
    path = (host.home.parent if beside else host.home) / file.name
    edit = documents.edit_toml if path.suffix == ".toml" else documents.edit_json
    edit(planned, path, lambda values: _set_server(values, file.table, launch))


def _provider_setting(
    planned: Plan, host: Host, setting: ProviderSetting, launch: Launch | None
) -> None:
    file = TextFile.read(host.home / setting.name)
    provider = documents.yaml_value(file, setting.section, setting.key)
    if launch and provider not in ("", "null", "~", "khipu"):
        raise Refused(
            f"{host.product} takes one memory provider, and {file.path} names {provider}. "
            "Clear it first."
        )
    if (provider == "khipu") != bool(launch):
        wanted = "khipu" if launch else ""
        documents.set_yaml_value(planned, file, setting.section, setting.key, wanted)


def _own_file(file: OwnFile, launch: Launch) -> bytes:
    text = (Path(__file__).parent / file.source).read_text("utf-8")
    if file.source.endswith(".template"):
        packages = sysconfig.get_path("purelib")
        text = Template(text).substitute(packages=repr(packages), store=repr(launch.store))
    return text.encode()


def _set_server(values: Table, key: str, launch: Launch | None) -> None:
    if launch:
        ours = {"command": sys.executable, "args": launch.arguments("mcp")}
        if key not in values:
            values[key] = {"khipu": ours}
        else:
            values[key].setdefault("khipu", ours).update(ours)
    elif values.get(key, {}).pop("khipu", None) is not None and not values[key]:
        del values[key]


def _set_hooks(values: Table, events: Iterable[tuple[str, str]], command: str | None) -> None:
    hooks, had_ours = values.get("hooks", {}), False
    for event, moment in events:
        groups = hooks.get(event, [])
        ours = [
            (group, h)
            for group in groups
            for h in group.get("hooks", [])
            if _OUR_HOOK.search(h.get("command", ""))
        ]
        had_ours |= bool(ours)
        # One that is limited to Khipu's own tools would see no other call, and is replaced.
        if command and ours and ours[0][0].get("matcher") != "mcp__khipu__.*":
            ours.pop(0)[1]["command"] = command
        elif command:
            handler = {"type": "command", "command": command} | (
                {} if moment == "ended" else {"timeout": _HOOK_SECONDS}
            )
            hooks[event] = groups = [*groups, {"hooks": [handler]}]
        for group, handler in ours:
            group["hooks"].remove(handler)
            if not group["hooks"]:
                groups.remove(group)
        if ours and not groups:
            del hooks[event]
    if hooks:
        values["hooks"] = hooks
    elif had_ours:
        del values["hooks"]
