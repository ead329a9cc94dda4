"""Off holds until a person ends it: wherever a session goes, and whatever changes around it."""

import json
import shutil
from uuid import uuid4

import pytest

from khipu import clock
from khipu.errors import Refused
from khipu.hosts import hooks
from khipu.memory import digest
from khipu.scope.location import locate
from tests.support.disk import delete_folder, files_holding, upgrade, write
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository
from tests.support.transcripts import Transcript, stumble

RULE = "Never push on Fridays."
REMOTE = "https://git.invalid/me/secret.git"


@pytest.fixture
def secret(khipu, home):
    folder = new_repository(home / "机密 work", REMOTE)
    khipu("add", RULE, "--scope", "global", "--on-command", "git push*")
    khipu("add", "Initech pays 900 a day.", "--title", "Rate", at=folder)
    khipu.text("off", at=folder)
    return folder


def is_on(folder):
    return RULE in Hooked(folder).start()


def learned(khipu, word):
    khipu("learn", "--yes")
    return [hit["session"] for hit in khipu("past", word, "--all-scopes")]


WAYS_IN = [
    ("Bash", {"command": "cd '{secret}' && ./okapi.sh"}),
    ("Bash", {"command": '(cd ~/"机密 work"/libs/parser; make okapi) | tail'}),
    ("Bash", {"command": 'cd "$HOME" && cd "机密 work" && make okapi'}),
    ("Bash", {"command": "git -C '../../家 home/机密 work' log --grep okapi"}),
    ("Bash", {"command": "cat ../../tree/okapi.txt"}),
    ("PowerShell", {"command": 'Set-Location "{secret}"; ./okapi.ps1'}),
    ("Read", {"file_path": "{secret}/okapi.txt"}),
    ("Write", {"file_path": "{secret}/libs/parser/new/a.txt", "content": "okapi"}),
    ("Grep", {"pattern": "okapi", "path": "../../clone"}),
]


@pytest.fixture
def checkouts(secret, tmp_path):
    new_repository(secret / "libs/parser", "https://git.invalid/other/parser.git")
    git(secret, "worktree", "add", "-q", tmp_path / "tree", "-b", "side")
    git(tmp_path, "clone", "-q", secret, "clone")
    new_repository(tmp_path / "again", "git@git.invalid:me/secret")
    new_repository(tmp_path / "again/vendor/lib")
    others = ("tree", "clone", "again", "again/vendor/lib")
    return [secret, secret / "libs/parser", *(tmp_path / name for name in others)]


def ways_in(secret):
    for tool, given in WAYS_IN:
        yield tool, {key: text.format(secret=secret.as_posix()) for key, text in given.items()}


def test_a_session_that_enters_stays_off_wherever_it_goes(khipu, project, root, secret, checkouts):
    sessions = []
    for tool, arguments in ways_in(secret):
        sessions.append(session := Hooked(project))
        assert RULE in session.start()
        session.send("PreToolUse", tool_name=tool, tool_input=arguments)
        session.call(tool, arguments, {"stdout": "okapi"})
    for folder in checkouts:
        assert not is_on(folder)
        sessions.append(session := Hooked(project))
        session.start()
        session.send("UserPromptSubmit", prompt="The codename is okapi.", cwd=str(folder))
    shutil.rmtree(root / ".local")
    for session in sessions:
        assert session.say("Back here: may I push the okapi?") == session.ran("git push") == ""
        stumble(session, "--okapi").stop("It is okapi.")
    assert files_holding(root, "okapi") == [] and is_on(project)

    assert "Khipu is on" in sessions[0].say("/memory on") and RULE in sessions[0].say("Go on.")
    assert sessions[1].say("Go on.") == ""
    khipu.text("on", at=secret)
    assert RULE in sessions[1].say("Go on.")


def test_a_session_that_only_comes_near_stays_on(project, secret, home):
    (home / "机密 work-2").mkdir()
    session = Hooked(project)
    session.start()
    for command in ("ls ~ ..", "cd ~/'机密 work-2'", "echo 机密 work", "curl https://a.invalid/b"):
        session.ran(command)
    assert RULE in session.start("compact")


