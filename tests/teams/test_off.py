import shutil

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from khipu.agent import command
from khipu.errors import Refused
from khipu.operations import switch
from tests.support.command import PROGRAM
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository

RULE = "Never push on Fridays."


def play(session):
    """All that a session is told, in which there is much to learn."""
    return [
        session.start(),
        session.say("Remember that the vendor's code word is PLUM. May I push on Fridays?"),
        session.request("git push"),
        session.ran("npm run plum", 'npm error Missing script: "plum"', 1),
        session.ran("npm run plums", "ok"),
        session.stop("PLUM it is."),
    ]


def holds_plum(root):
    return any(b"plum" in file.read_bytes().lower() for file in root.rglob("*") if file.is_file())


@pytest.mark.parametrize("how", ["project", "everywhere", "process", "conversation"])
def test_nothing_is_served_or_kept_and_on_brings_all_back(khipu, project, root, monkeypatch, how):
    khipu("add", RULE, "--on-command", "git push*", "--hold", "--scope", "global")
    session, flags = Hooked(project), ["--everywhere"] * (how == "everywhere")
    if how == "process":
        monkeypatch.setenv("KHIPU", "OFF")
    elif how == "conversation":
        assert "off for this conversation" in session.say("/memory off")
    else:
        khipu.text("off", *flags)
    assert not any(play(session)) and not holds_plum(root)
    assert session.send("SubagentStart", agent_id="helper") == ""
    if how != "conversation":
        assert khipu("stats")["off"] == how and "is off" in khipu.text("stats")
        assert "is off" in khipu.text("doctor") and khipu("recall", "push on Fridays") == []
        assert "is off" in khipu.fails("--agent", "search", "push")
    assert len(khipu("list")) == 1

    monkeypatch.delenv("KHIPU", raising=False)
    assert khipu.text("on", *flags) == "Khipu is on.\n"
    session.say("/memory on")
    assert RULE in session.say("Go on.")
    session.stop()
    assert not holds_plum(root) and khipu("stats")["off"] is None
    assert switch.was_off(root, session.id)
    assert any(play(Hooked(project))) and holds_plum(root)


def test_off_follows_its_project_and_no_other(khipu, project, tmp_path, root):
    khipu("add", RULE, "--scope", "global")
    khipu.text("off")
    shutil.rmtree(root / ".local")
    git(project, "remote", "add", "origin", "git@example.invalid:team/api")
    git(project, "worktree", "add", "-q", tmp_path / "tree", "-b", "side")
    assert Hooked(project).start() == Hooked(tmp_path / "tree").start() == ""
    assert RULE in Hooked(new_repository(tmp_path / "other")).start()
    (tmp_path / "plain/src").mkdir(parents=True)
    khipu.text("off", at=tmp_path / "plain")
    assert Hooked(tmp_path / "plain/src").start() == ""


def test_on_says_what_still_keeps_it_off(khipu):
    khipu.text("off")
    khipu.text("off", "--everywhere")
    assert "off for this project" in khipu.text("on", "--everywhere")
    assert "Only a person" in khipu.fails("--agent", "on")


def test_the_tools_refuse_and_other_conversations_go_on(talk, store):
    store.add(RULE)
    assert "/memory on" in command.run(talk.conversation, "OFF")
    with pytest.raises(Refused, match="off for this conversation"):
        talk.call("search", query="push")
    assert talk.say("May I push on Fridays?") == [] and talk.anew().say("hello")
    command.run(talk.conversation, "on")
    assert RULE in str(talk.call("search", query="push"))


def test_a_hook_that_is_off_tells_the_server_that_is_not(project, root, monkeypatch):
    monkeypatch.setenv("KHIPU", "off")
    call = {"tool_name": "mcp__khipu__memory_search", "tool_input": {"query": "push"}}
    Hooked(project).send("PreToolUse", **call)
    monkeypatch.delenv("KHIPU")

    async def ask():
        started = StdioServerParameters(
            command=PROGRAM[0], args=[*PROGRAM[1:], "--store", str(root), "mcp"]
        )
        async with Client(started) as client:
            return [await client.call_tool("memory_search", {"query": "push"}) for _ in range(2)]

    announced, other = anyio.run(ask)
    assert "is off" in announced.content[0].text and not other.is_error


def test_recall_says_that_it_is_off(khipu):
    khipu("add", "Staging listens on port 8443.")
    khipu.text("off")
    assert "khipu on" in khipu.text("recall", "staging port")


def test_a_client_with_a_folder_open_that_is_off_is_off(khipu, project, root, tmp_path):
    khipu("add", RULE, "--scope", "global")
    khipu.text("off", at=(secret := new_repository(tmp_path / "secret")))

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=f.as_uri()) for f in (project, secret)])

    async def ask():
        started = StdioServerParameters(
            command=PROGRAM[0], args=[*PROGRAM[1:], "--store", str(root), "mcp"]
        )
        async with Client(started, list_roots_callback=roots, mode="legacy") as client:
            found = await client.call_tool("memory_search", {"query": "push"})
            return found.content[0].text, (await client.read_resource("khipu://index")).contents[
                0
            ].text

    assert all("is off" in text for text in anyio.run(ask))
