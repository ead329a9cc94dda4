"""Two sessions with one id in two projects stay two."""

import shutil

import pytest

from khipu import clock
from khipu.sessions.log import SessionLog
from tests.support.disk import files_holding
from tests.support.forks import Branch
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository
from tests.support.transcripts import stumble

ID = "0b0b0b0b-0b0b-4b0b-8b0b-0b0b0b0b0b0b"


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop")


@pytest.fixture
def past(tmp_path):
    started = clock.seconds() - clock.DAY

    def make(directory, word, host="claude"):
        session = Branch(host, tmp_path / "all" / word, directory, started, id=ID)
        return stumble(session.turn("Hello.", f"Feed the {word}."), f"--{word}")

    return make


@pytest.mark.parametrize("host", ["claude", "codex"])
@pytest.mark.parametrize("goes", ["walrus", "narwhal"])
def test_their_digests_stay_two(khipu, past, found, project, shop, root, tmp_path, host, goes):
    places = {"walrus": project, "narwhal": shop}
    for word, place in places.items():
        past(place, word, host)
    khipu("learn", "--yes", tmp_path / "all")
    for word in reversed(places):  # the digests begin in one order, and the logs in the other
        live = Hooked(places[word], session_id=ID)
        live.start(), live.say(f"Feed the {word}.")
    assert (found("walrus"), found("narwhal"), found("narwhal", at=shop)) == ([ID], [], [ID])
    for word, place in places.items():
        said = [entry["text"] for entry in khipu("past", "--show", ID, at=place)["entries"]]
        assert said[:2] == ["Hello.", f"Feed the {word}."] and len(said) == 4
    assert f"{ID}@" in khipu.fails("past", "--forget", ID, at=tmp_path)

    khipu("past", "--forget", ID, at=places.pop(goes))
    ((stays, place),) = places.items()
    assert files_holding(root, goes) == [] and files_holding(root / ".local/sessions", stays)
    assert len(khipu("lessons", at=place)) == 1
    shutil.rmtree(root / ".local")
    khipu("learn", "--yes", tmp_path / "all")
    assert files_holding(root, goes) == [] and found(stays, at=place) == [ID]


def test_one_is_learned_after_the_other_was_forgotten(khipu, past, found, project, shop):
    khipu("learn", "--yes", past(project, "walrus").folder)
    khipu("past", "--forget", ID)
    khipu("learn", "--yes", past(shop, "narwhal").folder)
    assert found("narwhal", at=shop) == [ID]


def test_a_session_whose_project_gets_a_remote_stays_one(khipu, past, shop):
    khipu("learn", "--yes", (session := past(shop, "walrus")).folder)
    git(shop, "config", "remote.origin.url", "https://example.test/acme/moved.git")
    khipu("learn", "--yes", session.turn("Feed it again.", "Done.").folder)
    assert len(khipu("past", "feed", "--all-scopes")) == 1


def test_their_logs_and_what_they_were_told_stay_two(khipu, project, shop, root):
    khipu("add", "The walrus database listens on port 6543.", "--on-command", "psql*")
    khipu("add", "The narwhal database listens on port 7654.", at=shop)
    one, other = (Hooked(place, session_id=ID) for place in (project, shop))
    assert "6543" in one.start() and "7654" in other.start()
    one.fixed["cwd"] = str(new_repository(project / "tmp/demo"))
    for session, word in ((one, "penguin"), (other, "puffin")):
        assert session.say(f"Which port does the database listen on, {word}?") == ""
    assert len(SessionLog(root, ID).read().said) == 1
    khipu("past", "--forget", ID, at=shop)
    assert files_holding(root, "puffin") == [] and files_holding(root, "penguin")


def test_a_session_that_wanders_or_is_resumed_elsewhere_stays_one(project, shop, root):
    session = Hooked(project)
    session.start(), session.say("One.")
    session.fixed["cwd"] = str(shop)
    session.say("Two."), session.start("resume"), session.say("Three.")
    assert SessionLog(root, session.id).read().said == ["One.", "Two.", "Three."]
