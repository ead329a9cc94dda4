"""Qwen Code."""

from khipu.hosts.description import (
    ON_WINDOWS,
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

#: Left to itself on Windows, it picks a hook's shell by the terminal that it was started in.
_SHELL = {"shell": "powershell"} if ON_WINDOWS else {}
_HOME = Folder("QWEN_HOME", "~/.qwen")

HOST = Host(
    "qwen",
    "Qwen Code",
    _HOME,
    Dialect(
        tools={
            SYSTEM_SHELL: "run_shell_command",
            "file": "write_file edit notebook_edit",
            "search": "read_file grep_search glob list_directory",
            "web": "web_fetch web_search",
            "model": """agent list_agents send_message task_stop ask_user_question todo_write skill
                tool_search get_goal update_goal enter_plan_mode exit_plan_mode save_memory
                task_create task_update task_list cron_create cron_list loop_wakeup workflow
                create_sub_session report_findings propose_goal structured_output""",
        },
        output=("llmContent",),
        folder_argument="directory",
        background_argument="is_background",
        preamble=r"(?s)\ACommand: .*?\nDirectory: [^\n]*\nOutput: (?:\(empty\)\Z)?",
        trailer=r"\nError: \(none\)\nExit Code: (?P<code>-?\d{1,10})\nSignal: (?:\(none\)|0)"
        r"(?:\nBackground PIDs: .*)?\nProcess Group PGID: .*(?:\n\n[\s\S]*)?\Z",
        cut_short=r"\A(?:Command (?:was |timed out)|Foreground command )|\nExit Code: \(none\)\n",
        never_ran=r"^\[Operation Cancelled\]|permission was declined",
    ),
    Hooks(
        {
            "SessionStart": "started",
            "SubagentStart": "started",
            "UserPromptSubmit": "prompted",
            "PreToolUse": "requested",
            "PostToolUse": "finished",
            "PostToolUseFailure": "failed",
            "Stop": "turn ended",
            "SubagentStop": "turn ended",
            "SessionEnd": "ended",
        },
        Fields(typed="submitted_prompt", call_id="tool_call_id"),
        unheard=("subagent started",),
        keeps_start=False,
    ),
    (
        HookFile(
            "settings.json",
            options={"type": "command", "timeout": 10, **_SHELL},
            windows_shell="powershell",
        ),
        ServerEntry("settings.json", "mcpServers"),
        SKILL,
    ),
    transcripts=Transcripts(
        ("projects/*/chats/**/*.jsonl", "projects/*/subagents/*/agent-*.jsonl"),
        "khipu.sessions.transcripts.qwen:QwenTranscript",
        Folder("QWEN_RUNTIME_DIR", _HOME),
    ),
    json_comments=True,
    instruction_files=("QWEN.md", "AGENTS.md"),
    shell="bash",
    shell_marks=("QWEN_CODE",),
)
