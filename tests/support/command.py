"""The `khipu` command: in this process for speed, or as a real one."""

import io
import json
import subprocess
import sys
from dataclasses import dataclass

from khipu.cli.app import run

PROGRAM = [sys.executable, "-m", "khipu"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Command:
    def __init__(self, directory, capsys, monkeypatch):
        self.directory, self._capsys, self._monkeypatch = directory, capsys, monkeypatch

    def run(self, *arguments, stdin=b"", at=None):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        self._capsys.readouterr()
        status = run(["-C", str(at or self.directory), *map(str, arguments)])
        return Outcome(status, *self._capsys.readouterr())

    def __call__(self, *arguments, **options):
        """Succeeds, and gives the JSON."""
        outcome = self.run(*arguments, "--json", **options)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    def text(self, *arguments, **options):
        outcome = self.run(*arguments, **options)
        assert outcome.status == 0, outcome.err
        return outcome.out + outcome.err

    def fails(self, *arguments, **options):
        """Fails with one line, and gives it."""
        outcome = self.run(*arguments, **options)
        assert outcome.status != 0, outcome.out
        assert len(outcome.err.splitlines()) == 1, outcome.err
        return outcome.err


def spawn(*arguments, stdin=b"", env=None, prefix=()):
    command = [*map(str, prefix), *PROGRAM, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, env=env, timeout=120, check=False
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
