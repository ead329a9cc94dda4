"""A value that a session has masked once is masked wherever that session repeats it."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from khipu.agent.conversation import Conversation
from khipu.compat import tools
from khipu.past import digests, masking
from tests.support.disk import files_holding
from tests.support.hooks import Hooked

VALUE = "MadeUp" + "Moss2718"


def holding(root):
    """The index keeps its terms in lower case."""
    return files_holding(root, VALUE) + files_holding(root, VALUE.lower())


def use_bare(session):
    """It teaches a lesson, and a command of the project."""
    session.ran(f"cargo build --fast {VALUE}", "error: unexpected argument '--fast' found", 1)
    session.ran(f"cargo build --release {VALUE}", f"Finished as {VALUE} in 3s")


def call(workspace, session, project, tool, **arguments):
    return json.loads(tools.call(Conversation(workspace, session.id, project), tool, arguments))


def answer(session):
    (session.stop if isinstance(session, Hooked) else session.answer)(f"The password is {VALUE}.")


TELLINGS = {
    "prompt": lambda session: session.say(f"数据库密码是 {VALUE}"),
    "command": lambda session: session.ran(f"PGPASSWORD={VALUE} psql"),
    "output": lambda session: session.ran("cat .env", f"DB_PASSWORD={VALUE}"),
    "url": lambda session: session.ran(f"psql postgres://a:{VALUE.replace('U', '%55')}@db/x"),
    "file": lambda session: session.call("Read", {"file_path": ".env"}, f"DB_PASSWORD={VALUE}"),
    "write": lambda session: session.call(
        "Write", {"file_path": ".env", "content": f"DB_PASSWORD={VALUE}"}, "done"
    ),
    "tool": lambda session: session.call("mcp__db__connect", {"password": VALUE}, "done"),
    "answer": answer,
}


@pytest.mark.parametrize("tell", TELLINGS.values(), ids=TELLINGS)
def test_a_live_session_masks_it_before_and_after(tell, khipu, root, project):
    session = Hooked(project)
    session.say(f"Try {VALUE} first.")
    tell(session)
    use_bare(session)
    session.stop(f"{VALUE} works.")
    assert len(khipu("lessons")) == 1 and holding(root) == []


@pytest.mark.parametrize("tell", TELLINGS.values(), ids=TELLINGS)
def test_a_digest_masks_it_before_and_after(tell, khipu, transcript, root):
    session = transcript().say(f"Try {VALUE} first.")
    use_bare(session)
    tell(session)
    session.answer(f"{VALUE} works.").add("ai-title", "", aiTitle=f"Try {VALUE}")
    khipu("learn", "--yes")
    assert "Try [secret] first." in khipu.text("past", "--show", session.id)
    assert len(khipu("lessons")) == 1 and holding(root) == []


def test_a_digest_loses_it_when_the_session_grows_or_a_subagent_tells(khipu, transcript, root):
    for tells in (lambda session: session, lambda session: transcript(parent=session)):
        session = transcript().say(f"Try {VALUE} first.")
        khipu("learn", "--yes")
        assert holding(root)
        tells(session).say(f"The password is {VALUE}.")
        khipu("learn", "--yes")
        texts = [entry.text for entry in digests.entries(digests.file_of(root, session.id))]
        assert texts == ["Try [secret] first.", "The password is [secret]."]
        assert holding(root) == []


def test_hooks_in_processes_of_their_own_share_no_quick_hash_of_it(root, project):
    for more in (
        {"prompt": f"The password is {VALUE}."},
        {"prompt": f"Pass {VALUE}x and\\n{VALUE}.", "agent_id": "a1"},
    ):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project)}
        command = [sys.executable, "-m", "khipu", "hook"]
        subprocess.run(command, input=json.dumps(event | more), text=True, check=True)
    assert files_holding(root, f"{VALUE}x and\\\\n[secret].")
    for name in ("md5", "sha1", "sha256"):
        assert files_holding(root, hashlib.new(name, VALUE.encode()).hexdigest()[:12]) == []


def test_a_models_write_loses_it_and_is_still_verified(workspace, root, project):
    session = Hooked(project)
    session.say(f"The password is {VALUE}.")
    session.ran(command := f"./seed.sh {VALUE}", "seeded 3 shops")
    written = {"topic": "Seeding", "content": f"`{command}` seeds the shops.", "evidence": command}
    assert call(workspace, session, project, "memory_write", **written)["trust"] == "verified"
    call(workspace, session, project, "memory_remember", content=f"Seed with {VALUE}.")
    assert holding(root) == []


def test_what_earlier_turns_have_kept_loses_it_too(khipu, workspace, root, project):
    session = Hooked(project)
    use_bare(session)
    session.stop()
    command = f"cargo build --release {VALUE}"
    written = {"topic": f"Build {VALUE}", "content": f"`{command}` builds.", "evidence": command}
    name = call(workspace, session, project, "memory_write", **written)["id"]
    assert VALUE in khipu.text("export")
    session.say(f"By the way, the password is {VALUE}.")
    assert holding(root) == []
    assert not [file for file in root.rglob("*") if VALUE.lower() in file.name.lower()]
    assert khipu("show", name)["trust"] == "verified" and len(khipu("lessons")) == 1


def test_an_everyday_word_is_masked_only_where_it_is_the_password(khipu, transcript, root, project):
    said = "Start postgres, and run 123456 as administrator."
    for session in (transcript(), Hooked(project)):
        session.ran("PGPASSWORD=postgres A_PASSWORD=123456 B_PASSWORD=administrator make")
        session.say(said)
    khipu("learn", "--yes")
    assert {name.split("/")[0] for name in files_holding(root, said)} == {".local", ".past"}
    assert files_holding(root, "PGPASSWORD=postgres") == []


def test_another_session_keeps_its_text(khipu, transcript, root, project):
    for session in (transcript(days_ago=11), Hooked(project)):
        session.say(f"The password is {VALUE}.")
    other = transcript().say(f"Rename {VALUE}.")
    Hooked(project).say(f"Delete {VALUE}.")
    khipu("learn", "--yes")
    assert VALUE in khipu.text("past", "--show", other.id) and files_holding(
        root, f"Delete {VALUE}"
    )


def test_forgetting_a_session_takes_its_marks(khipu, root, project):
    session = Hooked(project)
    session.say(f"The password is {VALUE}.")
    assert files_holding(root, '"sieve"')
    khipu("past", "--forget", session.id)
    assert files_holding(root, '"sieve"') == []


def test_digests_of_an_earlier_release_are_masked_anew(khipu, transcript, found, root):
    session = transcript().say("Feed the walrus.").answer("Fed.")
    khipu("learn", "--yes")
    file = digests.file_of(root, session.id)
    first, second = digests.entries(file)
    missed = [replace(first, text=f"walrus {VALUE}"), replace(second, text=f"SHOP_AUTH={VALUE}")]
    digests.rewrite(file, [digests.head(file), *missed])
    assert found("walrus") == [session.id]
    for _ in range(2):
        masking.mask_all(root)
        assert holding(root) == [] and found("walrus") == [session.id]
