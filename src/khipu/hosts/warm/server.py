"""The server's side: answer hooks for as long as the host keeps this process running."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import cast

from khipu.files import incidents
from khipu.hosts.warm import channel, client
from khipu.sessions import attempts

#: Given a host's name and an event: what the hook is to print, or None to leave the event to it.
Answer = Callable[[str | None, bytes], str | None]

_CHECK_SECONDS = 1.0
_READ_SECONDS = 1.0


@contextmanager
def listening(root: Path, answer: Answer) -> Iterator[None]:
    """Where it cannot listen, hooks simply do their own work."""
    if not channel.IS_AVAILABLE:
        yield
        return
    listener = _Listener(root, answer)
    threading.Thread(target=listener.run, name="khipu-hooks", daemon=True).start()
    try:
        yield
    finally:
        listener.stop()


class _Listener:
    def __init__(self, root: Path, answer: Answer) -> None:
        self._root, self._answer = root, answer
        self._identity = channel.identity(str(root))
        name = f"{channel.prefix(self._identity)}{time.time_ns():016x}-{os.getpid()}"
        self._path = f"{channel.folder()}/{name}"
        self._stopped = threading.Event()
        self._binding = threading.Lock()
        #: None ends the worker.
        self._greeted: SimpleQueue[socket.socket | None] = SimpleQueue()
        self._busy_since: float | None = None

    def run(self) -> None:
        threading.Thread(target=self._work, name="khipu-hook-events", daemon=True).start()
        _withdraw_dead_servers()
        while not self._stopped.is_set():
            # A hook withdraws a server that kept it waiting, and so may a cleaner of `/tmp`.
            if not self._is_stuck():
                with suppress(OSError), socket.socket(socket.AF_UNIX) as listening:
                    if self._bind(listening):
                        self._accept(listening)
                        continue
            self._stopped.wait(_CHECK_SECONDS)
        self._greeted.put(None)

    def stop(self) -> None:
        with self._binding:
            self._stopped.set()
            channel.withdraw(self._path)

    def _is_stuck(self) -> bool:
        since = self._busy_since
        return since is not None and time.monotonic() - since > client.REPLY_SECONDS

    def _bind(self, listening: socket.socket) -> bool:
        folder = channel.folder()
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        if not channel.is_private(folder):
            message = (
                f"{folder} is not a folder of yours alone, so hooks are slower and recall by "
                "words only. Delete it, and restart the host."
            )
            incidents.report(self._root, "warm hooks", message)
            self._stopped.set()
        with self._binding:
            if self._stopped.is_set():
                return False
            channel.withdraw(self._path)
            listening.bind(self._path)
            listening.listen(socket.SOMAXCONN)
            os.chmod(self._path, 0o600)
        return True

    def _accept(self, listening: socket.socket) -> None:
        listening.settimeout(_CHECK_SECONDS)
        while os.path.exists(self._path):
            with suppress(TimeoutError):
                self._greet(listening.accept()[0])

    def _greet(self, connection: socket.socket) -> None:
        try:
            connection.settimeout(_READ_SECONDS)
            connection.sendall(self._identity)
        except OSError:  # the hook has gone, and is doing the work itself
            connection.close()
        else:
            self._greeted.put(connection)

    def _work(self) -> None:
        """One event at a time: more threads would only share the index, and each keep a heap."""
        while connection := self._greeted.get():
            self._busy_since = time.monotonic()
            with connection, suppress(OSError, EOFError, ValueError, TypeError):  # it has gone
                request = cast(tuple[str, str | None, bytes], channel.receive(connection))
                attempt, host, event = request
                with attempts.making(attempt):
                    reply = self._answer(host, event)
                channel.send(connection, reply)
            self._busy_since = None


def _withdraw_dead_servers() -> None:
    """A killed one leaves its socket behind, and no hook may ever look for that name again."""
    folder = channel.folder()
    with suppress(OSError):
        for name in os.listdir(folder) if channel.is_private(folder) else []:
            try:
                os.kill(int(name.rpartition("-")[2]), 0)  # no signal: it asks if the process exists
            except (OSError, ValueError, OverflowError):
                channel.withdraw(f"{folder}/{name}")
