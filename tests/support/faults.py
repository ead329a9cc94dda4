"""Real processes that are killed, refused or out of space in the middle of their work."""

import errno
import io
import multiprocessing
import os
import random
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest

from khipu.cli.app import run
from tests.support.machines import SOAK

#: With `no room`, files really cannot grow past a size, so a write may end halfway.
_FAULTS = ("killed", "ENOSPC", "EACCES", "no room")
_LOADED = """pytest yaml filelock tree_sitter khipu.cli.app khipu.cli.past khipu.cli.writing
    khipu.agent.conversation khipu.hosts.hooks khipu.operations.past.learning khipu.team.sharing
    khipu.operations.past.forgetting khipu.sessions.transcripts.claude khipu.operations.saving"""
_SIZES = (0, 150, 400, 900, 2000, 5000, 30_000, 50_000, 70_000, 90_000, 120_000, 200_000)


def interrupting(monkeypatch, nth, act):
    """Calls `act` in place of the nth file operation. Returns a list of all that were tried."""
    tried = []
    for name in ("open", "fsync", "replace", "mkdir", "chmod", "unlink", "rmdir"):
        original = getattr(os, name)

        def operation(*arguments, real=original, **options):
            tried.append(real)
            if len(tried) - 1 == nth:
                act()
            return real(*arguments, **options)

        monkeypatch.setattr(os, name, operation)
    return tried


def command(*arguments):
    """Its status and what it complained of."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        return run(list(map(str, arguments))), errors.getvalue()


class Process:
    """`work(*arguments)` in a new process. It is forked from one that has Khipu loaded."""

    def __init__(self, work, *arguments, fault=None, at=-1):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_LOADED.split())
        self._results, sending = context.Pipe(duplex=False)
        order = (dict(os.environ), sending, fault, at, work, arguments)
        self._process = context.Process(target=_suffer, args=order)
        self._process.start()
        sending.close()

    def result(self):
        """None if it was killed. Afterwards `operations` says how many it tried on files."""
        try:
            value, self.operations = self._results.recv()
        except EOFError:
            value = None
        self._process.join()
        assert self._process.exitcode in (0, -9), "it has crashed"
        return value


def each_fault(folder, work, *arguments):
    """Puts `folder` back as it is now, and yields the result of `work`: first undisturbed, and then
    with each fault at a seeded step. The soak takes every step."""
    saved = shutil.copytree(folder, folder.with_name(f"{folder.name}-saved"), symlinks=True)

    def attempt(fault=None, at=-1):
        print(f"{fault} at {at}")
        shutil.rmtree(folder)
        shutil.copytree(saved, folder, symlinks=True)
        os.chdir(folder)  # the one that it was in has just been deleted
        return Process(work, *arguments, fault=fault, at=at)

    undisturbed, chance = attempt(), random.Random(1)
    yield undisturbed.result()
    assert undisturbed.operations > 3
    for fault in _FAULTS:
        steps = _SIZES if fault == "no room" else range(undisturbed.operations)
        for at in steps if SOAK else [chance.choice(steps)]:
            yield attempt(fault, at).result()


def _suffer(environment, sending, fault, at, work, arguments):
    def act():
        if fault == "killed":
            os.kill(os.getpid(), 9)
        code = getattr(errno, fault)
        raise OSError(code, os.strerror(code))

    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = True
    if fault == "no room":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (at, at))
    tried = interrupting(pytest.MonkeyPatch(), -1 if fault == "no room" else at, act)
    sending.send((work(*arguments), len(tried)))
