"""A purge takes what repeats the memory, and nothing else. What stays is named."""

import shutil
from pathlib import Path

import pytest

from khipu.cli import lifecycle as commands
from tests.support.disk import files_holding, snapshot, write
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository
from tests.support.transcripts import Transcript


def said(khipu, session):
    return [entry["text"] for entry in khipu("past", "--show", session.id)["entries"]]


def purge(khipu, text, *options):
    return khipu.text("purge", khipu("add", text, *options)["id"], "--yes")


def kept_of_sessions(root):
    folders = (".past", ".local/sessions", ".local/lessons")
    files = {name: data for f in folders for name, data in snapshot(root / f, skip="").items()}
    return {name: data for name, data in files.items() if name != "left-out.jsonl"}


@pytest.mark.parametrize(
    "text",
    [
        "Marta's invoices are late; upload her contract by Friday.",
        "Postgres holds the invoices.",
        "张伟的发票还没有上传。",
        "Use tabs.",
        "yes",
        "好的",
        "The upload port is 80.",
        "Steps:\n```\nmake test-upload\n```\nThanks.",
    ],
)
def test_talk_that_only_shares_words_stays(khipu, home, root, tmp_path, text):
    shop = new_repository(tmp_path / "shop")
    past, live = Transcript(home, shop), Hooked(shop)
    live.start()
    for session in (past, live):
        for line in (
            "The invoices live in Postgres.",
            "yes",
            "好的",
            "发票上传超时了。",
            "Use tabs.",
        ):
            session.say(line)
        session.say("The upload port is 8080. The upload port is 80.5. Steps: none. Thanks.")
        session.ran("make test-upload", "3 passed")
    live.stop()
    khipu("learn", "--yes")
    before = kept_of_sessions(root)
    purge(khipu, text)
    assert kept_of_sessions(root) == before


@pytest.mark.parametrize(
    ("text", "repeated", "left"),
    [
        ("The door code is PLUM.", "Hi, THE door\n  code is `plum`! Bye.", "Hi, [purged]`! Bye."),
        (
            "门禁密码是 8842，别外传。",
            "记住：门禁密码是８８４２, 别外传。谢谢",
            "记住：[purged]。谢谢",
        ),
        ("Ask Marta. Her dog is called Quetzal.", "So her dog is called Quetzal?", "So [purged]?"),
        (
            "1. The vault lies under\nthe old boathouse.",
            "The vault lies under the old boathouse",
            "[purged]",
        ),
        ("Use tabs.", "We use tabs here. Use tabs. Now go.", "We use tabs here. [purged]. Now go."),
    ],
)
@pytest.mark.parametrize("learned", ["before", "after"])
def test_only_the_passage_goes(khipu, home, project, root, text, repeated, left, learned):
    past, live = Transcript(home, project).say(repeated).answer("Noted."), Hooked(project)
    live.start(), live.say(repeated)
    if learned == "before":
        khipu("learn", "--yes")
    purge(khipu, text)
    assert len(files_holding(root / ".local/sessions", left)) == 1
    for _ in range(2):
        khipu("learn", "--yes")
        assert said(khipu, past) == [left, "Noted."]
        shutil.rmtree(root / ".local")


def test_the_quote_the_commands_and_what_the_model_was_told_go(khipu, talk, root):
    talk.say("Fix the build. From now on always call the vault quetzalcoatl.")
    talk.ran("echo always call the vault quetzalcoatl && ls", "Always call the vault quetzalcoatl")
    quote = '"From now on always call the vault quetzalcoatl."'
    saved = talk.write("Narwhal", "Always call the vault quetzalcoatl.", quote)
    khipu("add", "Seals are grey.")
    talk.ran("khipu list", khipu.text("list"))
    talk.ran("khipu show", khipu.text("show", saved["id"]))
    assert "Narwhal" in "".join((other := talk.anew()).say("What now?"))
    khipu("purge", saved["id"], "--yes")
    assert files_holding(root, "quetzalcoatl") == files_holding(root, "arwhal") == []
    seen = talk.conversation.observed()
    assert seen.said == ["Fix the build. [purged]."] and len(seen.calls) == 3
    assert "Seals are grey." in other.conversation.told.in_view().blocks[0]


