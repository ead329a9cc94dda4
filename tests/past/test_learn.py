import json
import re
import shutil

import pytest

from khipu.cli import past as commands
from khipu.hosts.descriptions import transcript_sources
from khipu.operations import lessons, switch
from khipu.operations.past import finding, learning
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.scope.location import locate
from khipu.sessions.transcripts.reader import Transcript as Reader
from khipu.sessions.transcripts.reader import zstd
from khipu.sync import background
from tests.support.disk import as_windows_saves, delete_folder, snapshot, write
from tests.support.hooks import Hooked
from tests.support.repositories import new_repository
from tests.support.transcripts import stumble


def met_in(khipu):
    with Workspace() as workspace:
        return [lesson.sessions for lesson in lessons.ranked(scoped_to(workspace, khipu.directory))]


def test_it_says_what_it_would_read_and_reads_only_with_consent(
    khipu, transcript, home, monkeypatch
):
    stumble(transcript().say("Build it."))
    before = snapshot(home, skip="")
    assert "Claude Code: 1 transcript" in khipu.text("learn", "--dry-run")
    refused = khipu.run("learn")
    assert refused.status == 1 and "--yes" in refused.err
    assert "Only a person" in khipu.fails("--agent", "learn", "--yes")
    monkeypatch.setattr(commands, "has_terminal", lambda: True)
    khipu.text("learn", stdin=b"n\n")
    assert snapshot(home, skip="") == before

    report = khipu.text("learn", stdin=b"y\n")
    assert "api\t1 session\t1 new lesson\tcargo build --release" in report
    assert before.items() <= snapshot(home).items()


def test_install_offers_it(khipu, transcript, found, monkeypatch):
    assert "khipu learn" not in khipu.text("install", "claude")
    session = transcript().say("Tune the walrus cache.")
    assert "khipu learn" in khipu.text("install", "claude") and found("walrus") == []
    monkeypatch.setattr(commands, "has_terminal", lambda: True)
    khipu.text("install", "claude", stdin=b"y\n")
    assert found("walrus") == [session.id]


def test_only_what_is_new_is_read_and_nothing_counts_twice(khipu, transcript, root, monkeypatch):
    first, _ = stumble(transcript().say("One.")), stumble(transcript(days_ago=9).say("Two."))
    khipu("learn", "--yes")
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "_open", lambda self: pytest.fail(f"{self.path} was read"))
        assert khipu("learn", "--yes")["unchanged"] == 2
        assert khipu("learn", "--yes", first.file.parent)["unchanged"] == 2
    first.say("Three.")
    assert khipu("learn", "--yes")["projects"][0]["sessions"] == 1
    shutil.rmtree(root / ".local")
    assert khipu("learn", "--yes")["projects"] == []
    said = [
        e["text"] for e in khipu("past", "--show", first.id)["entries"] if e["kind"] == "person"
    ]
    assert said == ["One.", "Three."] and met_in(khipu) == [2]


def test_an_interrupted_run_is_completed_by_the_next(khipu, transcript, workspace):
    for day in range(3):
        stumble(transcript(days_ago=9 - day).say(f"Day {day}."))

    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learning.learn(workspace, finding.plan(workspace, transcript_sources()), interrupt)
    khipu("learn", "--yes")
    assert met_in(khipu) == [3] and len(khipu("past", "day")) == 3


def test_a_resumed_transcript_and_a_subagent_add_no_sighting(khipu, transcript, found):
    first = stumble(transcript().say("Speed up the walrus."))
    stumble(transcript(parent=first).say("Look at the narwhal."), "--quick")
    stumble(transcript(parent=first))
    resumed = transcript(days_ago=5)
    shutil.copy(first.file, resumed.file)
    resumed.say("Now the penguin.")
    assert khipu("learn", "--yes")["projects"][0]["sessions"] == 2
    assert met_in(khipu) == [1, 1]
    assert found("walrus") == found("narwhal") == [first.id] and found("penguin") == [resumed.id]
    assert khipu("past", "narwhal")[0]["title"] == "Speed up the walrus."


def test_the_opening_is_that_of_the_same_sessions_seen_live(khipu, transcript, project, root):
    def play(session, number):
        session.say("Build it.")
        stumble(session, ("--fast", "--fast", "--quick")[number])
        session.ran("pytest -q", "bash: pytest: command not found", 127)
        session.ran("uv run pytest -q", "3 passed")

    def opening():
        return re.sub(r'at="[\d.]+"|§ \S+', "", Hooked(project).start())

    for number in range(3):
        play(live := Hooked(project), number)
        live.stop()
        play(transcript(days_ago=0), number)
    expected = opening()
    shutil.rmtree(root)
    khipu("learn", "--yes")
    assert opening() == expected and all(word in expected for word in ("--quick", "uv run"))


def test_a_session_that_was_seen_live_counts_once(khipu, transcript, project):
    written = stumble(transcript())
    stumble(Hooked(project, session_id=written.id)).stop()
    assert khipu("learn", "--yes")["projects"][0]["lessons"] == 0 and met_in(khipu) == [1]


def test_a_long_transcript_is_learned_in_stretches(khipu, transcript, monkeypatch):
    monkeypatch.setattr(learning, "_STRETCH_CHARS", 10_000)
    session = stumble(transcript())
    for number in range(30):
        session.say(f"Step {number}.")
    stumble(session, "--quick")
    khipu("learn", "--yes")
    assert len(khipu("past", "--show", session.id)["entries"]) == 34 and met_in(khipu) == [1, 1]


