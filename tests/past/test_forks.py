"""What a fork has copied counts once, and is forgotten with the session that it came from."""

import json
import shutil
from dataclasses import replace

import pytest

from khipu import clock
from khipu.past import digests
from tests.past.test_learn import met_in
from tests.support.disk import files_holding, snapshot, upgrade
from tests.support.forks import WRITERS, Branch
from tests.support.hooks import Hooked
from tests.support.transcripts import stumble

every_host = pytest.mark.parametrize("host", WRITERS)


@pytest.fixture
def family(tmp_path, project):
    def make(host):
        parent = Branch(host, tmp_path / "all/parent", project, clock.seconds() - clock.DAY)
        stumble(parent.turn("Why is the walrus 海象 late?", "The walrus overslept."), "--walrus")
        parent.ran("make test-walrus", "3 passed").add("assistant", "The walrus is up.")
        one = parent.fork("one").turn("Feed the penguin.", "Done.")
        return parent, one, parent.fork("second").turn("Feed the narwhal.", "Done.")

    return make


@pytest.fixture
def learn(khipu):
    return lambda *sessions: [khipu("learn", "--yes", one.folder) for one in sessions]


@every_host
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_copy_counts_once_and_goes_with_its_origin(
    khipu, family, learn, found, root, host, order
):
    parent, one, second = sessions = family(host)
    learn(*(sessions[number] for number in order))
    assert found("overslept") == [parent.id] and met_in(khipu) == [1]
    khipu("past", "--forget", parent.id)
    assert files_holding(root, "walrus") == files_holding(root, "海象") == []
    shutil.rmtree(parent.folder), shutil.rmtree(root / ".local")
    learn(one, second, late := one.fork("late").turn("Feed the puffin.", "Done."))
    assert files_holding(root, "walrus") == []
    own = [found(word) for word in ("penguin", "narwhal", "puffin")]
    assert own == [[one.id], [second.id], [late.id]]


@every_host
@pytest.mark.parametrize("is_learned", [True, False])
def test_forgetting_a_fork_leaves_its_origin(khipu, family, learn, found, root, host, is_learned):
    parent, one, _ = family(host)
    learn(*[parent] * is_learned, one)
    assert (parent.id in khipu.text("past", "--forget", one.id)) is is_learned
    learn(parent, one)
    assert files_holding(root, "penguin") == []
    if is_learned or host != "claude, unmarked":  # which of those two came first, nothing tells
        assert found("overslept") == [parent.id]


@every_host
def test_an_origin_that_is_forgotten_before_it_is_learned(
    khipu, family, found, project, root, host
):
    parent, one, _ = family(host)
    Hooked(project, session_id=parent.id).say("Hello.")
    khipu("past", "--forget", parent.id)
    khipu("learn", "--yes", parent.folder.parent)
    assert files_holding(root, "overslept") == [] and found("penguin") == [one.id]


@pytest.mark.parametrize("host", ["claude", "codex", "dsh", "hermes", "kimi", "pi"])
def test_an_origin_that_khipu_never_read(khipu, family, learn, found, root, host):
    parent, one, second = family(host)
    learn(one, second)
    assert len(found("overslept")) == 1 and met_in(khipu) == [1]
    khipu("past", "--forget", parent.id)
    assert files_holding(root, "walrus") == [] and found("penguin") == [one.id]


def test_a_copy_without_a_known_end_is_named_or_left_out(khipu, family, learn, root):
    parent, one, second = family("codex")
    learn(one)
    assert f"{one.id} was forked from it" in khipu.text("past", "--forget", parent.id)
    khipu("past", "--forget", one.id)
    shutil.rmtree(root)
    Hooked(parent.directory, session_id=parent.id).say("Hello.")
    khipu("past", "--forget", parent.id)
    assert learn(second)[0]["left_out"] == 1 and files_holding(root, "walrus") == []


@every_host
def test_the_same_words_elsewhere_are_no_copy(khipu, family, learn, found, tmp_path, host):
    parent, *_ = family(host)
    other = Branch(host, tmp_path / "other", parent.directory, parent.started + 500)
    stumble(other.turn("Why is the walrus 海象 late?", "The walrus overslept."), "--walrus")
    learn(parent, other)
    assert met_in(khipu) == [2]
    khipu("past", "--forget", parent.id)
    assert found("overslept") == [other.id] and met_in(khipu) == [1]


