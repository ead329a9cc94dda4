"""Hostile sizes and shapes, in a process whose memory and processor time are capped."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.command import PROGRAM, spawn
from tests.support.disk import write
from tests.support.repositories import git

CAPPED = ["prlimit", f"--data={600 << 20}", "--cpu=30"]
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
    assert subprocess.run([*CAPPED, sys.executable, "-c", PATTERNS], check=False).returncode == 0
