"""What Khipu knows about a host. `hooks.py` and `setup/installer.py` work from this alone."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Literal

from khipu.frozen import frozen
from khipu.sessions.dialect import Dialect, Role

ON_WINDOWS = sys.platform == "win32"
#: The role of a tool that runs its commands in the system's own shell.
SYSTEM_SHELL: Role = "powershell" if ON_WINDOWS else "shell"

#: `failed` is for a host that reports a failed call under a name of its own.
Moment = Literal[
    "started", "prompted", "requested", "finished", "failed", "turn ended", "compacted", "ended"
]


@frozen
class Folder:
    """What a variable names, else the default; and within that, `inner`."""

    variable: str
    default: "str | Folder"
    inner: str = ""
    #: Where Windows has another default.
    on_windows: "Folder | None" = None

    @property
    def is_moved(self) -> bool:
        return bool(os.environ.get(self.variable))

    @property
    def path(self) -> Path:
        if ON_WINDOWS and self.on_windows and not self.is_moved:
            return self.on_windows.path
        given = os.environ.get(self.variable) or self.default
        if isinstance(given, Folder):
            return given.path
        return Path(os.path.abspath(os.path.expanduser(given)), self.inner)


@frozen
class Fields:
    """Where each part of a hook's event is, as a dotted path."""

    event: str = "hook_event_name"
    session: str = "session_id"
    subagent: str = "agent_id"
    #: What `subagent` holds in the events of the main agent, where those have it too.
    main_agent: str = ""
    #: The person's session, where a subagent's events name another as theirs.
    parent: str = ""
    directory: str = "cwd"
    #: Why a session starts: `resume`, `compact`, or anything else.
    source: str = "source"
    prompt: str = "prompt"
    #: What the person typed, if the host says so. A prompt without it is then not theirs.
    typed: str = ""
    answer: str = "last_assistant_message"
    call_id: str = "tool_use_id"
    tool: str = "tool_name"
    arguments: str = "tool_input"
    result: str = "tool_response"
    error: str = "error"
    #: Where this is set, a call that is reported as finished has failed.
    failed: str = ""
    transcript: str = "transcript_path"


@frozen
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
    #: Where it drops a reply. What Khipu says there waits for the next moment at which it listens.
    unheard: tuple[Moment | Literal["subagent started"], ...] = ()
    #: It shows the model an MCP server's instructions. If not, the policy comes with the opening.
    shows_policy: bool = True
    #: The model of a resumed session still sees the reply to its first start.
    keeps_start: bool = True
    #: The opening is left to the first prompt, where it would do harm at the start.
    opens_with_prompt: bool = False
    #: It may exit without reporting the turn's end, so lessons are drawn after each command.
    may_end_unsaid: bool = False


@frozen
class HookFile:
    """JSON or TOML with a command for each event, under `hooks`."""

    name: str
    #: `groups`: a table of events, each with groups of commands. `list`: each names its event.
    layout: Literal["groups", "list"] = "groups"
    #: What each command is listed with.
    options: Mapping[str, str | int] = field(
        default_factory=lambda: {"type": "command", "timeout": 10}
    )
    #: By event, where only some of its occurrences count.
    matchers: Mapping[str, str] = field(default_factory=dict)
    #: `none`: which shell it has depends on the machine, so it is given a program and `args`.
    windows_shell: Literal["none", "powershell", "cmd"] = "none"
    #: A command that cannot start, as after Python has moved, would block the host's every call.
    failure_blocks: bool = False


@frozen
class ServerEntry:
    """The table of MCP servers in a JSON or TOML file."""

    name: str
    table: str
    #: The file lies beside the home folder, unless a variable has moved that.
    beside_home: bool = False
    #: Further keys of Khipu's entry. What the person has made of them stays.
    defaults: Mapping[str, object] = field(default_factory=dict)


@frozen
class ProviderSetting:
    """A YAML setting that names one provider, which is to be Khipu."""

    name: str
    section: str
    key: str


@frozen
class OwnFile:
    """A file of Khipu's own, from `hosts/setup/`.

    A template gets `$packages` and `$store` as Python text, and `$hook` and `$mcp` as JSON lists.
    """

    name: str
    source: str


File = HookFile | ServerEntry | ProviderSetting | OwnFile
SKILL = OwnFile("skills/khipu/SKILL.md", "khipu/SKILL.md")


def shim(folder: str, host: str) -> tuple[OwnFile, ...]:
    """A JavaScript plugin from `setup/shims/`. It comes last, since it needs the others."""
    return (
        OwnFile(f"{folder}/khipu/commands.json", "shims/khipu/commands.template"),
        OwnFile(f"{folder}/khipu/hook.mjs", "shims/khipu/hook.mjs"),
        OwnFile(f"{folder}/khipu.js", f"shims/{host}.js"),
    )


@frozen
class Transcripts:
    """The sessions that a host keeps on disk, which `khipu learn` reads."""

    #: Globs, from its home. They find its subagents' files too.
    patterns: tuple[str, ...]
    #: A `sessions.transcripts.reader.Transcript`, as `module:Class`.
    reader: str
    #: If the globs start elsewhere.
    folder: Folder | None = None


@frozen
class Host:
    #: Also that of its program.
    name: str
    product: str
    folder: Folder
    dialect: Dialect
    hooks: Hooks | None = None
    #: Relative to its home.
    files: tuple[File, ...] = ()
    #: What the person should know after installing. `$python` is this Python's version.
    advice: str = ""
    transcripts: Transcripts | None = None
    #: Those that it loads from a project's top; of `a|b` the first that exists.
    instruction_files: tuple[str, ...] = ()
    #: The shell that runs its commands on Linux and macOS, where that is not the person's own.
    shell: str = ""
    #: Variables that it sets for the commands of its agent, and that no person's terminal has.
    shell_marks: tuple[str, ...] = ()
    #: Those that a terminal or an editor inside it has too. They count only without a terminal.
    shared_marks: tuple[str, ...] = ()
    #: Its JSON files may have comments.
    json_comments: bool = False
    #: A file in its folder that names the home in use, under `profiles/`.
    profile_file: str = ""

    @property
    def home(self) -> Path:
        folder = self.folder.path
        if self.profile_file and os.path.isfile(file := folder / self.profile_file):
            with suppress(OSError, ValueError), open(file, encoding="utf-8") as chosen:
                name = chosen.read(100).strip()
                if name in os.listdir(folder / "profiles"):
                    return folder / "profiles" / name
        return folder

    @property
    def abilities(self) -> list[str]:
        """What it has of Khipu, in the words of the manual."""
        is_late = self.hooks and "finished" in self.hooks.unheard
        triggers = "triggers (with the next prompt)" if is_late else "triggers"
        live = ["the opening", "recall", "receipts", "lessons", triggers, "holds", "the tools"]
        return [*live, "`khipu learn`"] if self.transcripts else live
