"""An MCP call carries no session. The hook that has just seen the same call can tell it."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from khipu.files import layout, side_files
from khipu.frozen import frozen
from khipu.memory import digest
from khipu.scope.location import locate
from khipu.sessions.calls import flatten

_FOLDER = "mcp-callers"
_VALID_SECONDS = 600


@frozen
class Caller:
    #: Empty where no hook is observing.
    session: str = ""
    directory: str = ""
    subagent: bool = False
    call_id: str = ""
    #: A host may give `KHIPU=off` to its hooks, and keep it from its servers.
    is_off: bool = False


def announce(root: Path, tool: str, arguments: object, caller: Caller) -> None:
    folder = root / layout.LOCAL / _FOLDER
    with suppress(OSError):
        for old in filter(_has_expired, folder.iterdir()):  # the person then refused the call
            old.unlink()
    side_files.write(folder / f"{_key(tool, arguments)}-{digest(caller.session)}", asdict(caller))


def identify(root: Path, tool: str, arguments: object, metadata: object, directory: str) -> Caller:
    """Sessions may send equal calls at once. Then the ids that the client adds to its request
    decide, else the server's project. Where neither does, no session vouches for the call."""
    waiting: dict[Path, Caller] = {}
    with suppress(OSError, TypeError):
        for file in (root / layout.LOCAL / _FOLDER).glob(f"{_key(tool, arguments)}-*"):
            if not _has_expired(file):
                waiting[file] = Caller(**side_files.read(file))
    ids = set(flatten(metadata).split("\n")) - {""}
    tests: tuple[Callable[[Caller], bool], ...] = (
        lambda caller: True,
        lambda caller: caller.call_id in ids,
        lambda caller: caller.session in ids,
        lambda caller: locate(caller.directory).key == locate(directory).key,
    )
    for test in tests:
        if len(found := [file for file, caller in waiting.items() if test(caller)]) == 1:
            with suppress(OSError):
                found[0].unlink()
            return waiting[found[0]]
    return Caller(is_off=any(caller.is_off for caller in waiting.values()))


def _has_expired(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > _VALID_SECONDS


def _key(tool: str, arguments: object) -> str:
    return digest(json.dumps([tool.rpartition("__")[2], arguments or {}], sort_keys=True))
