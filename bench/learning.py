"""`khipu learn` on generated transcripts, against parsing them and filling a plain FTS5 table."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing

from bench import common
from bench.speed import Corpus
from khipu import clock
from khipu.sessions.calls import flatten

PROJECTS = 5


class Writer:
    """Sessions in Claude Code's shape. Of ten calls, four read a file, two edit one, and four run
    a command, one in ten of which fails."""

    def __init__(self, folder):
        self.folder, self.chance, self.corpus = folder, random.Random(7), Corpus(None)
        self.time = clock.seconds() - 300 * clock.DAY

    def write(self, megabytes):
        """Returns the number of sessions."""
        size = number = 0
        while size < megabytes * 1e6:
            number += 1
            project = self.folder / f"project-{number % PROJECTS}"
            project.mkdir(parents=True, exist_ok=True)
            self.fixed = {"sessionId": self.id(), "cwd": str(project), "isSidechain": False}
            file = project / f"{self.fixed['sessionId']}.jsonl"
            turns = (self.turn() for _ in range(self.chance.randint(1, 12)))
            lines = (json.dumps(record) + "\n" for turn in turns for record in turn)
            size += file.write_text("".join(lines), encoding="utf-8")
        return number

    def turn(self):
        yield self.record("user", self.corpus.text(2))
        for _ in range(self.chance.randint(1, 20)):
            if self.chance.random() < 0.4:
                yield self.record("assistant", [{"type": "text", "text": self.corpus.text(1)}])
            yield from self.call()
        yield self.record("assistant", [{"type": "text", "text": self.corpus.text(6)}])

    def call(self):
        word, roll = self.corpus.text(1).split()[-1].strip("."), self.chance.random()
        path = f"{self.fixed['cwd']}/src/{word}.py"
        if roll < 0.4:
            text = self.lines(30)
            return self.exchange("Read", {"file_path": path}, text, {"file": {"content": text}})
        if roll < 0.6:
            edit = {"file_path": path, "old_string": self.lines(2), "new_string": self.lines(3)}
            return self.exchange("Edit", edit, f"{path} has been updated.", edit)
        if roll < 0.64:
            flag = f"--{self.chance.choice(['fast', 'quick', 'all', 'watch'])}"
            error = f"Exit code 2\n{self.lines(3)}\nerror: unrecognized arguments: {flag}"
            return self.exchange("Bash", {"command": f"pytest {flag} -k {word}"}, error, None)
        command = self.chance.choice(
            [f"pytest -k {word} 2>&1 | tail", f"grep -rn {word} src", "git diff && git status"]
        )
        text = f"{self.lines(6)}\n3 passed"
        return self.exchange("Bash", {"command": command}, text, {"stdout": text, "stderr": ""})

    def exchange(self, tool, arguments, text, details):
        name = f"toolu_{self.id()}"
        use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": name, "content": text}
        yield self.record("assistant", [use])
        yield self.record("user", [result | {"is_error": not details}], toolUseResult=details)

    def record(self, kind, content, **more):
        self.time += 5
        stamp = {"uuid": self.id(), "timestamp": clock.stamp(self.time)}
        return {"type": kind, **self.fixed, **stamp, "message": {"content": content}, **more}

    def lines(self, count):
        return self.corpus.text(count).replace(". ", "\n")

    def id(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128)))


def plain_seconds(folder, file):
    start = time.process_time()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE VIRTUAL TABLE messages USING fts5(text)")
        for transcript in folder.rglob("*.jsonl"):
            texts = ([flatten(record["message"])] for record in common.read_lines(transcript))
            db.executemany("INSERT INTO messages VALUES (?)", texts)
    file.unlink()
    return time.process_time() - start


def measured(root, *arguments):
    """The command's JSON, its CPU seconds and its peak megabytes."""
    command = [*common.KHIPU, "--store", root, *arguments, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, _, used = os.wait4(process.pid, 0)
    peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(output), used.ru_utime + used.ru_stime, peak


def row(scratch, megabytes):
    folder, root = scratch / "transcripts", scratch / "store"
    sessions = (writer := Writer(folder)).write(megabytes)
    plain = plain_seconds(folder, scratch / "plain.sqlite")
    report, seconds, peak = measured(root, "learn", "--yes", folder)
    assert sum(project["sessions"] for project in report["projects"]) == sessions, report
    second, again, _ = measured(root, "learn", "--yes", folder)
    _, search, _ = measured(root, "past", writer.corpus.questions[0], "--all-scopes")
    shutil.rmtree(scratch)
    return (
        *(f"{megabytes:,} MB, {sessions:,} sessions", f"{seconds:.1f}", f"{plain:.1f}"),
        *(f"{seconds / plain:.1f}", f"{peak:.0f}"),
        f"{again:.1f}, {sum(place['transcripts'] for place in second['read'])} read",
        f"{search:.1f}",
    )


def run(scratch, sizes):
    columns = ("Transcripts", "learn", "Plain", "Ratio", "Peak MB", "Second run", "One search")
    with common.semantic(False):
        rows = (row(scratch / "learning", megabytes) for megabytes in sizes)
        common.table("Learning from transcripts, in CPU seconds", columns, rows)
