"""Paths that would tell a team where a person keeps their files."""

import os
import re
from pathlib import Path

_ANY_HOME = r"(?:(?:[A-Za-z]:|/mnt/[a-z]|/[a-z])?[\\/]+Users|/home)[\\/]+[^\s\\/`'\"]*\w"
_PATH_START, _NAME_END = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"


def without_home_paths(text: str, root: Path) -> str:
    """Paths in the checkout start from its top, and those in anyone's home from `~`."""
    home = Path.home()
    if root.is_relative_to(home):
        text = text.replace(f"~/{root.relative_to(home).as_posix()}", root.as_posix())
    for spelling in {str(root), root.as_posix()}:
        top = _PATH_START + re.escape(spelling)
        text = re.sub(rf"{top}[\\/](?=\w|\.\w)", "", text)
        text = re.sub(top + _NAME_END, ".", text)
    homes = "|".join(map(re.escape, {str(home), home.as_posix(), os.path.realpath(home)} - {"/"}))
    return re.sub(rf"{_PATH_START}(?:{homes or _ANY_HOME}|{_ANY_HOME}){_NAME_END}", "~", text)
