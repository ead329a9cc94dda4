"""Claude Code."""

from khipu.hosts.description import SKILL, Folder, HookFile, Hooks, Host, ServerEntry, Transcripts
from khipu.sessions.dialect import Dialect

#: Else the tools hide behind a search, and the first request may have neither them nor the policy.
_SERVER = ServerEntry(".claude.json", "mcpServers", beside_home=True, defaults={"alwaysLoad": True})

HOST = Host(
    "claude",
    "Claude Code",
    Folder("CLAUDE_CONFIG_DIR", "~/.claude"),
    Dialect(
        tools={
            "shell": "Bash",
            "powershell": "PowerShell",
            "file": "Read Write Edit MultiEdit",
            "search": "Grep Glob",
            "web": "WebFetch WebSearch",
            "question": "AskUserQuestion",
            "model": """Agent Task TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop
                BashOutput TodoWrite EnterPlanMode ExitPlanMode SendMessage Skill ToolSearch""",
        },
        output=("stdout", "stderr", "file.content", "content", "filenames", "filePath"),
        output_file="persistedOutputPath",
        exit_code=("exit_code", "exitCode"),
        exit_line=r"^Exit code:? (-?\d{1,10})\b",
        exit_one=("returnCodeInterpretation",),
        exit_zero=("stdout",),
        unfinished=("interrupted", "backgroundTaskId"),
        never_ran=r"^(?:<tool_use_error>)?(?:The user doesn't want|Sibling tool call errored"
        r"|\[Request interrupted|Cancelled|Permission (?:to use|for this)|PreToolUse:)",
        notices=r"This session is being continued|Caveat:|\[Request interrupted|Tool loaded\.$"
        r"|Stop hook feedback|Operation stopped by hook"
        r"|(?P<task>Implement the following plan:|Base directory for this skill)",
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
        tells_before_a_call=True,
        borrowers=("cursor_version",),
    ),
    (HookFile("settings.json"), _SERVER, SKILL),
    instruction_files=("CLAUDE.md",),
    transcripts=Transcripts(
        ("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
        "khipu.sessions.transcripts.claude:ClaudeTranscript",
    ),
)
