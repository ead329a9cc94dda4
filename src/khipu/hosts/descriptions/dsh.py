"""DeepSeek Harness. Its plugin, and the installer of that, are in `hosts/dsh/`."""

from khipu.hosts.description import Folder, Host, Transcripts
from khipu.sessions.dialect import Dialect

HOST = Host(
    "dsh",
    "DSH",
    Folder("DSH_HOME", "~/.dsh"),
    Dialect(
        tools={
            "shell": "bash",
            "powershell": "pwsh",
            "file": "write edit str_replace_editor",
            "search": "read read_image grep glob",
            "code": "run_code",
            "web": "web_fetch web_search",
            "question": "ask_user_question",
            "job": "job_output",
            "model": """skill subagent subagent_fork send_message list_agents todo_write job_list
                job_kill exit_plan_mode create_goal get_goal update_goal workflow ralph present
                spawn_teammate wait_agent interrupt_agent team_task_create team_task_get
                team_task_list team_task_update schedule_create schedule_list schedule_update
                session_search session_trace session_event_read session_event_search
                session_event_trace""",
        },
        # A command that fails is no error to this host: only its exit code tells.
        exit_code=("value.exitCode",),
        exit_line=r"\[(?:exit code: |Command finished with exit code )(-?\d{1,10})\]\s*$",
        unfinished=("value.jobId", "value.timedOut", "value.aborted", "value.signal"),
        never_ran=r"^Error: <khipu-memory",
        job_command="value.job.label",
        job_status="value.job.detail",
    ),
    instruction_files=("AGENTS.md", "CLAUDE.md"),
    shell="bash",
    transcripts=Transcripts(
        ("sessions/*/*/session*.jsonl.zstd", "sessions/*/*/session*.jsonl"),
        "khipu.sessions.transcripts.dsh:DshTranscript",
    ),
    shell_marks=("DSH_SHELL",),
)
