"""Follows the chain from the host's patch file to a running bridge."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from khipu import config
from khipu.compat import settings as plugin_settings
from khipu.compat import takeover
from khipu.errors import KhipuError
from khipu.files import guarded
from khipu.hosts.dsh import old_plugins
from khipu.hosts.dsh.home import ROW_ID, ROW_ORIGIN, Home, has_row, plugin_files
from khipu.hosts.dsh.patch import Patch, Row, is_literal
from khipu.operations.health import Finding

_REINSTALL = "Run `khipu install`."


def check(home: Home) -> list[Finding]:
    try:
        file = home.patch_file()
        patch = Patch(file.path, file.text)
        if file.data is not None and not patch.entries() and "[" not in file.text:
            return [_error(f"{file.path} holds no list, which stops DSH. {_REINSTALL}")]
        if not has_row(patch) and not home.profiles_with_khipu():
            return [
                Finding("warning", "dsh", f"Khipu is not installed in {home.path}. {_REINSTALL}")
            ]
        row = _effective_row(patch)
        settings = dict(row["config"]) if isinstance(row.get("config"), dict) else {}
        python = settings.pop("python", None) or home.record().python
        store = settings.pop("store", None) or home.record().store
        literal = {key: value for key, value in settings.items() if is_literal(value)}
        ignored = plugin_settings.among(config.Settings().overlaid(literal, ROW_ORIGIN)).ignored
    except KhipuError as error:
        return [_error(str(error))]
    findings = [Finding("warning", "settings", f"{key} is ignored. Remove it.") for key in ignored]
    if str(row.get("disabled")).lower() == "true":
        findings.append(_error(f"The row {ROW_ID} is disabled in {file.path}. Delete `disabled`."))
    for name in home.stray_names(patch):
        findings.append(_error(f"The row {ROW_ID} in {file.path} names {name}. {_REINSTALL}"))
    stale = [n for n, data in plugin_files().items() if guarded.read(home.plugin / n) != data]
    if stale and has_row(patch):
        findings.append(
            _error(f"The plugin's {stale[0]} is missing or from another release. {_REINSTALL}")
        )
    return [*findings, *_old_plugins(home), _handshake(python, store, home.path)]


def _old_plugins(home: Home) -> list[Finding]:
    findings = []
    for plugin in old_plugins.find(home):
        if not plugin.disabled:
            message = f"{plugin.package} is still enabled. `khipu install` takes over from it."
            findings.append(
                Finding(
                    "error" if plugin.package in takeover.CLASHES else "warning", "dsh", message
                )
            )
        elif plugin.row_id in home.record().disabled:
            with suppress(KhipuError):  # a value that has gone wrong since no longer matters
                if ignored := takeover.map_settings(plugin)[1]:
                    findings.append(
                        Finding("ok", "settings", f"Not carried over: {', '.join(ignored)}.")
                    )
    return findings


def _effective_row(patch: Patch) -> Row:
    row: Row = {}
    for layer in (*patch.inserted(), *patch.entries()):
        row |= layer if layer.get("id") == ROW_ID else {}
    return row


def _handshake(python: str, store: str, home: Path) -> Finding:
    """Start the bridge as the plugin does."""
    program = [python, "-P", "-m", "khipu"] if python else ["khipu"]
    hello = json.dumps({"id": 1, "method": "hello", "params": {"home": str(home)}}) + "\n"
    command = [*program, *(["--store", store] if store else []), "dsh-bridge"]
    try:
        done = subprocess.run(
            command, input=hello.encode(), capture_output=True, timeout=60, check=False
        )
        reply = json.loads(done.stdout.split(b"\n")[0]) if done.stdout else {}
    except (OSError, subprocess.TimeoutExpired, ValueError) as error:
        return _error(f"The plugin cannot start {program[0]} ({error}). {_REINSTALL}")
    if "error" in reply:
        return _error(f"The bridge refuses to start: {reply['error']}")
    if "result" not in reply:
        cause = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        return _error(f"{program[0]} does not run Khipu ({cause}). {_REINSTALL}")
    return Finding("ok", "dsh", f"Installed in {home}; the bridge starts and answers.")


def _error(message: str) -> Finding:
    return Finding("error", "dsh", message)