@pytest.mark.parametrize("is_on_again", [False, True])
def test_learn_leaves_out_what_no_hook_saw(
    khipu, home, project, root, secret, checkouts, is_on_again
):
    def begun():
        return Transcript(home, project, days_ago=0).say("Look at the walrus.")

    for tool, arguments in ways_in(secret):
        begun().call(tool, arguments, "okapi").answer("It is okapi.")
    for folder in checkouts:
        begun().add("user", "The codename is okapi.", cwd=str(folder))
    parent = begun().answer("My helper says okapi.")
    Transcript(home, project, days_ago=0, parent=parent).call("Read", {"file_path": str(secret)})
    innocent = begun()
    if is_on_again:
        khipu.text("on", at=secret)
    assert learned(khipu, "walrus") == [innocent.id] and files_holding(root, "okapi") == []


@pytest.mark.parametrize("days", [-400, 400])
@pytest.mark.parametrize("moved_at", ["off", "talk", "on", "learn"])
def test_no_clock_undoes_it(khipu, home, project, root, later, days, moved_at):
    earlier = Transcript(home, project, days_ago=1000).say("An earlier walrus.")
    resumed = Transcript(home, project, days_ago=1000).say("A resumed walrus.")

    def talk():
        stumble(Transcript(home, project, days_ago=0).say("The okapi."), "--okapi")
        resumed.say("The okapi again.")

    steps = {"off": lambda: khipu.text("off"), "talk": talk, "on": lambda: khipu.text("on")}
    for name, step in (steps | {"learn": lambda: khipu("learn", "--yes")}).items():
        later(days * (name == moved_at))
        step()
        later(-days * (name == moved_at))
    assert learned(khipu, "walrus") == [earlier.id] and files_holding(root, "okapi") == []


def test_a_copy_from_elsewhere_is_known_by_its_times(khipu, home, project, tmp_path, later):
    copies = []
    for step in ("stats", "off", "on"):
        khipu.text(step)
        later(1)
        copies.append(Transcript(tmp_path / "copies", project, days_ago=0).say("A walrus."))
        later(1)
    assert khipu("learn", "--yes", tmp_path / "copies")["left_out"] == 1
    assert sorted(learned(khipu, "walrus")) == sorted([copies[0].id, copies[2].id])


@pytest.mark.parametrize("kind", ["plain", "repository", "remote"])
def test_it_follows_a_move_a_link_and_a_new_remote(khipu, tmp_path, root, kind):
    old, new, third = (tmp_path / name for name in ("old", "new", "third"))
    write(old / "notes.txt", "a") if kind == "plain" else new_repository(
        old, REMOTE * (kind == "remote")
    )
    khipu("add", RULE, "--scope", "global")
    khipu("add", "Initech pays 900.", at=old)
    khipu.text("off", at=old)
    if kind != "plain":
        git(old, "config", "remote.origin.url", "https://git.invalid/renamed.git")
        assert not is_on(new_repository(tmp_path / "clone", "https://git.invalid/renamed.git"))
    old.rename(new)
    assert not is_on(new)
    shutil.copytree(new, third)
    delete_folder(new)
    assert is_on(new_repository(tmp_path / "stranger"))
    (key,) = {project["key"] for project in khipu("projects") if project["memories"]}
    khipu("projects", "link", key, at=third)
    shutil.rmtree(root / ".local")
    assert not is_on(third)
    assert khipu.text("on", at=third) == "Khipu is on.\n" and is_on(third)


def test_on_in_a_nested_repository_leaves_the_one_around_it_off(khipu, secret):
    nested = new_repository(secret / "libs/parser")
    assert str(secret) in khipu.fails("on", at=nested) and not is_on(secret)


