"""Inputs on which the fuzzer found a fault, with the right value for each."""

import json
import sqlite3
from contextlib import closing

import pytest

from khipu import secrets
from tests.fuzz import seeds
from tests.fuzz.language import TOKEN, Commands
from tests.hosts.test_descriptions import unpacked
from tests.support.disk import snapshot, write
from tests.support.hooks import Hooked
from tests.support.transcripts import Transcript, stumble


@pytest.mark.parametrize("count", [2, 12])
def test_masking_twice_changes_nothing_more(count):
    masked = secrets.mask(
        "トークンemqp2@:d@h" + "{}@tcp(d(}@tcp}@tcp(dp:" * count + "{}mmmmm2= do\nnext"
    )
    assert secrets.mask(masked) == masked and masked.endswith("\nnext")
    assert "secret" not in masked.replace(secrets.MASK, "") and "]]" not in masked


def test_a_secret_in_utf_16_is_kept_nowhere(talk, store, root):
    printed = f"token {TOKEN}".encode("utf-16-le").decode()
    talk.ran("wsl --status", printed)
    assert store.add(printed).body == "token [secret]"
    assert not any(
        b"aB3dE6" in data.replace(b"\0", b"") for data in snapshot(root, skip="").values()
    )


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("| 甲 | 乙 |", "| 甲 | shell |"),
        ("a" * 250, "error: it has refused"),
        (
            "error: a hook has sign in _SIGa SN hoon has refused",
            f"error: a hook {'v' * 56}has refused",
        ),
    ],
)
def test_a_lesson_is_a_sound_note_whatever_has_failed(talk, workspace, line, output):
    talk.ran(line, output, 1), talk.ran(f"{line} --offline", "3 passed"), talk.end_turn()
    assert len(list(workspace.root.glob("projects/*/*.md"))) == 1
    assert workspace.catalog.problems() == []


@pytest.mark.parametrize(
    "text", ['[[hooks]] # mine\r\nevent = "Stop"\r\n# end', "a = nan\n\n\n", "a = 1\r\nb = 2\n"]
)
def test_toml_ends_as_it_did(khipu, home, text):
    file = write(home / ".kimi-code/config.toml", text)
    khipu("install", "kimi")
    assert khipu("install", "kimi")["changes"] == []
    khipu("uninstall", "kimi")
    assert file.read_bytes() == text.encode()


def test_a_yaml_key_that_only_starts_like_khipus_stays(khipu, home):
    file = write(home / ".hermes/config.yaml", text := "memory:\n  provider:old: a\n")
    khipu("install", "hermes"), khipu("uninstall", "hermes")
    assert file.read_text("utf-8") == text


def test_a_yaml_section_that_is_text_is_left_alone(khipu, home):
    write(home / ".hermes/config.yaml", "memory:\n  provider:'' #\n")
    assert "unexpected shape" in khipu.fails("install", "hermes")


@pytest.mark.parametrize("name", ["a\udcae", 7, ["a"]])
def test_a_session_of_any_name_can_be_shown(khipu, home, project, name):
    record = {"projectHash": "a", "sessionId": name}
    said = {"type": "user", "id": 1, "content": "Feed the walrus."}
    write(home / ".gemini/tmp/a/chats/session-1.jsonl", f"{json.dumps(record)}\n{json.dumps(said)}")
    khipu("learn", "--yes")
    (hit,) = khipu("past", "walrus", "--all-scopes")
    assert khipu("past", "--show", hit["session"])["entries"][0]["text"] == "Feed the walrus."


@pytest.mark.parametrize("folder", ["/a\0b", "/a\udcfa", ["/a"]])
def test_a_session_in_any_folder_teaches(khipu, home, folder):
    session = Transcript(home, "FOLDER")
    text = stumble(session).file.read_text("utf-8")
    write(session.file, text.replace('"FOLDER"', json.dumps(folder)))
    assert [project["lessons"] for project in khipu("learn", "--yes")["projects"]] == [1]


@pytest.mark.parametrize("time", ["yesterday", 1e308])
def test_a_database_with_odd_times_is_learned(khipu, time):
    (file,) = unpacked("hermes").files()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE messages SET timestamp = ? WHERE role = 'user'", [time])
    assert khipu("learn", "--yes")["unreadable"] == 1


def test_a_mistyped_record_of_khipus_own_costs_only_itself(khipu, home, project, root):
    Transcript(home, project).say("Feed the walrus.")
    khipu("learn", "--yes")
    khipu("add", "Staging is on port 8443.")
    session = Hooked(project)
    session.start(), stumble(session)
    call = {"tool": "a", "category": "shell", "outcome": "failed", "subject": "", "commands": ["a"]}
    odd = [
        {"event": "CallFinished", "call": call},
        {"event": "TurnEnded", "at": 1.5},
        {"sent": "", "warned": 1.5},
        {"forgotten": "a", "entries": 1},
        {"kind": "person", "text": "a", "id": 10**30},
    ]
    for file in (
        *root.glob(".local/sessions/*"),
        *root.glob(".past/*.jsonl"),
        root / ".past/left-out.jsonl",
    ):
        with open(file, "a", encoding="utf-8") as log:
            log.writelines(f"{json.dumps(record)}\n" for record in odd)
    session.say("Which port?"), session.stop()
    assert len(khipu("lessons")) == len(khipu("past", "walrus")) == 1
    assert khipu("learn", "--yes")["problems"] == []


def test_forgetting_all_takes_a_digest_whose_head_is_damaged(khipu, home, project, root):
    Transcript(home, project).say("Feed the walrus.")
    khipu("learn", "--yes")
    (file,) = root.glob(".past/*.jsonl")
    write(file, file.read_bytes()[5:])
    khipu("past", "--forget", "all")
    assert not file.exists()


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("K_UDB_URLiRLcrfailedEo0mi4rtificater:'", "K=dnrn`efailingB_URL/ollout -q"),
        (
            ":yKsign in _SIGNSKKKKKKKKKKKKKKKKKKKKKKKKKK\x0bKnsKKKKKKKKKKKKKKKKKthon -m app.cli",
            "python -m \x0bKnsKKKKKKKKKKKKKKKKKthon -m app.cli",
        ),
    ],
)
def test_no_line_of_a_lessons_header_looks_like_a_secret_or_is_broken(line, output):
    Commands(None)(seeds.joined(line, output))


def test_an_answer_that_is_empty_once_cleaned_is_no_entry(khipu, home, project, root):
    Transcript(home, project).say("Feed the walrus.").answer("\x1b[0m")
    khipu("learn", "--yes")
    (file,) = root.glob(".past/*.jsonl")
    assert len(file.read_bytes().splitlines()) == 2
