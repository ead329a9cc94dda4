"""Hostile sizes and shapes, in a process whose memory and processor time are capped."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from khipu.files import incidents
from khipu.sessions.transcripts.reader import zstd
from tests.hosts.test_descriptions import unpacked
from tests.support.command import PROGRAM, spawn
from tests.support.disk import snapshot, write
from tests.support.machines import SOAK
from tests.support.repositories import git
from tests.support.transcripts import Transcript

SMALL = ["prlimit", f"--data={600 << 20}"]
CAPPED = [*SMALL, "--cpu=30"]
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
pytestmark = pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit")


def test_notes_past_a_limit_are_named_and_the_store_goes_on(root):
    write(root / "global" / "bomb.md", f"---\n{BOMB}tags: *a59\n---\nbomb")
    write(root / "global" / "deep.md", "---\ntags: " + "[" * 30_000 + "]" * 30_000 + "\n---\ndeep")
    write(root / "global" / "dashes.md", "---\ntags:\n" + "- " * 30_000 + "x\n---\ndashes")
    write(root / "global" / "blank.md", "\n" * 200_000 + "blank")
    with open(root / "global" / "huge.md", "wb") as file:
        file.truncate(4 << 30)
    outcome = spawn("doctor", prefix=CAPPED)
    assert outcome.status == 0 and all(
        f"{name}.md" in outcome.out for name in ("bomb", "deep", "dashes", "huge")
    )
    assert len(spawn("list", prefix=CAPPED).out.splitlines()) == 4


def test_other_input_past_a_limit_is_refused(home):
    assert "8 MiB" in spawn("add", "-", stdin=b"x" * (50 << 20), prefix=CAPPED).err
    assert spawn("recall", "-", stdin=b"why? " * (4 << 20), prefix=CAPPED).status == 0
    write(home / ".dsh" / "cordis.patch.yml", "- " + BOMB.replace("\n", "\n  "))
    assert spawn("install", prefix=CAPPED).status == 0
    write(home / ".dsh" / "khipu" / "khipu.toml", "a = " + "[" * 100_000)
    assert "not valid TOML" in spawn("list", prefix=CAPPED).err


def test_a_prompt_without_end_is_read_only_so_far():
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run([*CAPPED, *PROGRAM, "recall", "-"], stdin=endless, check=False)
    assert done.returncode == 0


@pytest.mark.parametrize(("name", "limit"), [("policy.md", "16 KiB"), ("khipu.toml", "1 MiB")])
def test_a_huge_file_of_settings_is_named(root, tmp_path, name, limit):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    os.truncate(write(root / name, ""), 2 << 30)
    for command in (["doctor"], ["sync", tmp_path / "remote.git"]):
        outcome = spawn(*command, prefix=CAPPED)
        assert f"{root / name} is over the limit of {limit}" in outcome.out + outcome.err


PATTERNS = """
import signal
from khipu.sessions import speakers
from khipu.sessions.calls import ToolCall, as_kept
from khipu.sessions.events import CallFinished
from khipu.sessions.session import Session
from khipu.sessions.shell import outcomes, output
from khipu.trust import evidence, similarity
from khipu.trust.by_person import Write
for piece in ["password=", "token: ", "://a:", "sk-", "eyJ", "-----BEGIN PRIVATE KEY-----",
              "curl -u ", "mysql ", "bearer ", "密码", "a/", "`", '"', " ",
              "remember ", "not ", "1.", "a", "<a-b>", "$(", "a|", "error "]:
    signal.setitimer(signal.ITIMER_PROF, 10)  # so many seconds of processor time end the process
    text = piece * (200_000 // len(piece))
    call = as_kept(ToolCall("1", "bash", "shell", "succeeded", text[:4000], text))  # masks it whole
    for line in (text, text[:60_000]):
        outcomes.commands(line, "failed", call.output)
    output.error_lines(call.output)
    similarity.relate(text, text + "x")
    session = Session("s", [speakers.of_prompt(text), CallFinished(call)])
    evidence.judge(Write(text, text[:2000]), session)
"""


def test_no_pattern_backtracks_without_end():
    command = [*SMALL, sys.executable, "-c", PATTERNS]
    assert subprocess.run(command, check=False).returncode == 0


MIB = 1 << 20


def learn():
    outcome = spawn("learn", "--yes", prefix=CAPPED)
    assert outcome.status == 0, outcome.err
    return outcome.out + outcome.err


def test_transcripts_past_a_limit_cost_only_themselves(home, project, khipu):
    header = {"type": "session", "createdAt": 1_790_000_000_000, "cwd": str(project)}
    for name, piece in (("zeros", b"\0"), ("blank", b"\n")):  # each unpacks to 16 GiB
        start = zstd.compress(json.dumps(header | {"id": name}).encode() + b"\n")
        file = home / ".dsh/sessions/p" / name / "session.jsonl.zstd"
        write(file, start + zstd.compress(piece * 16 * MIB) * 1000)
    write(home / ".gemini/tmp/a/chats/session-1.json", '{"messages": [' + "{}," * 10 * MIB + "{}]}")
    session = Transcript(home, project).say("Feed the walrus.")
    os.truncate(session.file, (4 << 30) if SOAK else 700 * MIB)
    session.say("").ran("a|" * MIB, "error: x\n" * 100_000, 1).say("Wash the narwhal.")
    said = learn()
    assert "over 200 times its size" in said and "over 100,000 lines" in said
    assert [len(khipu("past", word)) for word in ("walrus", "narwhal")] == [1, 1]
    assert "is not read" not in learn()


@pytest.mark.skipif(not SOAK, reason="writes 700 MB")
def test_huge_calls_without_results_and_huge_rows_are_not_all_held(home, project):
    session, written = Transcript(home, project), {"file_path": "a", "content": "x" * 7 * MIB}
    for number in range(90):
        call = {"type": "tool_use", "id": str(number), "name": "Write", "input": written}
        session.add("assistant", [call])
    (file,) = unpacked("hermes").files()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE messages SET content = ? WHERE role = 'user'", ["x" * 30 * MIB])
    assert "1 record could not be read" in learn()


def test_a_huge_event_is_cut_to_size_and_one_past_the_limit_is_named(root, project):
    def hook(mebibytes):
        call = {"tool_name": "Bash", "tool_input": {"command": "a | b; " * MIB}}
        result = {"tool_response": {"stdout": "error: x " * (mebibytes * MIB // 9)}}
        event = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(project)}
        assert (
            spawn("hook", stdin=json.dumps(event | call | result).encode(), prefix=CAPPED).status
            == 0
        )

    hook(64)
    assert "limit of 64 MiB" in dict(incidents.recent(root))["hook"]
    hook(20)
    assert sum(map(len, snapshot(root / ".local" / "sessions", skip="").values())) < 100_000


@pytest.mark.parametrize(
    ("host", "name", "text", "problem"),
    [
        ("claude", ".claude.json", None, "limit of 32 MiB"),
        ("codex", ".codex/config.toml", None, "limit of 1 MiB"),
        ("gemini", ".gemini/settings.json", '"' + '\\"' * 400_000, "not valid JSON"),
        ("hermes", ".hermes/config.yaml", f"{BOMB}memory:\n  provider: *a59\n", "one memory"),
    ],
    ids=range(4),
)
def test_a_hosts_configuration_past_a_limit_is_named(home, host, name, text, problem):
    os.truncate(write(home / name, text or ""), len(text) if text else 2 << 30)
    assert problem in spawn("install", host, prefix=CAPPED).err


def test_a_json_file_of_too_many_values_is_not_imported(home):
    file = write(home / "memories.json", "[" + "{}," * 10 * MIB + "{}]")
    assert "five million values" in spawn("import", file, prefix=CAPPED).err


def test_a_checkout_past_its_limits_is_named_and_the_rest_is_checked(project):
    os.truncate(write(project / "CLAUDE.md", ""), 2 << 30)
    os.truncate(write(project / ".khipu" / "0.md", ""), 2 << 30)
    for number in range(2000):
        write(project / ".khipu" / f"n{number}.md", "Rule.")
    write(project / ".khipu" / "1.md", "---\npaths: ['{a,b,c,d,e}{a,b,c,d,e}{a,b,c,d,e}']\n---\nA")
    write(project / ".gitignore", "*a" * 10 + "*b\n")
    write(project / ".gitmodules", "\n" * MIB)
    write(project / "AGENTS.md", f"`src/{'a' * 80}.py` " * (11_000 if SOAK else 10))
    said = spawn("-C", project, "check", prefix=CAPPED).out
    for problem in ("1 MiB", "32 KiB", "2,000 notes", "too many wildcards", "a.py` does not exist"):
        assert problem in said


GLOBS = """
from khipu import triggers
for glob in ("*a*a*a*a*a*b", "a" + "*" * 40 + "b", "**/a/**/a/**/a/**/a/**/a/**/b"):
    for path in ("a" * 900, "a/" * 450):
        assert not triggers.matches_path(*triggers.checked_paths(glob), path)
"""


def test_no_glob_backtracks_without_end():
    assert subprocess.run([*CAPPED, sys.executable, "-c", GLOBS], check=False).returncode == 0
