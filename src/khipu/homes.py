"""Where DSH and the store are. Every hook asks, so this loads nothing that Python has not."""

import os


def dsh_home() -> str:
    return _absolute(os.environ.get("DSH_HOME") or "~/.dsh")


def store(given: "str | os.PathLike[str] | None" = None) -> str:
    return _absolute(given or os.environ.get("KHIPU_HOME") or os.path.join(dsh_home(), "khipu"))


def _absolute(path: "str | os.PathLike[str]") -> str:
    return os.path.abspath(os.path.expanduser(path))
