"""Puts Khipu into a host's files, as its description says, and takes it out again."""

import json
import os
import shutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template

from khipu.errors import Refused
from khipu.files import side_files
from khipu.hosts.changes import BACKUPS, Plan, TextFile, left_alone, theirs_among
from khipu.hosts.description import (
    ON_WINDOWS,
    SKILL,
    HookFile,
    Host,
    OwnFile,
    ProviderSetting,
    ServerEntry,
)
from khipu.hosts.setup import commands, documents
from khipu.hosts.setup.commands import Launch
from khipu.hosts.setup.documents import Table
from khipu.hosts.setup.hook_entries import HookEntries, hook_words


def is_present(host: Host) -> bool:
    """It has files of its own, or its program is on the `PATH` and has yet to run."""
    names = os.listdir(host.home) if os.path.isdir(host.home) else []
    # The default store lies in DSH's home.
    return bool(set(names) - {BACKUPS, "khipu"} or shutil.which(host.name))


def plan(host: Host, launch: Launch | None) -> Plan:
    """Without a launch, the plan takes Khipu out."""
    planned = Plan()
    edits: dict[Path, list[Callable[[Table], None]]] = defaultdict(list)
    own = _own_files(planned, host, launch)
    for file in host.files if launch else reversed(host.files):
        path = host.home / file.name
        match file:
            case HookFile():
                entries = HookEntries(host, file, launch, ON_WINDOWS)
                edits[path].append(partial(_put_hooks, planned, path, entries))
            case ServerEntry():
                if file.beside_home and not host.folder.is_moved:
                    path = host.home.parent / file.name
                edits[path].append(partial(_put_server, planned, host, file, launch))
            case ProviderSetting() if own.keys() - {SKILL}:  # else it names the person's plugin
                _provider_setting(planned, host, file, launch)
            case OwnFile() if file in own:
                planned.put(path, own[file] if launch else None)
    for path, changes in edits.items():
        text_file = TextFile.read(path)
        text = documents.edited(text_file, changes, json_comments=host.json_comments)
        planned.edit_or_remove(text_file, text, host.home)
    if launch and host.advice:
        python = "{}.{}".format(*sys.version_info)
        planned.notes.append(Template(host.advice).substitute(python=python))
    return planned


def _own_files(planned: Plan, host: Host, launch: Launch | None) -> dict[OwnFile, bytes]:
    """Those that Khipu may write or delete. A plugin's files need each other, so all or none."""
    files = [file for file in host.files if isinstance(file, OwnFile)]
    own = {file: _filled(file, host, launch or Launch("")) for file in files}
    theirs = theirs_among(host.home, {host.home / file.name: data for file, data in own.items()})
    for path in theirs:
        is_skill = path == host.home / SKILL.name
        if launch and not is_skill:
            raise Refused(f"{left_alone(path)} Move it away.")
        planned.leave(left_alone(path))
        own = {file: data for file, data in own.items() if (file == SKILL) != is_skill}
    return own


def _put_hooks(planned: Plan, path: Path, entries: HookEntries, values: Table) -> None:
    entries.put(values)
    if events := ", ".join(dict.fromkeys(entries.by_hand)):
        planned.leave(f"{path} runs Khipu in words of your own, which were left alone: {events}.")
    if events := ", ".join(dict.fromkeys(entries.emptied)):
        planned.notes.append(
            f"What you added to Khipu's hook stays in {path}, round a command that does nothing: "
            f"{events}."
        )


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


def _filled(file: OwnFile, host: Host, launch: Launch) -> bytes:
    text = (Path(__file__).parent / file.source).read_text("utf-8")
    if file.source.endswith(".template"):
        text = Template(text).substitute(
            packages=repr(sysconfig.get_path("purelib")),
            store=repr(launch.store),
            hook=json.dumps(hook_words(launch, host)),
            mcp=json.dumps(launch.server()),
        )
    return text.encode()


def _put_server(
    planned: Plan, host: Host, file: ServerEntry, launch: Launch | None, values: Table
) -> None:
    """No host takes an entry without a command, so what the person added waits for `install`."""
    key, aside = file.table, host.home / BACKUPS / "server.json"
    present = values.get(key, {}).get("khipu")
    entry = side_files.read(aside) if present is None else present
    words = [str(entry.get("command")), *map(str, entry.get("args", ()))]
    own = commands.among(words, "mcp")
    if present is not None and not own:
        planned.leave(f"The server named khipu in {file.name} is your own, and was left alone.")
    elif launch:
        entry["command"], *arguments = launch.repointed(words, own) if own else launch.server()
        if entry.get("args") != arguments:
            entry["args"] = arguments
        for name, value in file.defaults.items():
            entry.setdefault(name, value)
        if present is None:
            planned.put(aside, None)
            values.setdefault(key, {"khipu": entry}).setdefault("khipu", entry)
    elif present is not None:
        added = {name for name in present if present[name] != file.defaults.get(name)}
        if own != slice(0, len(words)) or added - {"command", "args"}:
            planned.put(aside, documents.as_json(present).encode())
            planned.notes.append(
                f"What you added to Khipu's server is kept in {aside}. `install` puts it back."
            )
        del values[key]["khipu"]
        if not values[key]:
            del values[key]
