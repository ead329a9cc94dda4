"""Hermes. Its memory provider is `hosts/hermes.py`."""

from khipu.hosts.description import SKILL, Folder, Host, OwnFile, ProviderSetting, Transcripts
from khipu.sessions.dialect import Dialect

HOST = Host(
    "hermes",
    "Hermes",
    Folder(
        "HERMES_HOME", "~/.hermes", on_windows=Folder("LOCALAPPDATA", "~/AppData/Local", "hermes")
    ),
    Dialect(
        tools={
            "shell": "terminal",
            "file": "write_file patch",
            "search": "read_file search_files",
            "code": "execute_code",
            "web": "web_search web_extract",
            "model": """delegate_task clarify todo memory session_search process cronjob
                skills_list skill_view skill_manage vision_analyze""",
        },
        output=("output", "content", "error", "matches", "files"),
        exit_code=("exit_code",),
        folder_argument="workdir",
        background_argument="background",
        cut_short=r"\[Command (?:interrupted|timed out)[^\n]*\]\s*\Z|\ACommand timed out after",
        never_ran=r"^(?:BLOCKED|Command denied|\[Tool execution (?:cancelled|skipped))",
        notices=r"\[(?:CONTEXT |SYSTEM|System|IMPORTANT: |ASYNC DELEGATION)",
    ),
    files=(
        OwnFile("plugins/khipu/__init__.py", "hermes.template"),
        ProviderSetting("config.yaml", "memory", "provider"),
        SKILL,
    ),
    profile_file="active_profile",
    advice="Hermes must run on Python $python, or have Khipu installed beside it.",
    transcripts=Transcripts(
        ("state.db", "profiles/*/state.db"), "khipu.sessions.transcripts.hermes:HermesTranscript"
    ),
    shell_marks=("HERMES_SESSION_ID",),
)
