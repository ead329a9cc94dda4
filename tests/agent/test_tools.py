import json

import pytest

from khipu import EditConflict, InvalidInput, KhipuError, NotFound, Refused
from khipu.agent.host import HostServices
from khipu.compat import tools
from tests.support.disk import write


@pytest.fixture
def told(talk):
    """Saves what the person has just said."""

    def save(topic, content, tool="write", **more):
        talk.say(f"Remember: {content}")
        return talk.call(
            tool,
            **({"topic": topic} if topic else {}),
            content=content,
            evidence="the user said so",
            **more,
        )

    return save


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("memory_write", {"topic": "t"}, "content: Field required"),
        ("memory_write", {"topic": "t", "content": "c", "evidence": " "}, "evidence is blank"),
        ("memory_write", {"topic": "t", "content": "c"}, "evidence is blank"),
        ("memory_write", {"topic": " ", "content": "c", "evidence": "e"}, "topic is blank"),
        (
            "memory_write",
            {"topic": "t", "content": "c", "evidence": "e", "kind": "note"},
            "'fact', 'sop' or 'rule'",
        ),
        ("memory_search", {"querry": "x"}, "memory_search takes: query, limit"),
        ("memory_search", {"query": ""}, "blank"),
        ("memory_search", [], "arguments"),
        ("memory_read", {}, "Send `name`"),
        ("memory_update", {"name": "nothing", "content": "c", "evidence": "e"}, "memory_search"),
        ("memory_purge", {}, "no tool"),
    ],
)
def test_a_bad_call_says_what_to_send(talk, store, name, arguments, message):
    with pytest.raises(KhipuError, match=message):
        tools.call(talk.conversation, name, arguments)
    assert store.list() == []


def test_a_long_memory_is_read_in_pages(talk, store):
    body = "\n".join(f"line {n} " + "x" * 90 for n in range(500))
    memory, pages, start = store.add(body), [], 1
    while start:
        page = talk.call("read", name=memory.id, from_line=start)
        pages.append(page["content"])
        start = page["next_line"]
    assert len(pages) > 2 and "\n".join(pages) == body


def test_a_subagent_reads_but_writes_only_if_allowed_and_its_task_is_no_persons_word(
    talk, store, root
):
    store.add("Staging is on 8443.")
    helper = talk.anew(subagent=True)
    helper.say("Remember that we deploy on Fridays.")
    assert helper.call("search", query="staging")["results"]
    with pytest.raises(Refused, match="subagent"):
        helper.write("Deploys", "We deploy on Fridays.", "the user said so")
    write(root / "khipu.toml", "subagentWrites = true")
    assert (
        helper.write("Deploys", "We deploy on Fridays.", "the user said so")["action"] == "pending"
    )


def test_the_topic_dialect(talk, told, store):
    told("build cache", "The build cache lives on the NAS.", entry_type="fact")
    told("build cache", "The build cache lives in memory.", entry_type="fact")
    saved = told(
        "build", "Compile with bazel.\n\n## Flags\nnone", entry_type="fact", related=["build cache"]
    )
    assert (saved["action"], saved["topic"], saved["entry_type"], saved["namespace"]) == (
        "created",
        "build",
        "fact",
        "api",
    )
    assert talk.call("read", name="build")["related"] == ["build cache"]
    selected = {"topic": "build", "entry_type": "fact"}
    with pytest.raises(NotFound, match="no earlier version"):
        talk.call("rollback", **selected)
    talk.say(f"Archive {saved['id']}. Then roll back {saved['id']}, and promote {saved['id']}.")
    assert talk.call("archive", **selected)["archived"] is True
    assert talk.call("search", query="bazel") == {"results": [], "archived_matches": 1}
    assert (
        talk.call("search", query="bazel", include_archived=True)["results"][0]["archived"] is True
    )
    assert talk.call("rollback", **selected)["archived"] is False
    assert talk.call("archive", topic="nothing", entry_type="fact")["archived"] is False
    assert talk.call("read", name="../../etc/passwd")["not_found"] is True
    assert talk.call("promote", **selected)["to"] == "default"
    assert sorted(talk.call("list", all_namespaces=True)["facts"]) == ["build", "build cache"]
    assert len(store.list()) == 2
    with pytest.raises(NotFound):
        talk.call("update", topic="missing", entry_type="fact", content="text")