def test_damage_costs_only_the_records_that_cannot_be_read(khipu, transcript, found, tmp_path):
    session = transcript().say("Find the walrus.").add("from-a-newer-host", "").say("And the seal.")
    data = as_windows_saves(session.file.read_bytes()) + b'\xff\xfe\n{"type":"user","mess'
    copy = write(tmp_path / "copies" / "任意 name.JSONL", data)
    write(copy.with_name("other.jsonl"), '{"id": 1}\n')
    assert khipu("learn", "--yes", copy.parent)["unreadable"] == 3
    assert found("walrus") == found("seal") == [session.id]
    assert "No transcript lies under" in khipu.fails(
        "learn", "--yes", copy.with_name("other.jsonl")
    )
    assert "does not exist" in khipu.fails("learn", "--yes", tmp_path / "absent")


def test_a_session_keeps_its_project_when_the_folder_goes(
    khipu, transcript, found, tmp_path, project
):
    other = new_repository(tmp_path / "shop")
    kept = transcript(other).say("Feed the walrus.")
    transcript(tmp_path / "gone" / "blog").say("Wash the walrus.")
    transcript("D:\\src\\game").say("Draw the walrus.")
    below = transcript(project / "worktree-that-is-gone").say("Pet the walrus.")
    names = {project["name"] for project in khipu("learn", "--yes")["projects"]}
    assert names == {"shop", "blog", "game", "api"}
    assert found("walrus") == [below.id] and found("walrus", at=other) == [kept.id]
    delete_folder(other)
    everywhere = found("walrus", "--all-scopes")
    assert {khipu("past", "--show", name)["project"] for name in everywhere} == names


def test_sessions_are_added_as_they_end_but_only_after_a_first_learn(
    khipu, transcript, found, project, monkeypatch
):
    monkeypatch.setattr(commands, "_LAST_RECORDS_SECONDS", 0)
    monkeypatch.setattr(background, "detach", lambda _, *arguments: khipu.text(*arguments))

    def ended(words):
        session = transcript().say(words)
        hooked = Hooked(project, session_id=session.id, transcript_path=str(session.file))
        hooked.send("SessionEnd")
        return session

    early, named = ended("An early walrus."), transcript().say("A named seal.")
    khipu("learn", "--yes", named.file)
    late = ended("A late walrus.")
    assert found("walrus") == [late.id] and early.file.exists()
    khipu("past", "--forget", "all")
    ended("A last walrus.")
    assert found("walrus") == []


def test_what_happened_while_off_is_never_learned(khipu, transcript, found, root, project):
    before = transcript().say("An earlier walrus.")
    switch.turn_off(root, locate(project))
    during = transcript(days_ago=0)
    during.time -= 5
    during.say("A private walrus.")
    during.time += 10
    stumble(during)
    switch.turn_on(root, locate(project))
    assert khipu("learn", "--yes")["left_out"] == 1
    assert found("walrus") == [before.id] and khipu("lessons") == []


def test_a_torn_dsh_file_is_read_through_all_its_whole_frames(khipu, home, project):
    def event(kind, **data):
        return {"type": kind, "time": 1_790_000_000_000, "data": data}

    def shell(name, text):
        yield event("tool/call", callId=name, name="bash", arguments=json.dumps({"command": name}))
        result = {"toolCallId": name, "content": [{"type": "text", "text": text}]}
        yield event("tool/result", message=result)

    header = {"type": "session", "id": "s", "createdAt": 1_790_000_000_000, "cwd": str(project)}
    child = header | {"id": "c", "origin": "subagent", "parentSession": "s"}
    for records in (
        [header, *shell("make", "[exit code: 2]"), event("newer/kind"), *shell("torn", "")],
        [child, *shell("ls", "a"), *shell("torn", "")],
    ):
        frames = b"".join(zstd.compress(json.dumps(record).encode() + b"\n") for record in records)
        write(home / ".dsh/sessions/p" / records[0]["id"] / "session.v4.jsonl.zstd", frames[:-5])
    assert khipu("learn", "--yes")["unreadable"] == 3
    entries = khipu("past", "--show", "s")["entries"]
    assert [(e["kind"], e["subagent"]) for e in entries] == [("failed", False), ("ran", True)]


def test_codexs_older_rollouts_are_learned(khipu, home, project):
    def item(kind, **values):
        return {"type": "response_item", "payload": {"type": kind, **values}}

    def call(name, tool, arguments, output):
        yield item("function_call", call_id=name, name=tool, arguments=json.dumps(arguments))
        yield item("function_call_output", call_id=name, output=output)

    wrapped = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    records = [
        {"type": "session_meta", "payload": {"id": "old", "cwd": str(project)}},
        item("message", role="user", content=[{"type": "input_text", "text": "Build."}]),
        *call("1", "shell", {"command": ["bash", "-lc", "make all"]}, wrapped),
        *call(
            "2", "shell_command", {"command": "make"}, "Exit code: 0\nWall time: 1 s\nOutput:\nok"
        ),
        *call(
            "3",
            "exec_command",
            {"cmd": "make test"},
            "Process running with session ID 7\nOutput:\n",
        ),
        *call("4", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nred"),
    ]
    write(home / ".codex/archived_sessions/rollout-old.jsonl", "\n".join(map(json.dumps, records)))
    assert khipu("learn", "--yes")["unreadable"] == 0
    assert [(e["kind"], e["text"]) for e in khipu("past", "--show", "old")["entries"]] == [
        ("person", "Build."),
        ("failed", "make all\nno rule"),
        ("ran", "make"),
        ("failed", "make test\nred"),
    ]


def test_a_session_is_not_named_after_words_that_say_nothing(khipu, transcript):
    transcript().say("continue").answer("Done.").say("Tune the walrus cache.")
    khipu("learn", "--yes")
    assert khipu("past", "walrus")[0]["title"] == "Tune the walrus cache."
