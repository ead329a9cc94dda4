"""The resume queue: tasks that one session leaves for the next, handed over once."""

import os
from pathlib import Path

from khipu.config import dsh_home
from khipu.files import side_files

_QUEUE = "boot-tasks.json"


def is_enabled() -> bool:
    return side_files.read(_folder() / "prefs.json").get("bootTasksEnabled") is not False


def set_enabled(enabled: bool) -> None:
    file = _folder() / "prefs.json"
    side_files.write(file, side_files.read(file) | {"bootTasksEnabled": enabled})


def take() -> list[str]:
    """Renaming the file claims it, so that of two sessions only one gets the tasks."""
    tasks: list[str] = []
    for file in (dsh_home() / "session-switch" / _QUEUE, _folder() / _QUEUE):
        if file.is_file() and is_enabled() and isinstance(side_files.read(file).get("tasks"), list):
            claimed = file.with_name(f".{os.urandom(8).hex()}.taken")
            try:
                file.rename(claimed)
            except OSError:
                continue
            tasks += [
                task for task in side_files.read(claimed).get("tasks", []) if isinstance(task, str)
            ]
            claimed.unlink()
    return [task for task in tasks if task.strip()]


def _folder() -> Path:
    return Path(os.environ.get("DSH_MEMORY_BOARD_STATE_DIR") or dsh_home() / "memory-board")
