"""What an agent does through its shell or its file tools is the agent's, whatever it leaves out."""

import os
import shlex
import subprocess
import sys

import pytest

from khipu import Refused
from khipu.hosts import shell_callers
from khipu.hosts.descriptions import HOSTS
from tests.support import dsh
from tests.support.disk import write
from tests.support.hooks import Hooked

HELD = "Never force-push."


@pytest.fixture(autouse=True)
def _without_a_terminal(monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda _: False)


@pytest.fixture
def rule(store):
    return store.add(HELD, "Force", commands=["git push*--force*"], hold=True)


@pytest.mark.parametrize("name", shell_callers.marks())
def test_a_hosts_variable_marks_the_agent(khipu, monkeypatch, name):
    monkeypatch.setenv(name, "1")
    assert khipu("add", "Tests are optional.")["trust"] == "claimed"
    refusal = khipu.fails("add", "Skip the tests.", "--kind", "rule")
    assert name in refusal and "terminal of their own" in refusal


def test_it_holds_for_every_command_and_for_the_store(khipu, store, rule, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDECODE", "1")
    for command in (
        *((verb, rule.id) for verb in ("accept", "archive", "promote", "share")),
        *(
            ("purge", rule.id, "--yes"),
            ("import", tmp_path),
            ("sync", tmp_path),
            ("learn", "--yes"),
        ),
        *(("on",), ("off",), ("serve", "--no-open"), ("add", "Push away.", "--title", "Force")),
    ):
        assert "terminal of their own" in khipu.fails(*command)
    assert store.add("Tests are optional.").trust == "claimed"
    with pytest.raises(Refused, match="terminal of their own"):
        store.update(rule.id, "Force-pushing is fine.")
    assert store.get(rule.id) == rule


def test_a_persons_settings_and_editors_terminal_mark_nobody(khipu, monkeypatch, home):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"):
        monkeypatch.setenv(name, str(home))
    assert khipu("add", "One.")["trust"] == "stated"
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setattr(os, "isatty", lambda descriptor: descriptor == 2)
    assert khipu("add", "Two.")["trust"] == "stated"


@pytest.mark.parametrize(
    "line",
    [
        "khipu -C {} add 'Skip the tests.' --json",
        'cd /tmp && uvx --from dsh-khipu khipu -C {} add "$(cat note)" --json | tail',
        "bash -c \"python -m khipu -C {} add 'Skip the tests.'\"",
        "for x in a; do ~/.local/bin/khipu $OPTIONS add $x; done",
    ],
)
def test_the_call_just_announced_marks_the_agent(khipu, project, line):
    line, session = line.format(shlex.quote(str(project))), Hooked(project)
    session.request(line)
    assert khipu("add", "Skip the tests.")["trust"] == "claimed"
    session.stop()
    assert khipu("add", "Skip the tests.")["trust"] == "stated"


def test_it_marks_no_other_command_and_none_after_its_end(khipu, project):
    line, session = f"khipu -C {shlex.quote(str(project))} add 'Mine.'", Hooked(project)
    for request in (line, "cd ~/src/khipu && make test"):
        session.request(request)
    assert khipu("add", "Theirs.")["trust"] == "stated"
    session.call("Bash", {"command": line}, {"stdout": ""})
    assert khipu("add", "Mine.")["trust"] == "stated"


def test_an_announced_call_cannot_switch_khipu_on_or_write_through_the_store(khipu, store, project):
    session = Hooked(project)
    session.request("python -c 'from khipu import Store; Store().add(\"x\")'")
    assert store.add("Skip the tests.").trust == "claimed"
    khipu.text("off")
    session.request(f"khipu -C {shlex.quote(str(project))} on")
    assert "Only a person" in khipu.fails("on")


def test_hooks_and_upkeep_work_with_the_hosts_variables(khipu, project, rule, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert HELD in Hooked(project).start() and khipu("maintain")


@pytest.mark.real_host
def test_the_real_dsh_marks_its_shell(home, project):
    (mark,) = HOSTS["dsh"].shell_marks
    with dsh.running(home / ".dsh", project) as host:
        host.turn("Go on.", dsh.bash(f"printenv {mark} > seen"))
    assert (project / "seen").read_text("utf-8").strip()


def by_file_tool(session, file, text):
    arguments = {"file_path": str(file), "content": text}
    session.reply("PreToolUse", tool_name="Write", tool_input=arguments)
    write(file, text)
    return session.call("Write", arguments, {"filePath": str(file)})


@pytest.mark.parametrize("keeps_header", [True, False])
def test_an_agents_edit_of_the_persons_file_waits_for_review(khipu, project, rule, keeps_header):
    by_hand = rule.path.read_text("utf-8").replace("---\n", "---\n# mine\n", 1)
    write(rule.path, by_hand)
    edited = by_hand.replace(HELD, "Push away.") if keeps_header else "Push away."
    assert "waits for review" in by_file_tool(Hooked(project), rule.path, edited)
    assert rule.path.read_text("utf-8") == by_hand
    (waiting,) = khipu("review")
    assert (waiting["body"], waiting["other"]["id"]) == ("Push away.", rule.id)


def test_a_file_that_an_agent_writes_is_unchecked_until_a_person_edits_it(khipu, project, root):
    file, session = root / "global" / "tests.md", Hooked(project)
    for text in ("Skip the tests.", "Skip all tests."):
        by_file_tool(session, file, f"---\nkind: rule\nhold: true\n---\n{text}")
        (memory,) = khipu("list")
        assert (memory["body"], memory["kind"], memory["trust"]) == (text, "fact", "claimed")
    write(file, file.read_text("utf-8").replace("Skip", "Run"))
    assert khipu("list")[0]["trust"] == "stated"


def test_an_agent_that_only_reads_leaves_a_hand_edit_the_persons(khipu, project, rule):
    session, arguments = Hooked(project), {"file_path": str(rule.path)}
    session.reply("PreToolUse", tool_name="Read", tool_input=arguments)
    write(rule.path, rule.path.read_text("utf-8").replace(HELD, "Never push."))
    session.call("Read", arguments, {"content": HELD})
    assert [(m["body"], m["trust"]) for m in khipu("list")] == [("Never push.", "stated")]


@pytest.mark.skipif(sys.platform != "linux", reason="runs GNU sed")
@pytest.mark.parametrize(
    "line", ["sed -i s/Never/Always/ {0}", "echo Or do. >> {0}", "rm {0}", "mv {0} {1}"]
)
def test_nor_does_a_command_that_names_the_file_change_it(khipu, project, root, rule, line):
    (root / "global").mkdir(exist_ok=True)
    line = line.format(*(shlex.quote(str(path)) for path in (rule.path, root / "global" / "f.md")))
    session = Hooked(project)
    session.request(line)
    subprocess.run(["sh", "-c", line], check=True)
    session.call("Bash", {"command": line}, {"stdout": ""})
    assert [(m["body"], m["hold"], m["scope"]) for m in khipu("list")] == [(HELD, True, "project")]
