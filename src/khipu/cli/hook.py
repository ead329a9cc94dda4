"""The process of a hook. It always ends soon, with status 0: 2 would block.

It runs at every prompt and call, so until it knows that no server will do the work, it loads
nothing that Python has not.
"""

import _thread
import os
import sys

from khipu import homes
from khipu.hosts.warm import client

_DEADLINE_SECONDS = 4.0
#: The last part of that, in which a late hook has another process take over.
_HANDOVER_SECONDS = 0.4
_MAX_INPUT_BYTES = 64 * 1024 * 1024


def main(store: str | None, host: str | None) -> None:
    running = _thread.allocate_lock()
    with running:
        try:
            _thread.start_new_thread(_end_if_late, (running, store))
            if reply := _reply(store, host, sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)):
                print(reply, flush=True)
        except Exception as error:  # noqa: BLE001 - memory must never break the turn
            from khipu.hosts import hooks

            hooks.report(store, error)


def _reply(store: str | None, host: str | None, event: bytes) -> str:
    if len(event) > _MAX_INPUT_BYTES:
        raise ValueError("its event is over the limit of 64 MiB.")
    abandoned = ""
    if not os.environ.get("KHIPU"):  # it speaks for this process, of which no server knows
        try:
            return client.ask(homes.store(store), host, event)
        except client.Unanswered as unanswered:
            abandoned = unanswered.attempt
    import json

    from khipu.hosts import hooks

    return hooks.handle(store, json.loads(event), host, abandoned)


def _end_if_late(running: _thread.LockType, store: str | None) -> None:
    if not running.acquire(timeout=_DEADLINE_SECONDS - _HANDOVER_SECONDS):
        _thread.start_new_thread(_hand_over, (store,))
        if not running.acquire(timeout=_HANDOVER_SECONDS):
            os._exit(0)


def _hand_over(store: str | None) -> None:
    sys.setswitchinterval(1e-5)  # else each file that the import reads waits for the busy thread
    from khipu.hosts import catching_up

    catching_up.start(store)
