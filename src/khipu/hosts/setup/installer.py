"""Puts Khipu into a host's files, as its description says, and takes it out again."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

from khipu.errors import Refused
from khipu.hosts.changes import BACKUPS, Plan, TextFile
from khipu.hosts.description import (
    ON_WINDOWS,
    HookFile,
    Host,
    OwnFile,
    ProviderSetting,
    ServerEntry,
)
from khipu.hosts.descriptions import UNNAMED
from khipu.hosts.setup import documents, hook_entries
from khipu.hosts.setup.documents import Table

#: What `-m khipu` does, without the modules that `-m` loads: those are a third of a warm hook.
_QUICK_START = ("-c", "from khipu import __main__")


@dataclass(frozen=True)
class Launch:
    """How a host starts Khipu. Hosts filter the environment, so the store is always named."""

    store: str

    def server(self) -> list[str]:
        return [sys.executable, "-P", "-m", "khipu", "--store", self.store, "mcp"]

    def hook(self, host: Host) -> list[str]:
        named = () if host.name in UNNAMED else ("--host", host.name)
        return [sys.executable, "-P", *_QUICK_START, "--store", self.store, "hook", *named]


def is_present(host: Host) -> bool:
    """It has files of its own, or its program is on the `PATH` and has yet to run."""
    names = os.listdir(host.home) if os.path.isdir(host.home) else []
    # The default store lies in DSH's home.
    return bool(set(names) - {BACKUPS, "khipu"} or shutil.which(host.name))


def plan(host: Host, launch: Launch | None) -> Plan:
    """Without a launch, the plan takes Khipu out."""
    planned = Plan()
    edits: dict[Path, list[Callable[[Table], None]]] = defaultdict(list)
    for file in host.files if launch else reversed(host.files):
        path = host.home / file.name
        match file:
            case HookFile():
                assert host.hooks
                command = _command(launch.hook(host), file) if launch else None
                events = host.hooks.events
                edits[path].append(
                    partial(hook_entries.put, file=file, events=events, command=command)
                )
            case ServerEntry():
                if file.beside_home and not host.folder.is_moved:
                    path = host.home.parent / file.name
                edits[path].append(partial(_put_server, file=file, launch=launch))
            case ProviderSetting():
                _provider_setting(planned, host, file, launch)
            case OwnFile():
                planned.put(path, _own_file(file, host, launch) if launch else None)
    for path, changes in edits.items():
        text_file = TextFile.read(path)
        text = documents.edited(text_file, changes, json_comments=host.json_comments)
        planned.edit_or_remove(text_file, text, host.home)
    if launch and host.advice:
        python = "{}.{}".format(*sys.version_info)
        planned.notes.append(Template(host.advice).substitute(python=python))
    return planned


def _command(words: list[str], file: HookFile) -> Table:
    if ON_WINDOWS and file.windows_shell == "none":
        return {"command": words[0], "args": words[1:]}
    return {"command": _command_line(words, file)}


def _command_line(words: list[str], file: HookFile) -> str:
    shell = file.windows_shell if ON_WINDOWS else "bash"
    if ON_WINDOWS:
        words = [word.replace("\\", "/") for word in words]
    if shell == "cmd":
        return " ".join(word if re.fullmatch(r"[\w-]+", word) else f'"{word}"' for word in words)
    # Without `&`, PowerShell takes a quoted program for a string and runs nothing.
    in_powershell = " ".join(["&", *map(_quoted_for_powershell, words)])
    line = in_powershell if shell == "powershell" else shlex.join(words)
    return f"{line}; exit 0" if file.failure_blocks else line


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w:/-]+", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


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
        text = documents.with_yaml_value(file, setting.section, setting.key, wanted)
        planned.edit_or_remove(file, text, host.home)


def _own_file(file: OwnFile, host: Host, launch: Launch) -> bytes:
    text = (Path(__file__).parent / file.source).read_text("utf-8")
    if file.source.endswith(".template"):
        text = Template(text).substitute(
            packages=repr(sysconfig.get_path("purelib")),
            store=repr(launch.store),
            hook=json.dumps(launch.hook(host)),
            mcp=json.dumps(launch.server()),
        )
    return text.encode()


def _put_server(values: Table, file: ServerEntry, launch: Launch | None) -> None:
    key = file.table
    if launch:
        command, *arguments = launch.server()
        ours = {"command": command, "args": arguments}
        if key not in values:
            values[key] = {"khipu": ours}
        else:
            values[key].setdefault("khipu", ours).update(ours)
        for name, value in file.defaults.items():
            values[key]["khipu"].setdefault(name, value)
    elif values.get(key, {}).pop("khipu", None) is not None and not values[key]:
        del values[key]
