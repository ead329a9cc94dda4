"""What Khipu knows about a host. `hooks.py` and `setup/installer.py` work from this alone."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from khipu.sessions.dialect import Dialect

#: `failed` is for a host that reports a failed call under a name of its own.
Moment = Literal["started", "prompted", "requested", "finished", "failed", "turn ended", "ended"]


@dataclass(frozen=True)
class Fields:
    """Where each part of a hook's event is, as a dotted path."""

    event: str = "hook_event_name"
    session: str = "session_id"
    subagent: str = "agent_id"
    directory: str = "cwd"
    #: Why a session starts: `resume`, `compact`, or anything else.
    source: str = "source"
    prompt: str = "prompt"
    answer: str = "last_assistant_message"
    call_id: str = "tool_use_id"
    tool: str = "tool_name"
    arguments: str = "tool_input"
    result: str = "tool_response"
    error: str = "error"
    transcript: str = "transcript_path"


@dataclass(frozen=True)
class Hooks:
    #: By the host's names for them.
    events: Mapping[str, Moment]
    fields: Fields = Fields()
    #: The two replies, by dotted path. `$event` is the event's name, and `$text` what Khipu says.
    context: Mapping[str, str] = field(
        default_factory=lambda: {
            "hookSpecificOutput.hookEventName": "$event",
            "hookSpecificOutput.additionalContext": "$text",
        }
    )
    refusal: Mapping[str, str] = field(
        default_factory=lambda: {
            "hookSpecificOutput.hookEventName": "$event",
            "hookSpecificOutput.permissionDecision": "deny",
            "hookSpecificOutput.permissionDecisionReason": "$text",
        }
    )
    max_reply_chars: int = 10_000
    #: A key that tells its events from those of another host that runs the same command.
    signature: str = ""
    #: It takes context for a call that is only requested, and shows it with the result.
    tells_before_a_call: bool = False
    #: Keys that mark the events of other programs, which run this host's hooks too.
    borrowers: tuple[str, ...] = ()
    #: Where its transcript has a command's exit code, if its hooks get none.
    logged_exit_code: tuple[str, ...] = ()


@dataclass(frozen=True)
class HookFile:
    """JSON that lists a command for each event, in groups under `hooks`."""

    name: str
    in_powershell_on_windows: bool = False


@dataclass(frozen=True)
class ServerEntry:
    """The table of MCP servers in a JSON or TOML file."""

    name: str
    table: str
    #: The file lies beside the home folder, unless a variable has moved that.
    beside_home: bool = False


@dataclass(frozen=True)
class ProviderSetting:
    """A YAML setting that names one provider, which is to be Khipu."""

    name: str
    section: str
    key: str


@dataclass(frozen=True)
class OwnFile:
    """A file of Khipu's own, from `hosts/setup/`. A template gets `$packages` and `$store`."""

    name: str
    source: str


File = HookFile | ServerEntry | ProviderSetting | OwnFile
SKILL = OwnFile("skills/khipu/SKILL.md", "khipu/SKILL.md")


@dataclass(frozen=True)
class Transcripts:
    """The sessions that a host keeps on disk, which `khipu learn` reads."""

    #: Globs, from its home. They find its subagents' files too.
    patterns: tuple[str, ...]
    #: A `sessions.transcripts.reader.Transcript`, as `module:Class`.
    reader: str


@dataclass(frozen=True)
class Host:
    name: str
    product: str
    #: Its home folder: what this variable says, else the default.
    home_variable: str
    default_home: str
    dialect: Dialect
    hooks: Hooks | None = None
    #: Relative to its home.
    files: tuple[File, ...] = ()
    #: What the person should know after installing. `$python` is this Python's version.
    advice: str = ""
    transcripts: Transcripts | None = None

    @property
    def home(self) -> Path:
        given = os.environ.get(self.home_variable) or self.default_home
        return Path(os.path.abspath(os.path.expanduser(given)))
