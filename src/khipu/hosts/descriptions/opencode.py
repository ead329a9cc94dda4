"""opencode. Its plugin, `setup/shims/opencode.js`, sends these events and adds the MCP server."""

from khipu.hosts.description import SKILL, Fields, Folder, Hooks, Host, Transcripts, shim
from khipu.sessions.dialect import Dialect

HOST = Host(
    "opencode",
    "opencode",
    Folder("XDG_CONFIG_HOME", "~/.config", "opencode"),
    Dialect(
        tools={
            "shell": "bash",
            "file": "write edit apply_patch",
            "search": "read grep glob list",
            "web": "webfetch websearch codesearch",
            "model": "task question skill todowrite todoread plan_enter plan_exit invalid",
        },
        output=("output", "content"),
        exit_code=("metadata.exit",),
        own_prefix="khipu_",
        folder_argument="workdir",
        preamble=r"\A\(no output\)\Z",
        cut_short=r"</(?:shell|bash)_metadata>\Z",
        never_ran=r"^(?:The user (?:rejected|has specified a rule)|Tool execution aborted)",
    ),
    Hooks(
        {
            "session.created": "started",
            "chat.message": "prompted",
            "tool.execute.before": "requested",
            "tool.execute.after": "finished",
            "tool.error": "failed",
            "session.idle": "turn ended",
            "session.compacted": "compacted",
            "dispose": "ended",
        },
        Fields(typed="typed"),
        context={"context": "$text"},
        refusal={"refusal": "$text"},
        unheard=("started", "failed", "compacted"),
    ),
    (*shim("plugins", "opencode"), SKILL),
    transcripts=Transcripts(
        ("opencode*.db",),
        "khipu.sessions.transcripts.opencode:OpencodeTranscript",
        Folder("XDG_DATA_HOME", "~/.local/share", "opencode"),
    ),
    instruction_files=("AGENTS.md|CLAUDE.md",),
    shared_marks=("OPENCODE",),
)