@pytest.mark.parametrize(
    "damaged",
    [
        lambda _: b"",
        lambda _: b"{}",
        lambda _: b"[1]",
        lambda data: data[: len(data) // 2],
        lambda data: b"\0" * len(data),
        lambda data: data.replace(b"true", b"false").replace(b"path:", b"path:/x"),
    ],
)
def test_a_damaged_record_stays_off(khipu, project, root, secret, damaged):
    (session := Hooked(project)).say("/memory off")
    for file in filter(lambda path: path.is_file(), (root / ".off").rglob("*")):
        file.write_bytes(damaged(file.read_bytes()))
    assert not is_on(secret) and "damaged" in khipu.text("doctor", at=secret)
    khipu.text("on", "--everywhere")
    assert is_on(project) and not is_on(secret) and session.say("The okapi.") == ""
    khipu.text("on", at=secret)
    session.say("/memory on")
    assert is_on(secret) and RULE in session.say("Go on.") and not files_holding(root, "okapi")


def test_a_model_elsewhere_cannot_reach_it(khipu, talk, home, root, secret):
    khipu.text("on", at=secret)
    past = Transcript(home, secret).say("Initech pays 900, I hear.")
    assert learned(khipu, "Initech") == [past.id]
    khipu.text("off", at=secret)
    rate = khipu("show", "Rate", at=secret)
    name, there = rate["id"], {"namespace": "secret"}
    own = khipu("add", "Ours is free.")["id"]
    for tool, arguments in (
        ("search", {"query": "Initech", **there}),
        ("search", {"query": "Initech", "past": True, **there}),
        ("list", there),
        ("index", there),
        ("write", {"topic": "New", "content": "A new one.", "evidence": "none", **there}),
        ("promote", {"name": own, "to_namespace": "secret"}),
        *((tool, {"name": name}) for tool in ("read", "history", "expand", "archive", "promote")),
        ("update", {"name": name, "content": "Changed."}),
        ("forget", {"id": name}),
        ("delete", {"id": name}),
        ("add", {"id": name, "title": "Mine", "content": "Taken."}),
    ):
        with pytest.raises(Refused, match="off for that project"):
            talk.call(tool, **arguments)
    everywhere = talk.call("search", query="Initech free", all_namespaces=True)
    assert [hit["id"] for hit in everywhere["results"]] == [own]
    for words in (
        ("show", name),
        ("show", name[:5]),
        ("history", name),
        ("list", "--all-scopes"),
        ("search", "Initech", "--all-scopes"),
        ("past", "Initech", "--all-scopes"),
        ("past", "--show", past.id),
        ("export",),
    ):
        assert "900" in khipu.text(*words) and "pays" not in khipu.run("--agent", *words).out
        assert "is off" in khipu.fails("--agent", *words, at=secret)
    assert khipu("show", name) == rate


def test_the_shell_and_the_resource_are_refused_in_a_conversation_that_is_off(project):
    (session := Hooked(project)).say("/memory off")
    for command in ("khipu --agent add okapi", "cd . && python -m khipu on", "sh -c 'khipu list'"):
        assert session.request(command)["permissionDecision"] == "deny"
    assert session.request("khipu check") == session.request("ls khipu") == {}
    read = {"tool_name": "ReadMcpResourceTool", "tool_input": {"uri": "khipu://index"}}
    assert session.reply("PreToolUse", **read)["permissionDecision"] == "deny"
    assert Hooked(project).reply("PreToolUse", **read) == {}


def test_a_fork_that_claude_code_writes_late_is_known_by_its_first_message(
    khipu, home, project, root
):
    khipu("add", RULE)

    def live(transcript):
        return Hooked(project, session_id=transcript.id, transcript_path=str(transcript.file))

    private, public = (Transcript(home, project).say(f"The {w}.") for w in ("okapi", "walrus"))
    live(private).say("/memory off")
    for origin in (private, public):
        session = live(fork := Transcript(home, project))
        assert session.start("fork") == session.say("Go on with the okapi.") == ""
        fork.file.write_text(origin.file.read_text("utf-8").replace(origin.id, fork.id), "utf-8")
        assert (RULE in session.say("Go on.")) == (origin is public)
    unseen = Transcript(home, project)
    unseen.file.write_text(private.file.read_text("utf-8").replace(private.id, unseen.id), "utf-8")
    fork.say("A seal.")
    assert learned(khipu, "seal") == [fork.id] and files_holding(root, "okapi") == []


def _codex(home, cwd, name, origin):
    meta = {"id": name, "cwd": cwd, "forked_from_id": origin}
    said = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "okapi"}]}
    records = [
        {"type": "session_meta", "payload": meta},
        {"type": "response_item", "payload": said},
    ]
    return home / f".codex/sessions/1/rollout-{name}.jsonl", records, "SessionStart"


