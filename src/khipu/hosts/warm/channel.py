"""Where a hook and a server meet, and how they talk. Every hook loads it, so it imports little.

The server greets with its identity. The hook sends `(attempt, host, event)` and shuts its side.
The server sends what the hook is to print, or None to leave the event to it, and closes.
"""

import _socket  # `socket` alone would take longer to load than the whole exchange
import marshal
import os
import stat
import sys

from khipu import version

IS_AVAILABLE = sys.platform != "win32"
#: Not in the store, whose path may be too long for a socket or lie on a shared disk. Not in
#: `$TMPDIR`, which a host may pass to its hooks and keep from its servers.
PARENT = "/tmp"
#: The largest that 64 bits hold.
_PRIME = 2**64 - 59


def folder() -> str:
    return f"{PARENT}/khipu-{os.getuid()}"


def is_private(path: str) -> bool:
    """Whether it is a real folder of this user's, which nobody else can enter."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def identity(root: str) -> bytes:
    """Equal for two processes that would do the same with an event. A reinstall changes it."""
    code = os.stat(version.__file__)
    installed = (version.VERSION, version.__file__, code.st_mtime_ns, code.st_ino, sys.version)
    return ascii((installed, root, os.path.expanduser("~"))).encode() + b"\n"


def prefix(identity: bytes) -> str:
    """How the names of its sockets begin. It only narrows the search; the greeting decides."""
    return f"{int.from_bytes(identity) % _PRIME:016x}-"


def new_socket(timeout: float) -> _socket.socket:
    opened = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    opened.settimeout(timeout)
    return opened


def send(connection: _socket.socket, message: tuple[str, str | None, bytes] | str | None) -> None:
    connection.sendall(marshal.dumps(message))
    connection.shutdown(_socket.SHUT_WR)


def receive(connection: _socket.socket) -> object:
    """Raises EOFError if the other side went away before it had sent all."""
    chunks = []
    while chunk := connection.recv(65_536):
        chunks.append(chunk)
    return marshal.loads(b"".join(chunks))


def withdraw(path: str) -> None:
    """Take a socket off the list. That is always safe: a server that is well puts it back."""
    try:  # noqa: SIM105 - `contextlib` is slow to load
        os.unlink(path)
    except OSError:  # another process has
        pass
