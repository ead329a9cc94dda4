"""Writers take turns, and none waits for one that has stopped."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from khipu.errors import StorageError
from khipu.files import locks


@pytest.fixture
def lock(tmp_path):
    return tmp_path / "store.lock"


def test_a_busy_writer_lets_in_whoever_was_waiting(lock, monkeypatch):
    is_waiting, sleep, order = threading.Event(), time.sleep, []
    monkeypatch.setattr(time, "sleep", lambda seconds: (is_waiting.set(), sleep(seconds)))
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 30)

    def write(who):
        with locks.locked(lock):
            order.append(who)

    with ThreadPoolExecutor(1) as other:
        for _ in range(20):
            with locks.locked(lock):
                is_waiting.clear()
                waiter = other.submit(write, "waiter")
                assert is_waiting.wait(30)
            write("busy")
            waiter.result()
    assert order == ["waiter", "busy"] * 20


@pytest.mark.parametrize("timeout", [0, 30])
def test_a_waiter_that_was_suspended_keeps_nobody_out(lock, timeout):
    with (
        FileLock(lock.with_name("store.next.lock")),
        locks.locked(lock, timeout),
        pytest.raises(TimeoutError),
    ):
        FileLock(lock).acquire(timeout=0)


def test_a_waiter_gives_up_on_a_writer_that_never_queued_and_leaves_its_place(lock):
    gives_up = pytest.raises(StorageError, match=r"store\.lock for 0\.3 s")
    with FileLock(lock), gives_up as raised, locks.locked(lock, 0.3):
        pass
    with FileLock(lock.with_name("store.next.lock"), timeout=0):
        assert "Try again" in str(raised.value)
