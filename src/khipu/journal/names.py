"""What an archive's files are called. Its owner's scripts depend on every one."""

import os
from pathlib import Path

IDENTITY = "身份.md"
OPENING = "开场.md"
DIARY = "日记.md"
STATE = "生长/状态.md"
GROWTH = "生长/生长记录.md"
EVENTS = "记忆/事件流.jsonl"
BACKUPS = "归档-旧版本与记录/写入备份"
DELETED = "归档-旧版本与记录/删除内容"

MARKERS = (IDENTITY, DIARY, STATE)
FILES = (IDENTITY, OPENING, DIARY, STATE, GROWTH, EVENTS)
FOLDERS = ("生长", "记忆", "档案", "文档", "归档-旧版本与记录", "数据集")


def missing_markers(folder: Path) -> list[str]:
    """A folder is an archive when there are none."""
    return [name for name in MARKERS if not os.path.isfile(folder / name)]
