"""No acknowledged write is lost, no file is torn, and a rebuilt index equals the running one."""

import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import time

import pytest

from khipu import KhipuError, Store
from khipu.files import lines
from scripts.surface import CHECKOUT
from tests.support.faults import Process, interrupting
from tests.support.machines import SOAK
from tests.support.soundness import assert_sound

OLD, NEW = "old " * 2000 + "end", "new " * 2000 + "end"
pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks real writers")

STOPPED_AT = """
import os, sys, pytest, khipu
from tests.reliability.test_faults import NEW, interrupting
store = khipu.Store(sys.argv[1], sys.argv[2])
interrupting(pytest.MonkeyPatch(), int(sys.argv[3]), lambda: os.kill(os.getpid(), 9))
store.add(NEW, "T")
"""


def test_a_process_stopped_at_each_step_leaves_the_old_or_the_new_text(root, project):
    outcomes = []
    for step in itertools.count():
        with Store(root, project) as store:
            store.add(OLD, "T")
        status = subprocess.run(
            [sys.executable, "-c", STOPPED_AT, root, project, str(step)], cwd=CHECKOUT, check=False
        ).returncode
        outcomes.append(assert_sound(root, project)["T"])
        if status != -signal.SIGKILL:
            break
    assert (status, outcomes[0], outcomes[-1], set(outcomes)) == (
        0,
        OLD,
        NEW,
        {OLD, NEW},
    ) and step > 5


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
@pytest.mark.parametrize("first_write", [True, False])
def test_the_nth_file_operation_fails(tmp_path, project, monkeypatch, code, first_write):
    def fail():
        raise OSError(code, os.strerror(code))

    for nth in itertools.count():
        with (
            Store(root := tmp_path / f"store{nth}", project) as store,
            monkeypatch.context() as patched,
        ):
            if not first_write:
                store.add(OLD, "T")
            tried = interrupting(patched, nth, fail)
            try:
                allowed = [store.add(NEW, "T").body]
            except KhipuError as error:
                assert os.strerror(code) in str(error)
                allowed = [NEW, None if first_write else OLD]
        with Store(root, project) as store:
            store.add("it works again: end")
        assert assert_sound(root, project).get("T") in allowed
        if len(tried) <= nth:
            break
    assert nth > 5


def append_a_long_line(file):
    try:
        return lines.append(file, [{"text": NEW}])
    except KhipuError as error:
        return str(error)


def test_a_line_that_fits_only_in_part_is_an_error_and_spoils_no_other(tmp_path):
    said = Process(append_a_long_line, file := tmp_path / "log", fault="no room", at=100).result()
    lines.append(file, [{"text": "next"}])
    assert "Cannot write" in str(said) and lines.decode(file.read_bytes()) == [{"text": "next"}]


WRITERS = """
import os, sys, filelock, yaml, khipu.store
for line in sys.stdin:
    if not (child := os.fork()):
        store = khipu.Store(sys.argv[1], sys.argv[2])
        print(os.getpid(), flush=True)
        for number in range(10**6):
            title = f"{line.strip()}-{number // 2}"
            store.add(f"{number} {'new ' * 50}end", title)
            os.write(1, f"{title} {number}\\n".encode())
    os.wait()
    print("dead", flush=True)
"""


def test_writers_killed_at_random_lose_nothing_that_they_acknowledged(root, project):
    chance, acknowledged = random.Random(1), {}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", WRITERS, root, project], **pipes) as parent:
        for attempt in range(1000 if SOAK else 40):
            parent.stdin.write(f"writer{attempt}\n")
            child = int(parent.stdout.readline())
            told = [parent.stdout.readline()]  # from here on it is in the middle of writing
            time.sleep(chance.uniform(0, 0.04))
            os.kill(child, signal.SIGKILL)
            acknowledged |= dict(
                line.split() for line in (*told, *iter(parent.stdout.readline, "dead\n"))
            )
    bodies = assert_sound(root, project)
    assert len(acknowledged) >= 20
    assert all(
        int(bodies[title].split()[0]) >= int(number) for title, number in acknowledged.items()
    )
