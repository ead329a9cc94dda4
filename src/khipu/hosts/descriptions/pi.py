"""pi. Its extension, `setup/shims/pi.js`, sends these events and registers the MCP server."""

from khipu.hosts.description import SKILL, Fields, Folder, Hooks, Host, Transcripts, shim
from khipu.sessions.dialect import Dialect

_HOME = Folder("PI_CODING_AGENT_DIR", "~/.pi/agent")

HOST = Host(
    "pi",
    "pi",
    _HOME,
    Dialect(
        tools={
            "shell": "bash",
            "powershell": "powershell",
            "file": "write edit",
            "search": "read grep find ls",
            "code": "codemode",
            "model": "subagent tool_search",
        },
        reports_failures=True,
        preamble=r"\A\(no output\)\Z",
        trailer=r"(?:\n\n)?Command exited with code (?P<code>-?\d{1,10})\Z",
        cut_short=r"Command (?:aborted|timed out after [\d.]+ seconds)\Z",
        never_ran=r"^(?:Tool execution was blocked|Operation aborted|Validation failed for tool)",
        notices=r"(?P<task><skill name=)",
    ),
    Hooks(
        {
            "session_start": "started",
            "input": "prompted",
            "tool_call": "requested",
            "tool_result": "finished",
            "agent_settled": "turn ended",
            "session_compact": "compacted",
            "session_tree": "compacted",
            "session_shutdown": "ended",
        },
        Fields(typed="typed", failed="is_error", error="tool_response"),
        context={"context": "$text"},
        refusal={"refusal": "$text"},
        unheard=("started", "compacted"),
        shows_policy=False,
    ),
    (*shim("extensions", "pi"), SKILL),
    transcripts=Transcripts(
        ("sessions/*/*.jsonl", "*Z_*.jsonl"),  # a folder that the variable names is flat
        "khipu.sessions.transcripts.pi:PiTranscript",
        Folder("PI_CODING_AGENT_SESSION_DIR", _HOME),
    ),
    instruction_files=("AGENTS.override.md|AGENTS.md|CLAUDE.md",),
    shell="bash",
    shell_marks=("PI_SESSION_ID",),
    shared_marks=("PI_CODING_AGENT",),
)
