"""The resume queue: tasks that one session leaves for the next, handed over once."""

import json
import os
from pathlib import Path

from khipu.config import dsh_home
from khipu.files import guarded
from khipu.journal.roots import read_json

_QUEUE = "boot-tasks.json"


def is_enabled() -> bool:
    return read_json(_folder() / "prefs.json").get("bootTasksEnabled") is not False


def set_enabled(enabled: bool) -> None:
    file = _folder() / "prefs.json"
    preferences = read_json(file) | {"bootTasksEnabled": enabled}
    guarded.write(file, json.dumps(preferences, indent=2).encode(), expected=guarded.read(file))


def take() -> list[str]:
    """Renaming the file claims it, so that of two sessions only one gets the tasks."""
    tasks: list[str] = []
    for file in (dsh_home() / "session-switch" / _QUEUE, _folder() / _QUEUE):
        if file.is_file() and is_enabled() and isinstance(read_json(file).get("tasks"), list):
            claimed = file.with_name(f".{os.urandom(8).hex()}.taken")
            try:
                file.rename(claimed)
            except OSError:
                continue
            tasks += [task for task in read_json(claimed).get("tasks", []) if isinstance(task, str)]
            claimed.unlink()
    return [task for task in tasks if task.strip()]


def _folder() -> Path:
    return Path(os.environ.get("DSH_MEMORY_BOARD_STATE_DIR") or dsh_home() / "memory-board")
