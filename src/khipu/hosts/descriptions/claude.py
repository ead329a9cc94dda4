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
            "shell": "Bash Monitor",
            "powershell": "PowerShell",
            "file": "Write Edit MultiEdit NotebookEdit",
            "search": "Read Grep Glob",
            "web": "WebFetch WebSearch",
            "question": "AskUserQuestion",
            "schedule": "CronCreate ScheduleWakeup",
            "model": """Agent Task TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop
                BashOutput TodoWrite EnterPlanMode ExitPlanMode SendMessage Skill ToolSearch
                Workflow ReportFindings ListAgents CronList CronDelete PushNotification""",
        },
        output=("stdout", "stderr", "file.content", "content", "filenames", "filePath"),
        output_file="persistedOutputPath",
        exit_code=("exit_code", "exitCode"),
        exit_line=r"^Exit code:? (-?\d{1,10})\b",
        exit_one=("returnCodeInterpretation",),
        exit_zero=("stdout",),
        unfinished=("interrupted", "backgroundTaskId", "taskId"),
        preamble=r"\A\(\w+ completed with no output\)\Z",
        cut_short=r"\AMonitor started ",
        never_ran=r"^(?:<tool_use_error>)?(?:Blocked:|InputValidationError|The user doesn't want"
        r"|Sibling tool call errored|\[Request interrupted|Cancelled|PreToolUse:"
        r"|Permission (?:to use|for this))",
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
    instruction_files=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    transcripts=Transcripts(
        ("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
        "khipu.sessions.transcripts.claude:ClaudeTranscript",
    ),
    shell_marks=("CLAUDE_CODE_CHILD_SESSION",),
    shared_marks=("CLAUDECODE",),
)
