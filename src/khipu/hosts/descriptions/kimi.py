"""Kimi Code. It takes context only with a prompt, and does not wait for the hook after a call."""

from khipu.hosts.description import (
    SKILL,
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
    "kimi",
    "Kimi Code",
    Folder("KIMI_CODE_HOME", "~/.kimi-code"),
    Dialect(
        tools={
            "shell": "Bash",
            "file": "Write Edit",
            "search": "Read ReadMediaFile Grep Glob",
            "web": "FetchURL WebSearch",
            "model": """Agent AgentSwarm AskUserQuestion Skill TodoList TaskList TaskOutput TaskStop
                WaitFor EnterPlanMode ExitPlanMode CreateGoal GetGoal UpdateGoal SetGoalBudget
                CronCreate CronDelete CronList""",
        },
        reports_failures=True,
        folder_argument="cwd",
        background_argument="run_in_background",
        preamble=r"\AProcess exited with code \d+\Z",
        trailer=r"\n?Command failed with exit code: (?P<code>-?\d{1,10})\.\Z",
        cut_short=r"\Atask_id: |(?:Command killed by timeout \(.*\)|Interrupted by user)\Z",
        never_ran=r'^Tool "\w+" was (?:not run|denied|aborted)',
    ),
    Hooks(
        {
            "SessionStart": "started",
            "UserPromptSubmit": "prompted",
            "PreToolUse": "requested",
            "PostToolUse": "finished",
            "PostToolUseFailure": "failed",
            "Stop": "turn ended",
            "PostCompact": "compacted",
            "SessionEnd": "ended",
        },
        Fields(
            main_agent="main",
            answer="response_text",
            call_id="tool_call_id",
            result="tool_output",
            error="error.message",
        ),
        context={"message": "$text"},
        unheard=("started", "finished", "failed", "compacted"),
        shows_policy=False,
        may_end_unsaid=True,
    ),
    (
        HookFile("config.toml", "list", {"timeout": 10}, windows_shell="cmd"),
        ServerEntry("mcp.json", "mcpServers"),
        SKILL,
    ),
    transcripts=Transcripts(
        ("sessions/*/*/agents/*/wire.jsonl",), "khipu.sessions.transcripts.kimi:KimiTranscript"
    ),
    instruction_files=("AGENTS.md",),
    shell_marks=("KIMI_CODE_SESSION_ID",),
)