def test_the_question_says_how_much_goes(khipu, home, project, root, monkeypatch):
    text = "The door code is PLUM."
    Transcript(home, project).say(text).answer(f"Noted: {text}")
    khipu("learn", "--yes")
    Hooked(project).say(text)
    name = khipu("add", text)["id"]
    before, amount = kept_of_sessions(root), "3, in digests (1) and live logs (1)"
    assert amount in khipu.fails("purge", name)
    monkeypatch.setattr(commands, "has_terminal", lambda: True)
    asked = khipu.run("purge", name, stdin=b"n\n").err
    assert asked.index(amount) < asked.index("for good?") and kept_of_sessions(root) == before
    khipu.text("purge", name, stdin=b"y\n")
    assert files_holding(root, "PLUM") == []


@pytest.mark.parametrize("title", [(), ("--title", "Door")])
@pytest.mark.parametrize(
    "steps",
    [
        [("discard",)],
        [("edit", "--body", "The door code is MEDLAR."), ("accept",)],
        [("edit", "--title", "Gate"), ("discard",)],
        [("discard",), ("edit", "--title", "Gate", "--body", "MEDLAR")],
    ],
)
def test_a_replacement_is_known_by_id(khipu, root, title, steps):
    name = khipu("add", "The door code is PLUM.", *title)["id"]
    khipu.run("--agent", "edit", name, "--body", "It has changed to QUINCE.")
    (candidate,) = khipu("list", "--status", "pending")
    for verb, *options in steps:
        khipu(verb, candidate["id"], *options)
    assert candidate["id"] in khipu.fails("purge", name)
    khipu("purge", name, "--yes")
    assert [f for w in ("PLUM", "QUINCE", "quince", "MEDLAR") for f in files_holding(root, w)] == []


@pytest.mark.parametrize("verb", ["discard", "accept"])
def test_what_would_only_supersede_it_is_a_memory_of_its_own(khipu, talk, verb):
    name = khipu("add", "The door code is PLUM.", "--title", "Door")["id"]
    own = talk.write("Badges", "Everyone has a badge now.", "a guess", supersedes=name)["id"]
    khipu("edit", own, "--tag", "office")
    khipu(verb, own)
    khipu("purge", name, "--yes")
    assert khipu("show", own)["body"] == "Everyone has a badge now."


def test_what_superseded_an_untitled_memory_by_becoming_its_text_goes(khipu, talk, root):
    name = khipu("add", "The door code is PLUM.")["id"]
    draft = talk.write("Badges", "Everyone has a QUINCE badge.", "a guess", supersedes=name)["id"]
    khipu("accept", draft)
    khipu("purge", name, "--yes")
    assert files_holding(root, "QUINCE") == []


def test_the_captured_wish_that_became_the_memory_goes(khipu, talk, root):
    wish = "Remember that we call the vault quetzalcoatl."
    talk.say(wish), talk.end_turn()
    assert len(khipu("list", "--status", "pending")) == 1
    saved = talk.write("Vault", "We call the vault quetzalcoatl.", f'"{wish}"')
    khipu("purge", saved["id"], "--yes")
    assert files_holding(root, "quetzalcoatl") == []


def test_whatever_stays_is_named(khipu, project, root, tmp_path):
    text = "The door code is PLUM."
    name = khipu("add", text, "--title", "Door", "--kind", "rule")["id"]
    shared = khipu("share", name)["path"]
    khipu.text("instructions", "--write")
    longer = khipu("add", f"Come at nine. {text}", "--title", "Visits")["id"]
    earlier = khipu("add", text.upper(), "--title", "Office")["id"]
    khipu("edit", earlier, "--body", "Ring the bell.")
    deleted = khipu("add", f"{text} Or knock.", "--title", "Knocking")
    Path(deleted["path"]).unlink()
    stray = write(root / "scratch.txt", text)
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    khipu("sync", tmp_path / "remote.git")
    notes = khipu.text("purge", name, "--yes")
    named = (shared, project / "AGENTS.md", longer, earlier, deleted["id"], stray, "sync.git")
    assert [one for one in named if str(one) not in notes] == []
    assert khipu("show", longer)["body"].endswith(text)
