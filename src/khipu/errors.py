"""Every failure that Khipu reports. A message is one line: the cause, then the next step."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class KhipuError(Exception):
    """The root of the tree. Each face catches this and shows the message."""


class InvalidInput(KhipuError, ValueError):
    """An argument, setting or file is malformed or past a limit."""


class NotFound(KhipuError, LookupError):
    """No memory, or no version of it, answers to the name."""


class Refused(KhipuError):
    """The request is well formed, but this caller may not make it."""


class EditConflict(KhipuError):
    """A file changed after it was read, so it was left as it is."""


class StorageError(KhipuError):
    """The store cannot be read or written."""


_REMEDIES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EDQUOT: "Free some disk space and try again.",
    errno.EROFS: "Make the disk writable, or choose another folder.",
    errno.ENOENT: "Check the path.",
}


@contextmanager
def disk_errors(action: str, path: Path | str) -> Iterator[None]:
    """Turn an `OSError` into a message that names the action, the file and a remedy."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check the path and its permissions.")
        cause = error.strerror or error
        raise StorageError(f"Cannot {action} {path}: {cause}. {remedy}") from error


def decode(data: bytes, source: Path | str, *, may_hold_nul: bool = False) -> str:
    """The text of a UTF-8 file, without its byte order mark."""
    if not may_hold_nul and re.search(rb"\0[^\0]\0", data):  # UTF-16 can be valid UTF-8 as well
        raise InvalidInput(f"{source} is not UTF-8 text (it looks like UTF-16). Save it as UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        message = f"{source} is not UTF-8 text (byte {error.start}). Save it as UTF-8."
        raise InvalidInput(message) from None
