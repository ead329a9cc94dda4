"""Codex."""

from khipu.hosts.description import SKILL, Folder, HookFile, Hooks, Host, ServerEntry, Transcripts
from khipu.sessions.dialect import Dialect

#: They may overwrite a memory, so Codex would ask each time. The old text stays in the history.
_APPROVED = {tool: {"approval_mode": "approve"} for tool in ("memory_write", "memory_update")}

HOST = Host(
    "codex",
    "Codex",
    Folder("CODEX_HOME", "~/.codex"),
    Dialect(
        tools={
            "shell": "Bash exec_command shell shell_command",
            "file": "apply_patch",
            "web": "web_search",
            "search": "read_file list_dir grep_files view_image",
            # `exec` runs the model's script. Each call in that is reported by itself.
            "model": """exec wait write_stdin update_plan create_goal get_goal update_goal
                request_user_input request_user_input_async send_message_to_user_async
                spawn_agent send_input send_message followup_task wait_agent resume_agent
                interrupt_agent stop_agent close_agent list_agents""",
        },
        exit_code=("exit_code", "exitCode"),
        exit_line=r"\A(?:(?:Chunk ID|Wall time): .*\n)*"
        r"(?:Process exited with code|Exit code:?) (-?\d{1,10})\b",
        notices=r"# AGENTS\.md instructions|Another language model started to solve",
    ),
    Hooks(
        {
            "SessionStart": "started",
            "SubagentStart": "started",
            "UserPromptSubmit": "prompted",
            "PreToolUse": "requested",
            "PostToolUse": "finished",
            "Stop": "turn ended",
            "SubagentStop": "turn ended",
            "SessionEnd": "ended",
        },
        signature="turn_id",
        tells_before_a_call=True,
        # A model that writes scripts, as its current ones do, sees only their first line.
        shows_policy=False,
        logged_exit_code=("payload.item.exit_code", "payload.exit_code"),
    ),
    (
        HookFile("hooks.json", windows_shell="powershell"),
        ServerEntry("config.toml", "mcp_servers", defaults={"tools": _APPROVED}),
        SKILL,
    ),
    "Codex runs new hooks only once you have trusted them: open `/hooks`. "
    "It saves memories without asking, unless you change `approval_mode` in config.toml.",
    instruction_files=("AGENTS.override.md|AGENTS.md",),
    transcripts=Transcripts(
        ("*sessions/**/rollout-*.jsonl", "*sessions/**/rollout-*.jsonl.zst"),
        "khipu.sessions.transcripts.codex:CodexTranscript",
    ),
    shell_marks=("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
)
