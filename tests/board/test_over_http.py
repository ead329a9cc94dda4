import re

import httpx2

from khipu.board import app
from khipu.operations import review
from khipu.operations.workspace import Workspace
from khipu.search import live_index
from khipu.search.index import Index, View
from tests.support.disk import files_holding, fill, snapshot, write


def test_foreign_hosts_origins_and_oversized_bodies_are_refused(client, store):
    with httpx2.Client(base_url=client.base_url, trust_env=False) as stranger:
        assert stranger.get("/").status_code == stranger.get("/?token=wrong").status_code == 401
    for headers in (
        {"host": "a.invalid"},
        {"origin": "http://a.invalid"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
    ):
        assert client.post("/add", data={"body": "text"}, headers=headers).status_code == 403
    assert client.post("/add", content=b"x" * (8 * 1024 * 1024 + 1)).status_code == 413
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    assert store.list() == []


def test_no_get_changes_anything_or_fails(client, archive, root, store):
    memory = store.add("text")
    client.post("/api/memory/write", json={"on": 1, "confirm": "yes"})
    write(archive / "生长" / "合并日记.py", "open('ran', 'w')")
    before = snapshot(root), snapshot(archive)
    eager = {
        "id": memory.id,
        "action": "archive",
        "body": "new",
        "confirm": "yes",
        "line": "x",
        "which": "合并日记",
        "bootTasksEnabled": "false",
    }
    odd = dict.fromkeys(
        (
            "q",
            "scope",
            "page",
            "status",
            "kind",
            "tag",
            "prompt",
            "path",
            "more",
            "seq",
            "limit",
            "turn",
            "project",
            "session",
            "directory",
        ),
        "\x00'²<",
    )
    for route in app.ROUTES:
        for query in (eager, odd):
            assert client.get(route.split()[1], params=query).status_code < 500, route
    for tab in ("diary", "status", "events", "search"):
        assert client.get("/journal", params={"tab": tab, "q": "水泵"}).status_code == 200
    assert (snapshot(root), snapshot(archive)) == before


def test_filters_pages_and_every_action(client, root, project, khipu):
    fill(
        root,
        project,
        [{"id": f"n{n}", "body": f"note {n}", "tags": ["odd"] * (n % 2)} for n in range(30)],
    )

    def listed(**query):
        return re.findall(r'href="memory\?id=(\w+)"', client.get("/memories", params=query).text)

    assert listed()[:2] == ["n29", "n28"] and listed(page=2) == ["n4", "n3", "n2", "n1", "n0"]
    assert client.get("/", params={"tag": "odd"}).text.count('href="memory?id=') == 15
    assert len(listed(tag="odd")) == len(listed(tag="odd", q="note")) == 15
    assert listed(trust="stated") == listed(kind="rule") == listed(scope="global") == []
    for action, query in [
        ("promote", {"scope": "global"}),
        ("archive", {"status": "archived"}),
        ("restore", {"scope": "global"}),
    ]:
        client.post("/act", data={"id": "n1", "action": action})
        assert listed(**query) == ["n1"]
    assert (
        client.post("/act", data={"id": "n1", "action": "purge", "typed": "yes"}).status_code == 400
    )
    client.post("/act", data={"id": "n1", "action": "purge", "typed": "n1"})
    assert listed(scope="global", status="any") == []


def test_keeping_both_sides_of_a_conflict_lasts_and_can_be_undone(client, khipu):
    older, newer = (khipu("add", f"Postgres is on port {port}")["id"] for port in (5433, 6543))
    settled = client.post(
        "/decide", data={"kind": "conflict", "id": newer, "other": older, "decision": "both"}
    )
    assert khipu("maintain")["conflicts"] == []
    client.post("/undo", data={"token": settled.url.params["undo"]})
    assert len(khipu("review")) == 1


def test_counting_conflicts_takes_no_more_queries_for_many(khipu, root, store, monkeypatch):
    def counted():
        queries, run = [], Index.run
        with Workspace(root) as workspace, monkeypatch.context() as patch:
            workspace.catalog.ids()
            patch.setattr(Index, "run", lambda *given: queries.append(given) or run(*given))
            patch.setattr(live_index, "_SCAN_SECONDS", 60)
            return review.count(workspace, View()), len(queries)

    for port in (5433, 6543):
        store.add(f"Postgres is on port {port}")
    one, few = counted()
    for port in range(7000, 7010):
        store.add(f"Postgres is on port {port}")
    assert one == 1 and counted() == (len(khipu("review")), few) and len(khipu("review")) > 10


def test_the_vaults_route(client):
    route = "/dsh-memory/entries"
    added = client.post(route, json={"action": "add", "content": "text", "tags": ["A"]}).json()
    assert (added["added"], added["count"]) == (True, 1)
    (entry,) = client.get(route).json()["entries"]
    assert (entry["id"], entry["content"], entry["tags"], entry["source"]) == (
        added["id"],
        "text",
        ["A"],
        "ui",
    )
    assert [
        client.post(route, json={"action": "delete", "id": added["id"]}).json() for _ in "ab"
    ] == [{"deleted": True}, {"deleted": False}]
    refused = [
        client.post(route, json={"action": "add"}),
        client.post(route, json={}),
        client.post(route, content="{"),
        client.put(route),
    ]
    assert [(reply.status_code, reply.json()["error"]) for reply in refused] == [
        (400, "content required"),
        (400, "unknown action"),
        (400, "invalid JSON body"),
        (405, "method not allowed"),
    ]


def test_the_boards_routes(client, archive, root, tmp_path):
    def get(path, /, **query):
        return client.get(f"/api/memory/{path}", params=query).json()

    def post(path, /, **body):
        reply = client.post(f"/api/memory/{path}", json=body)
        return (
            reply.json()
            if reply.status_code == 200
            else (reply.status_code, reply.json()["reason"])
        )

    info = get("info")
    assert (
        info["origin"],
        info["diary"]["meta"]["lastDiarySeq"],
        info["state"]["unfinished"],
        info["stream"]["count"],
    ) == ("config", 8, 3, 40)
    assert (get("diary", seq=3)["entry"]["device"], get("diary", seq=99)["reason"]) == (
        "【书房】",
        "not-found",
    )
    assert [hit["id"] for hit in get("search", q="mqtt")["hits"]] == ["note-09", "diary-#5"]
    assert (
        get("events", limit=1)["entries"][0]["id"] == "note-22"
        and get("where", path=str(archive))["counts"]["growth"] == 11
    )
    assert post("diary/append", body="text", confirm="yes") == (403, "write-locked")
    assert post("write", on=True) == (400, "confirm-required")
    assert post("write", on=True, confirm="yes")["allowed"] is True
    assert post("diary/append", body="text") == (400, "confirm-required")
    assert post("diary/append", body="text", date="2026-13-01", confirm="yes") == (400, "bad-date")
    assert (
        post(
            "diary/append",
            event="e",
            moodTags=["a", "b"],
            confirm="yes",
            fp=info["diary"]["fingerprint"],
        )["seq"]
        == 9
    )
    assert post(
        "diary/delete", seq=9, ack="#9", confirm="yes", fp=info["diary"]["fingerprint"]
    ) == (409, "stale-fingerprint")
    assert post("diary/delete", seq=9, ack="#9", confirm="yes")["removedChars"] > 0
    title = get("state")["sections"][0]["title"]
    assert (
        post("state/edit", title=title, body="new", confirm="yes")["changed"]
        and get("state", title=title)["text"] == "new"
    )
    assert post("state/delete", title=title, ack="no", confirm="yes") == (409, "confirm-mismatch")
    assert [
        post("growth/append", line="2026-04-01 | x", confirm="yes")["changed"] for _ in "ab"
    ] == [True, False]
    write(archive / "生长" / "回流包.py", "print('fine')")
    assert post("sync/merge", which="恢复") == (403, "not-allowed")
    assert post("sync/merge", which="回流包", confirm="yes") == (400, "ack-mismatch")
    assert (
        post("sync/merge", which="回流包", confirm="yes", ack="回流包")["applied"]["stdout"].strip()
        == "fine"
    )
    assert "fine" in client.post("/journal", data={"action": "dry-run", "which": "回流包"}).text
    assert (
        post("prefs", bootTasksEnabled=False)["bootTasksEnabled"]
        is get("prefs")["bootTasksEnabled"]
        is False
    )
    assert "身份.md" in client.get("/journal", params={"path": str(tmp_path)}).text
    assert (
        len(post("init", root=str(tmp_path / "new"), confirm="yes")["files"]) == 6
        and get("health")["source"] == "state"
    )
    assert post("adopt", path=str(tmp_path), confirm=str(tmp_path)) == (400, "not-archive")
    assert post("adopt", path=str(archive), confirm=str(archive))["counts"]["diary"] == 8
    write(root / "khipu.toml", "")
    assert post("growth/append", line="x", confirm="yes") == (403, "read-only")


def test_a_selection_accepts_no_candidate_with_fields_that_it_does_not_show(client, khipu, talk):
    talk.write("Deploys", "We deploy on Fridays.", "a guess", kind="rule")
    reply = client.post("/remember", data={"body": "We deploy on Fridays.", "session": "other"})
    assert "waits in Review" in reply.text
    assert (khipu("list"), len(khipu("review"))) == ([], 1)


def test_a_shared_text_that_was_overwritten_is_purged_with_its_memory(client, khipu, root):
    own = khipu("add", "The door code is PLUM.", "--title", "Door")["id"]
    note = khipu("share", own)["id"]
    khipu("edit", own, "--body", "The door code is QUINCE.")
    khipu("share", own)
    client.post("/edit", data={"id": note, "body": "Ask Ann."})
    assert khipu("show", note)["body"] == "Ask Ann."
    client.post("/act", data={"id": own, "action": "purge", "typed": own})
    assert files_holding(root, "PLUM") == files_holding(root, "QUINCE") == []
