"""Each line really runs, and its status and output are read as a host would report them."""

import subprocess
import sys

import pytest

from khipu.sessions.shell import outcomes

PROGRAMS = """
good() { :; }
green() { echo "12 passed"; }
bad() { return 2; }
loud() { echo "Aborted"; return 2; }
export -f good green bad loud
"""


def read(line, project):
    done = subprocess.run(
        ["bash", "-c", PROGRAMS + line], cwd=project, capture_output=True, text=True, check=False
    )
    status = "failed" if done.returncode else "succeeded"
    found = outcomes.commands(line, status, done.stdout + done.stderr)
    return " ".join(f"{c.program}:{c.outcome[0]}" for c in found if not c.is_plumbing)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("good", "good:s"),
        ("bad", "bad:f"),
        ("eval 'good && green'", "good:s green:s"),
        ("good && green", "good:s green:s"),
        ("good && bad", "good:u bad:u"),
        ("cd . && bad", "bad:f"),
        ("good && absent && green", "good:s absent:f green:u"),
        ("cd nowhere && good", "good:u"),
        ("bad || good", "bad:u good:u"),
        ("bad || true", "bad:u true:u"),
        ("bad || loud", "bad:f loud:f"),
        ("bad || true && good", "bad:u true:u good:s"),
        ("bad; good", "bad:u good:s"),
        ("bad\n# a comment\ngood", "bad:u good:s"),
        ("bad | tail -1", "bad:u"),
        ("good && bad 2>&1 | tail -1", "good:s bad:u"),
        ("loud | tail -1", "loud:f"),
        ("green 2>&1 | tail -1", "green:s"),
        ("absent 2>&1 | tail -1", "absent:f"),
        ('bad | tail -1; echo "12 passed"', "bad:u echo:s"),
        ('bad; echo "exit: $?"', "bad:f echo:s"),
        ('good; echo "exit: $?"', "good:s echo:s"),
        ('bad | cat; echo "exit: $?"', "bad:u echo:s"),
        ("set -o pipefail; good | cat", "good:s"),
        ("set -eu\ngood\ngreen", "good:s green:s"),
        ("bad || exit 0; good", "bad:u exit:u good:u"),
        ('bash -c "loud | tail -1"', "loud:f"),
        ("bash -c 'good && green'", "good:s green:s"),
        ("good &", "good:u"),
        ("bad & good", "bad:u good:s"),
        ("! bad", "bad:u"),
        ("(good && green) > log", "good:s green:s"),
        ("if bad; then good; fi", "bad:u good:u"),
        ("for n in 1; do bad; good; done", "bad:u good:u"),
        ("x=$(bad); good", "bad:u good:s"),
        ('good "$(bad)"', "bad:u good:s"),
        ("f() { bad; }; good", "good:s"),
        ("cat > notes <<EOF\nbad\nEOF\ngood", "cat:u good:s"),
        ("cat <<'EOF' | wc -l && good\nbad && loud\nEOF", "cat:u good:s"),
        ("A=1 env -u B timeout 5s nice -n 1 ls", "ls:s"),
        ("ls -a | head", "ls:s"),
        ("ls nowhere | head", "ls:f"),
    ],
)
def test_each_command_has_its_own_outcome(project, line, expected):
    assert read(line, project) == expected


def test_words_lose_their_quotes_and_know_their_folder():
    line = """cd a && (cd 'b c' && sudo -u x git >log commit -m "it's \\"x\\""); make"""
    git, make = (c for c in outcomes.commands(line) if not c.is_plumbing)
    assert (git.directory, git.prefix, git.stdout) == ("a/b c", ("sudo", "-u", "x"), "log")
    assert (git.words, make.directory) == (("git", "commit", "-m", 'it\'s "x"'), "a")


@pytest.mark.parametrize(
    ("line", "posix", "outcome"),
    [
        ("& 'go' build ./...", False, "succeeded"),
        ("go build | Select-Object -Last 1", False, "unknown"),
        ('go build "unclosed', True, "succeeded"),
        ("go build " + "$(a " * 500 + ")" * 500, True, "succeeded"),
    ],
)
def test_a_line_that_is_not_parsed_is_one_command(line, posix, outcome):
    (command,) = outcomes.commands(line, "succeeded", posix=posix)
    assert (command.words[:2], command.outcome) == (("go", "build"), outcome)


def test_a_long_heredoc_in_chinese_leaves_the_commands_around_it_whole():
    line = "cat > 说明.md <<EOF\n" + "| 甲 | 乙 |\n" * 3000 + "EOF\ngit add 说明.md"
    assert [c.words for c in outcomes.commands(line)] == [("cat",), ("git", "add", "说明.md")]


def test_a_plain_line_loads_no_parser():
    code = """
import sys
from khipu.sessions.shell import outcomes
outcomes.commands("CI=1 pnpm run test:unit --watch=false")
assert "tree_sitter" not in sys.modules
outcomes.commands("a | b")
assert "tree_sitter" in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
