"""pi. Its extension, `setup/shims/pi.js`, sends these events and registers the MCP server."""

from khipu.hosts.description import SKILL, Fields, Folder, Hooks, Host, Transcripts, shim
from khipu.sessions.dialect import Dialect

HOST = Host(
    "pi",
    "pi",
    Folder("PI_CODING_AGENT_DIR", "~/.pi/agent"),
    Dialect(
        tools={
            "shell": "bash",
            "powershell": "powershell",
            "file": "read write edit",
            "search": "grep find ls",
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
    transcripts=Transcripts(("sessions/*/*.jsonl",), "khipu.sessions.transcripts.pi:PiTranscript"),
    instruction_files=("AGENTS.override.md|AGENTS.md|CLAUDE.md",),
    shell="bash",
)