@pytest.mark.parametrize("goes_on_under", ["its own id", "the old id"])
def test_a_resumed_session_keeps_what_it_has_added(khipu, transcript, found, root, goes_on_under):
    first, resumed = transcript().say("Feed the walrus."), transcript(days_ago=5)
    shutil.copy(first.file, resumed.file)
    if goes_on_under == "the old id":
        resumed.fixed = first.fixed
    else:
        first.file.unlink()
    resumed.say("Feed the penguin.")
    khipu("learn", "--yes")
    khipu("past", "--forget", first.id)
    assert files_holding(root, "walrus") == [] and found("penguin") == [resumed.id]


def test_a_session_that_was_resumed_twice_loses_only_its_own_part(khipu, transcript, found):
    sessions = [transcript().say("Feed the walrus.")]
    for days_ago, word in ((6, "penguin"), (3, "narwhal")):
        sessions.append(transcript(days_ago=days_ago))
        shutil.copy(sessions[-2].file, sessions[-1].file)
        sessions[-1].say(f"Feed the {word}.")
    for session in reversed(sessions):
        khipu("learn", "--yes", session.file)
    khipu("past", "--forget", sessions[0].id)
    hits = [found(word) for word in ("walrus", "penguin", "narwhal")]
    assert hits == [[], [sessions[1].id], [sessions[2].id]]


def test_a_lesson_that_others_met_too_loses_its_calls_and_is_named(khipu, transcript, root):
    doomed = transcript().ran("cargo build --fast", "error: unexpected argument '--fast' found", 1)
    doomed.ran("cargo build --release # for the walrus", "Finished the walrus")
    stumble(transcript(days_ago=5))
    khipu("learn", "--yes")
    (lesson,) = khipu("lessons")
    assert f"The lesson {lesson['id']} stays" in khipu.text("past", "--forget", doomed.id)
    assert files_holding(root, "walrus") == [] and met_in(khipu) == [1]


def test_a_memory_that_it_saved_is_named(khipu, talk):
    talk.say("Remember that we deploy on Fridays.")
    saved = talk.write("Deploys", "We deploy on Fridays.", '"we deploy on Fridays"')
    assert f"The memory {saved['id']}" in khipu.text("past", "--forget", talk.session)


def as_in_format_1(khipu, root, sessions):
    """Each digest has all its talk under ids of its own, and names no origin."""
    for number, session in enumerate(sessions):
        store = session.folder.with_name(f"store-{number}")
        khipu("--store", store, "learn", "--yes", session.folder)
        file = digests.file_of(store, session.id)
        entries = [replace(e, id=e.id + number + 1, origin="") for e in digests.entries(file)]
        digests.rewrite(
            root / ".past" / file.name, [replace(digests.head(file), origin=""), *entries]
        )


@pytest.mark.parametrize("host", ["codex", "hermes", "kimi", "opencode", "pi"])
def test_old_digests_of_forks_can_be_forgotten(khipu, family, found, root, tmp_path, host):
    parent, one, second = sessions = family(host)
    other = Branch(host, tmp_path / "other", parent.directory, parent.started + 5000)
    as_in_format_1(khipu, root, [*sessions, other.turn(*(s.text for s in parent.steps[:2]))])
    upgrade(root)
    converted = snapshot(root)
    upgrade(root)
    assert snapshot(root) == converted
    khipu("past", "--forget", parent.id)
    assert found("walrus") == [other.id]
    assert (found("penguin"), found("narwhal")) == ([one.id], [second.id])
    khipu("learn", "--yes", one.folder)
    assert found("walrus") == [other.id]


def test_old_digests_are_mended_by_the_next_learn(khipu, family, found, root):
    parent, one, _ = sessions = family("codex")
    as_in_format_1(khipu, root, sessions)
    file = digests.file_of(root, parent.id)
    file.write_bytes(file.read_bytes().replace(b"The walrus is up.", b"[purged]"))
    before = khipu("past", "--show", parent.id)
    khipu("learn", "--yes", *(session.folder for session in sessions))
    assert found("overslept") == [parent.id] and khipu("past", "--show", parent.id) == before
    assert len(khipu("past", "--show", one.id)["entries"]) == 2
    assert json.dumps(before).count("[purged]") == 1 and files_holding(root, "is up") == []
