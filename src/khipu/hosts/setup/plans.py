"""What each host needs. A plan for `None` in place of a launch takes Khipu out again."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from khipu.errors import Refused
from khipu.hosts.changes import Plan, TextFile
from khipu.hosts.setup import documents
from khipu.hosts.setup.documents import Table

_ON_WINDOWS = sys.platform == "win32"
_SKILL = Path(__file__).with_name("khipu") / "SKILL.md"
_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
_OUR_HOOK = re.compile(r"""khipu(?:\.exe)?["']? (?:.* )?hook$""")
_HERMES_PLUGIN = '''"""Khipu's MemoryProvider. `khipu install hermes` writes this file."""

import importlib.util
import site

if not importlib.util.find_spec("khipu"):
    site.addsitedir({packages!r})


def register(context):
    from khipu.hosts import hermes

    hermes.register(context, {store!r})
'''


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


@dataclass(frozen=True)
class Host:
    variable: str
    default: str
    fill: Callable[[Plan, Path, Launch | None], None]

    @property
    def home(self) -> Path:
        return Path(
            os.path.abspath(os.path.expanduser(os.environ.get(self.variable) or self.default))
        )

    def plan(self, launch: Launch | None) -> Plan:
        plan = Plan()
        self.fill(plan, self.home, launch)
        plan.put(
            self.home / "skills" / "khipu" / "SKILL.md", _SKILL.read_bytes() if launch else None
        )
        return plan


def _claude(plan: Plan, home: Path, launch: Launch | None) -> None:
    events = (*_EVENTS, "PostToolUseFailure")
    command = launch.hook(in_powershell=False) if launch else None  # on Windows it uses Git Bash
    documents.edit_json(
        plan, home / "settings.json", lambda values: _set_hooks(values, events, command)
    )
    servers = (home if os.environ.get("CLAUDE_CONFIG_DIR") else home.parent) / ".claude.json"
    documents.edit_json(plan, servers, lambda values: _set_server(values, "mcpServers", launch))


def _codex(plan: Plan, home: Path, launch: Launch | None) -> None:
    command = launch.hook(in_powershell=_ON_WINDOWS) if launch else None
    documents.edit_json(
        plan, home / "hooks.json", lambda values: _set_hooks(values, _EVENTS, command)
    )
    documents.edit_toml(
        plan, home / "config.toml", lambda values: _set_server(values, "mcp_servers", launch)
    )
    plan.notes += (
        ["Codex runs new hooks only once you have trusted them: open `/hooks`."] if launch else []
    )


def _hermes(plan: Plan, home: Path, launch: Launch | None) -> None:
    file = TextFile.read(home / "config.yaml")
    provider = documents.yaml_value(file, "memory", "provider")
    if launch and provider not in ("", "null", "~", "khipu"):
        raise Refused(
            f"Hermes takes one memory provider, and {file.path} names {provider}. Clear it first."
        )
    if (provider == "khipu") != bool(launch):
        documents.set_yaml_value(plan, file, "memory", "provider", "khipu" if launch else "")
    plugin = _HERMES_PLUGIN.format(
        packages=sysconfig.get_path("purelib"), store=launch and launch.store
    )
    plan.put(home / "plugins" / "khipu" / "__init__.py", plugin.encode() if launch else None)
    version = "{}.{}".format(*sys.version_info)
    plan.notes += (
        [f"Hermes must run on Python {version}, or have Khipu installed beside it."]
        if launch
        else []
    )


def _set_server(values: Table, key: str, launch: Launch | None) -> None:
    if launch:
        ours = {"command": sys.executable, "args": launch.arguments("mcp")}
        if key not in values:
            values[key] = {"khipu": ours}
        else:
            values[key].setdefault("khipu", ours).update(ours)
    elif values.get(key, {}).pop("khipu", None) is not None and not values[key]:
        del values[key]


def _set_hooks(values: Table, events: tuple[str, ...], command: str | None) -> None:
    hooks, had_ours = values.get("hooks", {}), False
    for event in events:
        groups = hooks.get(event, [])
        ours = [
            (group, h)
            for group in groups
            for h in group.get("hooks", [])
            if _OUR_HOOK.search(h.get("command", ""))
        ]
        had_ours |= bool(ours)
        if command and ours:
            ours.pop(0)[1]["command"] = command
        elif command:
            matcher = {"matcher": "mcp__khipu__.*"} if event == "PreToolUse" else {}
            handler = {"type": "command", "command": command} | (
                {} if event == "SessionEnd" else {"timeout": 10}
            )
            hooks[event] = [*groups, matcher | {"hooks": [handler]}]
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


HOSTS = {
    "claude": Host("CLAUDE_CONFIG_DIR", "~/.claude", _claude),
    "codex": Host("CODEX_HOME", "~/.codex", _codex),
    "hermes": Host("HERMES_HOME", "~/.hermes", _hermes),
}
