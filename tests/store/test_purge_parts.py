"""A part of a memory is purged only where it is surely the memory's."""

from tests.support.disk import files_holding
from tests.support.hooks import Hooked
from tests.support.repositories import new_repository
from tests.support.transcripts import Transcript

PULL = "git pull --rebase origin main"


def test_its_everyday_steps_stay_in_other_talk_and_in_commands(khipu, home, project, tmp_path):
    blog = new_repository(tmp_path / "blog")
    own = Transcript(home, project).say("记得客户的数据库在内网，别连").ran(PULL)
    other = Transcript(home, blog).say(f"改好了，先跑一下测试再说，然后 {PULL}").ran(PULL)
    khipu("learn", "--yes")
    for text in (
        f"Release:\n1. {PULL}\n2. scp dist prod:/srv",
        "客户的数据库在内网。先跑一下测试。",
    ):
        khipu("purge", khipu("add", text)["id"], "--yes")
    khipu("learn", "--yes")
    assert "[purged]" not in khipu.text("past", "--show", other.id)
    shown = khipu.text("past", "--show", own.id)
    assert "记得[purged]，别连" in shown and PULL in shown


def test_a_telling_title_goes_and_a_topic_stays(khipu, root, home, project):
    titles = ["Globex is buying Initech for 40 million", "Run a schema migration"]
    Transcript(home, project).say(f"Note that {titles[0]}, then run a schema migration.")
    khipu("learn", "--yes")
    for title in titles:
        khipu("purge", khipu("add", "Under embargo.", "--title", title)["id"], "--yes")
    assert files_holding(root, "Globex") == [] and files_holding(root, "run a schema migration")


def test_khipus_own_call_and_listing_lose_it(khipu, root, project):
    session = Hooked(project)
    for text in ("Okapi is fired.", "Our customer Okapi " + "must never be written to again, " * 9):
        name = khipu("add", text)["id"]
        session.ran(f"khipu add '{text}'", "Saved")
        session.ran("khipu list", khipu.text("list"))
        khipu("purge", name, "--yes")
        assert files_holding(root, "Okapi") == []


def test_forgetting_names_a_request_that_was_captured_there(khipu, project):
    session = Hooked(project)
    session.say("Remember: always bill in euros."), session.stop()
    (waiting,) = khipu("review")
    assert waiting["id"] in khipu.text("past", "--forget", session.id)
