"""Gemini CLI."""

from khipu.hosts.description import (
    SKILL,
    SYSTEM_SHELL,
    Fields,
    Folder,
    HookFile,
    Hooks,
    Host,
    ServerEntry,
    Transcripts,
)
from khipu.sessions.dialect import Dialect

HOST = Host(
    "gemini",
    "Gemini CLI",
    Folder("GEMINI_CLI_HOME", "~", ".gemini"),
    Dialect(
        tools={
            SYSTEM_SHELL: "run_shell_command",
            "file": "write_file replace",
            "search": "read_file grep_search glob list_directory read_many_files",
            "web": "web_fetch google_web_search",
            "model": """invoke_agent complete_task ask_user write_todos update_topic activate_skill
                enter_plan_mode exit_plan_mode list_background_processes read_background_output
                save_memory tracker_create_task tracker_update_task tracker_get_task
                tracker_list_tasks tracker_visualize""",
        },
        output=("llmContent",),
        own_prefix="mcp_khipu_",
        folder_argument="dir_path",
        background_argument="is_background",
        # Earlier releases began with the command, and wrote every line, if only with `(none)`.
        preamble=r"(?s)\A(?:<untrusted_context>\n|Command: .*?\nDirectory: [^\n]*\n)?"
        r"(?:Output|Stdout): (?:\(empty\)\Z)?",
        trailer=r"(?:\nError: \(none\))?(?:\nExit Code: (?P<code>-?\d{1,10}))?"
        r"(?:\nSignal: (?:\(none\)|0))?(?:\nBackground PIDs: .*)?"
        r"\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\Z",
        cut_short=r"\A(?:<untrusted_context>\n)?Command (?:moved to background|was )"
        r"|\nSignal: (?!0\n)\w+\n(?:Background PIDs|Process Group)|\nExit Code: \(none\)\n",
        never_ran=r"^(?:\[Operation Cancelled\]|Tool execution (?:blocked|denied|for))",
        notices=r"<state_snapshot>|System: |Please continue\.$",
    ),
    Hooks(
        {
            "SessionStart": "started",
            "BeforeAgent": "prompted",
            "BeforeTool": "requested",
            "AfterTool": "finished",
            "AfterAgent": "turn ended",
            "PreCompress": "compacted",
            "SessionEnd": "ended",
        },
        Fields(
            answer="prompt_response",
            failed="tool_response.error",
            error="tool_response.error.message",
        ),
        refusal={"decision": "deny", "reason": "$text"},
        unheard=("failed", "compacted"),
        # It would put the opening before the first prompt, and drop both when the chat is resumed.
        opens_with_prompt=True,
    ),
    (
        HookFile(
            "settings.json",
            options={"type": "command", "timeout": 10_000},
            # The automatic one comes before every request, whether or not anything is compressed.
            matchers={"PreCompress": "manual"},
            windows_shell="powershell",
            failure_blocks=True,
        ),
        ServerEntry("settings.json", "mcpServers"),
        SKILL,
    ),
    "Gemini CLI starts MCP servers only in folders that you trust.",
    Transcripts(
        ("tmp/*/chats/**/*.jsonl", "tmp/*/chats/session-*.json"),
        "khipu.sessions.transcripts.gemini:GeminiTranscript",
    ),
    json_comments=True,
    instruction_files=("GEMINI.md",),
    shell="bash",
    shell_marks=("GEMINI_CLI",),
)