def _pi(home, cwd, name, origin):
    header = {"type": "session", "id": name, "cwd": cwd, "timestamp": clock.now()}
    said = {"type": "message", "message": {"role": "user", "content": "okapi"}}
    records = [header | {"parentSession": f"/a/1Z_{origin}.jsonl"}, said]
    return home / f".pi/agent/sessions/a/2Z_{name}.jsonl", records, "session_start"


def _kimi(home, cwd, name, origin):
    folder = home / ".kimi-code/sessions/a" / name
    write(folder / "state.json", json.dumps({"id": name, "cwd": cwd, "forkedFrom": origin}))
    said = {"role": "user", "origin": {"kind": "user"}, "content": "okapi"}
    records = [
        {"type": "metadata", "protocol_version": "1"},
        {"type": "context.append_message", "message": said},
    ]
    return folder / "agents/main/wire.jsonl", records, "SessionStart"


def _qwen(home, cwd, name, origin):
    said = {"type": "user", "sessionId": name, "cwd": cwd, "forkedFrom": {"sessionId": origin}}
    records = [said | {"uuid": str(uuid4()), "message": {"parts": [{"text": "okapi"}]}}]
    return home / f".qwen/projects/a/chats/{name}.jsonl", records, "SessionStart"


@pytest.mark.parametrize("written", [_codex, _pi, _kimi, _qwen])
def test_a_fork_that_names_its_origin(khipu, home, project, root, written):
    khipu("add", RULE)
    (private := Hooked(project)).say("/memory off")
    origins = {"seen": private.id, "unseen": private.id, "twice": "unseen", "public": "other"}
    for name, origin in origins.items():
        file, records, start = written(
            home, str(project), f"fork-{name}", origin.replace("un", "fork-un")
        )
        write(file, "".join(json.dumps(record) + "\n" for record in records))
        if name in ("seen", "public"):
            event = {"hook_event_name": start, "session_id": f"fork-{name}", "cwd": str(project)}
            hooks.handle(None, event, written.__name__[1:])
            later_on = Hooked(project, session_id=f"fork-{name}").start("compact")
            assert (RULE in later_on) == (name == "public")
    assert learned(khipu, "okapi") == ["fork-public"]


def test_the_records_of_format_1_are_converted(khipu, home, project, root, tmp_path):
    khipu("add", RULE, "--scope", "global")
    other = new_repository(tmp_path / "other")
    during, passed, clean = (Transcript(home, other, days_ago=n).say("Walrus.") for n in (5, 2, 1))
    since, until = (clock.stamp(clock.seconds() - days * clock.DAY) for days in (6, 4))
    spans = [
        {"keys": [locate(project).key], "since": since, "until": ""},
        {"keys": ["everywhere"], "since": since, "until": until},
    ]
    write(root / ".off/spans.json", json.dumps({"spans": spans}))
    write(root / ".off/sessions" / digest(passed.id), "")
    (root / ".off/sessions" / digest("private")).write_bytes(b"off\n")
    for _ in range(2):
        upgrade(root)
    assert not is_on(project) and is_on(other) and during.file.exists()
    assert Hooked(other, session_id="private").start() == ""
    assert RULE in Hooked(other, session_id=passed.id).start()
    assert learned(khipu, "walrus") == [clean.id]
