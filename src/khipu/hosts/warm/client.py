"""The hook's side: find a server of this very Khipu and store, and hand it the event."""

import _socket
import os

from khipu.hosts.warm import channel

#: A larger event would leave its mark on the server's memory.
MAX_EVENT_BYTES = 1024 * 1024
GREETING_SECONDS = 0.25
REPLY_SECONDS = 1.5


class Unanswered(Exception):
    """No server has dealt with the event."""

    def __init__(self, attempt: str = "") -> None:
        #: Set if one had it, and so may have logged a part of it, or may yet.
        self.attempt = attempt


def ask(root: str, host: str | None, event: bytes) -> str:
    """What the hook is to print."""
    if not channel.IS_AVAILABLE or len(event) > MAX_EVENT_BYTES:
        raise Unanswered
    identity = channel.identity(root)
    for path in _sockets(identity):
        connection = channel.new_socket(GREETING_SECONDS)
        try:
            connection.connect(path)
            if _greeting(connection) == identity:
                return _exchange(connection, path, host, event)
        except OSError as error:
            channel.withdraw(path)  # so that a dead or suspended server delays one hook only
            if isinstance(error, TimeoutError):
                break
        finally:
            connection.close()
    raise Unanswered


def _sockets(identity: bytes) -> list[str]:
    """The oldest server first: it is the likeliest to have loaded the model."""
    folder, prefix = channel.folder(), channel.prefix(identity)
    try:
        names = os.listdir(folder) if channel.is_private(folder) else []
    except OSError:
        return []
    return [f"{folder}/{name}" for name in sorted(names) if name.startswith(prefix)]


def _greeting(connection: _socket.socket) -> bytes:
    line = b""
    while not line.endswith(b"\n") and (chunk := connection.recv(4096)):
        line += chunk
    return line


def _exchange(connection: _socket.socket, path: str, host: str | None, event: bytes) -> str:
    attempt = os.urandom(6).hex()
    connection.settimeout(REPLY_SECONDS)
    try:
        channel.send(connection, (attempt, host, event))
        reply = channel.receive(connection)
    except (OSError, EOFError, ValueError):
        channel.withdraw(path)
        raise Unanswered(attempt) from None
    if not isinstance(reply, str):
        raise Unanswered(attempt)
    return reply
