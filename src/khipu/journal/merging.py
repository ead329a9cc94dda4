"""The archive's own merge scripts. They are the owner's code, so they run only with consent."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from khipu import clock
from khipu.files import guarded
from khipu.journal import backups, names
from khipu.journal.document import Document
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer

#: The archive's other scripts overwrite or delete, and have no safe dry run.
ALLOWED = ("合并记忆", "合并日记", "合并状态", "回流包")
DRY_RUN_SECONDS, REAL_RUN_SECONDS = 60.0, 180.0

_MAX_OUTPUT_BYTES = 8 * 1024 * 1024
_INBOXES = {"记忆/待合并": "*.jsonl", "记忆/待合并日记": "*.md", "记忆/待合并状态": "*.md"}
_LOGS = ("记忆/同步日志.md", "记忆/合并记录.md")


@dataclass(frozen=True)
class Run:
    which: str
    script: Path
    applied: bool
    exit_code: int
    duration_ms: int
    stdout: str
    stderr: str
    #: Empty when it succeeded.
    error: str


def status(root: Path) -> dict[str, Any]:
    packages = [
        (path, path.stat())
        for pattern in ("*.zip", "*.md")
        for path in sorted((root / "档案").glob(pattern))
    ]
    inboxes = {
        folder: sorted(
            (root / folder).glob(f"[!_]{pattern}"), key=lambda path: -path.stat().st_mtime
        )
        for folder, pattern in _INBOXES.items()
    }
    logs = {name: Document(guarded.read(root / name)) for name in _LOGS}
    return {
        "whitelist": list(ALLOWED),
        "present": [which for which in ALLOWED if (root / "生长" / f"{which}.py").is_file()],
        "packages": [
            {"name": p.name, "size": s.st_size, "mtime": clock.stamp(s.st_mtime)}
            for p, s in packages
        ],
        "inboxes": [
            {"label": k.replace("/", "\\"), "count": len(v), "files": [p.name for p in v]}
            for k, v in inboxes.items()
        ],
        "logs": [
            {
                "label": name.replace("/", "\\"),
                "exists": log.data is not None,
                "tail": [line for line in log.lines if line.strip()][-8:],
            }
            for name, log in logs.items()
        ],
    }


def require_allowed(which: str) -> None:
    if which not in ALLOWED:
        raise JournalError(
            "not-allowed", f"{which[:40]!r} is never run. Use one of: {', '.join(ALLOWED)}."
        )


def run(writer: Writer, which: str, typed: str | None = None) -> list[Run]:
    """A dry run; then, if the script's name was `typed` and that went well, the real one.

    Even a dry run is the owner's code, so it needs a `Writer`, and the backup comes before it.
    """
    require_allowed(which)
    script = writer.root / "生长" / f"{which}.py"
    if not script.is_file():
        raise JournalError(
            "script-missing", f"There is no {script}. Put the archive's script there."
        )
    with writer.locked():
        for name in (names.DIARY, names.STATE, names.GROWTH, names.EVENTS):
            data = guarded.read(writer.root / name)
            newest = next((b for b in backups.listed(writer.root) if b.of == name), None)
            if data is not None and not (newest and guarded.read(newest.path) == data):
                backups.keep(writer.root, name, data)
        dry = _execute(which, script, apply=False)
        if typed is None or dry.error:
            return [dry]
        if typed.strip() != which:
            raise JournalError(
                "ack-mismatch",
                f"Only the dry run was made. To confirm, type {which!r}.",
                dryrun=dry,
            )
        return [dry, _execute(which, script, apply=True)]


def _execute(which: str, script: Path, *, apply: bool) -> Run:
    limit, start, error = REAL_RUN_SECONDS if apply else DRY_RUN_SECONDS, time.monotonic(), ""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            [sys.executable, script, *["--apply"] * apply],
            cwd=script.parent,
            env=os.environ
            | {"PYTHONIOENCODING": "utf-8", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            while not error and process.poll() is None:
                time.sleep(0.02)
                if time.monotonic() - start > limit:
                    error = f"It was stopped after {limit:g} s."
                elif (
                    os.fstat(out.fileno()).st_size + os.fstat(err.fileno()).st_size
                    > _MAX_OUTPUT_BYTES
                ):
                    error = "It was stopped after 8 MiB of output."
        finally:
            _stop(process)
        code = process.wait()
        error = error or (f"It ended with exit code {code}." if code else "")
        return Run(
            which,
            script,
            apply,
            code,
            int((time.monotonic() - start) * 1000),
            _text(out),
            _text(err),
            error,
        )


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With whatever it has started."""
    if process.poll() is None:
        with suppress(OSError):
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, 9)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode("utf-8", "replace")