def test_the_entry_dialect(talk, told):
    entry = told("Release steps", "Tag the commit.", kind="sop", namespace="Team/../X")["entry"]
    assert entry == {"namespace": "Team/../X", "kind": "sop", "key": "release-steps"}
    assert talk.call("search", query="tag commit")["results"] == []
    read = talk.call("read", entry=entry)
    assert (
        told(None, "Sign the commit.", "update", entry=entry, if_revision=read["revision"])[
            "changed"
        ]
        is True
    )
    with pytest.raises(EditConflict, match="Read it again"):
        told(None, "Push the commit.", "update", entry=entry, if_revision=read["revision"])
    first = talk.call("history", entry=entry)["snapshots"][0]
    talk.say(f"Revert {read['id']}. Then archive {read['id']}, and restore {read['id']}.")
    assert (
        talk.call("rollback", entry=entry, snapshot_id=first["snapshot_id"])["content"]
        == "Tag the commit."
    )
    talk.call("archive", entry=entry)
    assert talk.call("archive", entry=entry, unarchive=True)["archived"] is False
    assert (
        talk.call("read", name="sops/release-steps.md", namespace="Team/../X")["content"]
        == "Tag the commit."
    )
    assert (
        "long-term memory"
        in talk.call("read", entry={"namespace": "default", "kind": "policy", "key": "policy"})[
            "content"
        ]
    )


def test_the_vault_tools(talk, khipu):
    plain = talk.call("remember", content="Redis is the cache.")
    tagged = talk.call(
        "remember",
        content="Evict by LRU, whatever the size of the many keys.",
        tags=["Redis", "ops"],
    )
    assert tagged["count"] == 2 and khipu("show", plain["id"])["scope"] == "global"
    assert [entry["id"] for entry in talk.call("recall", query="redis", limit=99)["entries"]] == [
        tagged["id"],
        plain["id"],
    ]
    assert [talk.call("forget", tag=tag)["deleted"] for tag in ("redis", "Redis")] == [0, 1]
    assert talk.call("forget", id=plain["id"], tag="ops") == {"deleted": 1}
    assert len(khipu("list", "--status", "archived")) == 2
    with pytest.raises(InvalidInput):
        talk.call("forget")


def test_the_markdown_tools(talk):
    first = talk.call("add", title="Editor", content="Vim.", tags=["My Prefs"])
    assert talk.call("add", title="editor", content="Helix.")["id"] == first["id"]
    assert talk.call("add", title="A", content="one", id="Own-Id")["id"] == "own-id"
    assert talk.call("add", title="B", content="two", id="own-id")["action"] == "updated"
    assert [m["summary"] for m in talk.call("list", tag="my-prefs")["memories"]] == ["Helix."]
    assert [talk.call("delete", id="own-id")["deleted"] for _ in range(2)] == [True, False]
    with pytest.raises(InvalidInput, match="not an id"):
        talk.call("delete", id="../x")


@pytest.mark.parametrize(
    ("answer", "title", "body"),
    [
        (
            "```json\n"
            + json.dumps(
                {
                    "title": "Skew",
                    "summary": "Clocks differ.",
                    "tags": ["CI"],
                    "importance": "urgent",
                }
            )
            + "\n```",
            "Skew",
            "Clocks differ.",
        ),
        ("Clocks differ.", "Clocks differ.", "Clocks differ."),
    ],
)
def test_summarize_saves_what_the_hosts_model_answers(talk, store, answer, title, body):
    asked = []
    host = HostServices(complete=lambda request: asked.append(request) or answer)
    talk.anew(host=host).call("summarize", text="A long story, password=hunter2222")
    assert [(m.title, m.body, m.scope, m.trust) for m in store.list()] == [
        (title, body, "global", "claimed")
    ]
    assert "hunter" not in asked[0].text and asked[0].max_tokens == 512


@pytest.mark.parametrize(
    ("text", "answer", "message"),
    [
        ("x" * 30_000, "s", "summarizeMaxInputBytes"),
        ("text", " ", "empty"),
        ("text", '{"title": "t"}', "empty"),
        (" ", "s", "blank"),
    ],
)
def test_a_summary_that_fails_saves_nothing(talk, store, text, answer, message):
    with pytest.raises(KhipuError, match=message):
        talk.anew(host=HostServices(complete=lambda _: answer)).call("summarize", text=text)
    assert store.list() == []


def test_summarize_is_absent_without_a_model(workspace):
    assert "memory_summarize" not in [
        tool.name for tool in tools.offered(workspace, HostServices(), ["manage"])
    ]


def test_doctor_knows_the_plugins_settings(khipu, root):
    write(root / "khipu.toml", "recall_limit = 2\nheatHalfLifeDays = 9\n")
    report = khipu.run("doctor").out
    assert "heatHalfLifeDays" in report and "recall_limit" not in report
    write(root / "khipu.toml", 'recallLimit = "many"\n')
    assert "recallLimit in" in khipu.run("doctor").out
