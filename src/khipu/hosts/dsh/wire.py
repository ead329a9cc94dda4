"""JSON lines over a pair of pipes, with requests in both directions."""

import itertools
import json
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from khipu.config import MAX_REQUEST_BYTES
from khipu.errors import KhipuError

Message = dict[str, Any]


class Wire:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()
        self._ids = itertools.count(1)
        self._asked: dict[object, queue.SimpleQueue[Message]] = {}

    def requests(self) -> Iterator[Message]:
        """The peer's requests, until it closes the pipe. A bad line only gets an error."""
        while line := self._incoming.readline(MAX_REQUEST_BYTES + 1):
            if len(line) > MAX_REQUEST_BYTES:
                while line and not line.endswith(b"\n"):
                    line = self._incoming.readline(65536)
                self.send(
                    {"id": None, "error": "The request is over the limit of 8 MiB. Send less."}
                )
            elif line.strip() and (message := self._decode(line)) is not None:
                if "method" in message:
                    yield message
                elif answers := self._asked.get(str(message.get("id"))):
                    answers.put(message)
        for answers in list(self._asked.values()):
            answers.put({"error": "the host has gone"})

    def send(self, message: Message) -> None:
        # ASCII only: some readers split lines at U+2028, and no locale can garble it.
        line = json.dumps(message, ensure_ascii=True).encode() + b"\n"
        with self._sending, suppress(OSError, ValueError):  # the host has gone; so will stdin
            self._outgoing.write(line)
            self._outgoing.flush()

    def ask(self, method: str, params: Message, seconds: float) -> Any:
        name = f"khipu-{next(self._ids)}"
        self._asked[name] = answers = queue.SimpleQueue[Message]()
        try:
            self.send({"id": name, "method": method, "params": params})
            answer = answers.get(timeout=seconds)
        except queue.Empty:
            raise KhipuError(f"the host did not answer within {seconds:g} s.") from None
        finally:
            del self._asked[name]
        if "error" in answer:
            raise KhipuError(f"{str(answer['error'])[:300]}.")
        return answer.get("result")

    def _decode(self, line: bytes) -> Message | None:
        try:
            message = json.loads(line.decode("utf-8-sig"))
            if not isinstance(message, dict) or not isinstance(message.get("id"), int | str):
                raise ValueError("it is not an object with an id")
        except (ValueError, RecursionError) as error:
            self.send(
                {"id": None, "error": f"Bad line ({error}). Send one UTF-8 JSON object a line."}
            )
            return None
        return message
