"""GitHub Copilot CLI. Its hooks call a tool by Claude Code's name, its transcripts by its own."""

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
    "copilot",
    "Copilot CLI",
    Folder("COPILOT_HOME", "~/.copilot"),
    Dialect(
        tools={
            SYSTEM_SHELL: "Bash bash powershell",
            "file": "Write Edit create edit apply_patch",
            "search": "Read view Grep Glob grep glob rg",
            "web": "WebFetch WebSearch web_fetch web_search",
            "model": """Agent task read_agent write_agent list_agents AskUserQuestion ask_user skill
                TodoWrite sql session_store_sql report_intent task_complete exit_plan_mode
                read_bash stop_bash list_bash read_powershell stop_powershell list_powershell""",
        },
        output=("text_result_for_llm",),
        own_prefix="khipu-",
        trailer=r"\n?<(?:shellId: \S+ completed|exited) with exit code (?P<code>-?\d{1,10})>\Z",
        cut_short=r"<command (?:started in|with (?:shellId|id): )",
        never_ran=r"^(?:Denied by|Permission denied and|The user rejected)",
    ),
    Hooks(
        {
            "SessionStart": "started",
            "UserPromptSubmit": "prompted",
            "PreToolUse": "requested",
            "PostToolUse": "finished",
            "PostToolUseFailure": "failed",
            "Stop": "turn ended",
            "PreCompact": "compacted",
            "SessionEnd": "ended",
        },
        Fields(parent="parent_agent_id", result="tool_result"),
        context={"additionalContext": "$text"},
        refusal={"permissionDecision": "deny", "permissionDecisionReason": "$text"},
        unheard=("compacted",),
        shows_policy=False,
        keeps_start=False,
        # It runs the hooks of the start and of the first prompt at once, so both would send it.
        opens_with_prompt=True,
    ),
    (
        HookFile("hooks/khipu.json", windows_shell="powershell", failure_blocks=True),
        ServerEntry("mcp-config.json", "mcpServers"),
        SKILL,
    ),
    transcripts=Transcripts(
        ("session-state/*/events.jsonl", "session-state/*.jsonl"),
        "khipu.sessions.transcripts.copilot:CopilotTranscript",
    ),
    json_comments=True,
    instruction_files=("AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    shell_marks=("COPILOT_AGENT_SESSION_ID",),
    shared_marks=("COPILOT_CLI",),
)
