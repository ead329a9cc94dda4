import shutil
import subprocess

from tests.support.disk import files_holding
from tests.support.hooks import Hooked
from tests.support.transcripts import stumble

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_a_digest_is_masked_and_holds_no_files(khipu, transcript, root):
    session = transcript().say(f"Use {TOKEN} now.").answer(f"I used {TOKEN}.")
    session.ran(f"gh auth {TOKEN}", f"bad token {TOKEN}", 1)
    session.call("Read", {"file_path": "notes"}, "a private narwhal")
    session.call("Write", {"file_path": "notes", "content": "another narwhal"})
    session.add("ai-title", "", aiTitle=f"Log in with {TOKEN}")
    khipu("learn", "--yes")
    assert khipu("past", "--show", session.id)["title"] == "Log in with [secret]"
    assert files_holding(root, TOKEN[4:]) == files_holding(root, "narwhal") == []


def test_digests_are_neither_synced_nor_exported(khipu, transcript, root, tmp_path):
    transcript().say("Feed the walrus.")
    khipu("learn", "--yes")
    assert (root / ".past/.gitignore").read_text() == "*\n"
    khipu("add", "Seals are grey.")
    git = ["git", "--git-dir", remote := str(tmp_path / "remote.git")]
    subprocess.run([*git, "init", "-q", "--bare"], check=True)
    khipu("sync", remote)
    pushed = subprocess.check_output([*git, "log", "--all", "-p"], text=True)
    for text in (pushed, khipu.text("export")):
        assert "Seals" in text and "walrus" not in text and ".past" not in text


def test_a_forgotten_session_leaves_every_file_for_good(khipu, transcript, found, root, project):
    doomed = transcript().say("The walrus is secret.")
    live = Hooked(project, session_id=doomed.id)
    live.start()
    live.say("The walrus is secret.")
    for session in (doomed, live):
        stumble(session, "--walrus")
        stumble(session)
        session.ran("make test-walrus", "3 passed")
    live.stop()
    transcript(parent=doomed).say("Ask about the walrus.")
    Hooked(project, session_id=doomed.id, agent_id="a1").say("Ask about the walrus.")
    other = stumble(transcript(days_ago=5).say("The seal is public."))
    khipu("learn", "--yes")
    assert len(khipu("lessons")) == 2 and "Only a person" in khipu.fails(
        "--agent", "past", "--forget", "all"
    )

    assert khipu("past", "--forget", doomed.id[:8])["sessions"] == [doomed.id]
    assert files_holding(root, "walrus") == files_holding(root, doomed.id) == []
    assert len(khipu("lessons")) == 1
    resumed = transcript()
    shutil.copy(doomed.file, resumed.file)
    resumed.say("The penguin is public.")
    doomed.say("More on the walrus.")
    shutil.rmtree(root / ".local")
    khipu("learn", "--yes")
    assert files_holding(root, "walrus") == []
    assert (found("seal"), found("penguin")) == ([other.id], [resumed.id])

    khipu("past", "--forget", "all")
    khipu("learn", "--yes")
    assert files_holding(root, "seal") == files_holding(root, "penguin") == []


def test_a_session_can_be_forgotten_before_it_is_learned(khipu, transcript, root, project):
    session = transcript().say("The walrus is secret.")
    Hooked(project, session_id=session.id).say("The walrus is secret.")
    khipu("past", "--forget", session.id)
    assert khipu("learn", "--yes")["left_out"] == 1 and files_holding(root, "walrus") == []


def test_a_purge_takes_only_its_own_words_from_the_digests(khipu, transcript, found, root):
    session = transcript().say("The vendor's discount code is PLUMBUS. Also fix the walrus.")
    session.answer("So the vendor's discount code is plumbus.")
    others = [transcript().say(f"Review the code of part {n}.").id for n in range(4)]
    khipu("learn", "--yes")
    name = khipu("add", "The vendor's discount code is PLUMBUS.")["id"]
    assert "transcripts still hold" in khipu.text("purge", name, "--yes")
    assert files_holding(root, "plumbus") == files_holding(root, "PLUMBUS") == []
    session.say("Thanks.")
    shutil.rmtree(root / ".local")
    khipu("learn", "--yes")
    assert files_holding(root, "PLUMBUS") == []
    assert found("walrus") == [session.id] and sorted(found("code")) == sorted(others)


def test_a_purge_holds_for_a_session_that_khipu_never_saw(khipu, transcript, found, root):
    session = transcript().say("Fix the walrus. The vendor's discount code is PLUMBUS.")
    khipu("purge", khipu("add", "The vendor's discount code is PLUMBUS.")["id"], "--yes")
    khipu("learn", "--yes")
    assert files_holding(root, "PLUMBUS") == [] and found("walrus") == [session.id]
