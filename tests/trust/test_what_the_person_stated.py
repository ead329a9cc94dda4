"""A model changes nothing that the person stated, unless they ask."""

import pytest

from khipu import Refused

TRUE, FALSE = "The backend is on port 8000.", "The backend is on port 5173."
RAN = "ran ./dev.sh"


@pytest.fixture(params=["fact", "sop"])
def stated(request, store, talk):
    talk.say("Start it.")
    talk.ran("./dev.sh", "backend listening on port 8000\nfrontend listening on port 5173")
    return store.add(TRUE, "Backend port", kind=request.param, importance="high", tags=["net"])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write", {"topic": "Backend port", "content": FALSE, "evidence": RAN}),
        (
            "write",
            {"topic": "New", "content": FALSE, "evidence": RAN, "supersedes": "Backend port"},
        ),
        ("write", {"topic": "Other", "content": TRUE, "evidence": RAN, "until": "2020-01-01"}),
        ("write", {"topic": "Backend port", "content": TRUE, "evidence": RAN, "importance": "low"}),
        ("update", {"name": "Backend port", "content": FALSE, "evidence": RAN}),
        ("update", {"name": "Backend port", "content": TRUE, "evidence": RAN, "paths": ["x/**"]}),
        (
            "update",
            {"topic": "Backend port", "entry_type": "fact", "content": FALSE, "evidence": RAN},
        ),
    ],
)
def test_a_verified_change_waits_for_review(talk, store, stated, tool, arguments):
    reply = talk.call(tool, **arguments)
    assert reply["action"] == "pending" and "waits for review" in reply["note"]
    with pytest.raises(Refused):
        talk.call("accept", name=reply["id"], evidence=RAN)
    assert store.list() == [stated]


@pytest.mark.parametrize(
    ("said", "content", "replaces"),
    [
        ("Start the backend on its port.", FALSE, False),
        ("Look at the backend port.", "The backend port is random.", False),
        ("帮我看看 backend port", "backend port 是 5173", False),
        ("Put the backend on port 5173 for now.", FALSE, False),
        ("no, the backend port is 5173", FALSE, True),
        ("backend port 改成 5173 了", FALSE, True),
    ],
)
def test_a_quote_replaces_it_only_if_it_says_so(talk, store, stated, said, content, replaces):
    talk.say(said)
    talk.write("Backend port", content, f'The user said "{said}"')
    assert store.get(stated.id).body == (said if replaces else TRUE)


def test_a_last_day_from_the_command_waits_until_the_person_accepts(khipu, store, stated):
    assert "waits for review" in khipu.text("--agent", "edit", stated.id, "--until", "2020-01-01")
    assert store.list() == [stated]
    khipu("accept", khipu("review")[0]["id"])
    assert store.list() == [] and store.get(stated.id).until == "2020-01-01"


def test_a_call_that_bears_it_out_leaves_it_the_persons(talk, store, stated):
    talk.write("Backend port", TRUE, RAN, tags=["dev"])
    assert store.get(stated.id).trust == "stated"


def test_it_is_not_archived_rolled_back_or_moved_unasked(talk, store, khipu, stated):
    edited, own = store.update(stated.id, "The backend is on port 8001."), "Ports are open."
    khipu("--agent", "add", own, "--tag", "net")
    for tool, arguments in (
        *((tool, {"name": stated.id}) for tool in ("archive", "rollback", "promote")),
        ("delete", {"id": stated.id}),
        ("forget", {"tag": "net"}),
    ):
        with pytest.raises(Refused, match="have not asked"):
            talk.call(tool, **arguments)
    assert "Only a person" in khipu.fails("--agent", "archive", stated.id)
    assert {memory.body for memory in store.list()} == {edited.body, own}


@pytest.mark.parametrize(
    "said", ["Update the note about the backend port.", "更新一下 backend port 那条记忆", "yes"]
)
def test_it_changes_when_the_person_asks(talk, store, stated, said):
    talk.answer(talk.write("Backend port", FALSE, RAN)["note"].split('"')[1])
    talk.say(said)
    talk.write("Backend port", FALSE, RAN)
    assert [(m.id, m.body) for m in store.list()] == [(stated.id, FALSE)]


def test_a_models_note_in_a_project_does_not_hide_the_persons_global_one(talk, store):
    store.add(TRUE, "Backend port", scope="global")
    talk.ran("./dev.sh", "backend listening on port 8000\nfrontend listening on port 5173")
    talk.write("Backend port", FALSE, RAN)
    assert TRUE in talk.anew().say("hello")[0]


def test_what_the_person_archived_stays_so(talk, store, khipu, stated):
    khipu("archive", stated.id)
    assert talk.write("Backend port", FALSE, RAN)["id"] != stated.id
    assert (store.get(stated.id).body, store.get(stated.id).status) == (TRUE, "archived")
