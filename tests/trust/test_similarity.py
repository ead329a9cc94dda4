import pytest

from tests.support.disk import fill, write


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("Postgres is on port 5433", "Postgres is on port 6543", "postgres port"),
        (
            "The config is in conf/app.toml",
            "The config is in etc/server/settings/app.yaml",
            "config",
        ),
        ("Install packages with npm", "Install packages with pnpm", "install packages"),
        ("Squash commits before merging", "Never squash commits before merging", "squash commits"),
        ("预发环境端口是 8443", "预发环境端口是 9443", "预发端口"),
        ("周五可以发布", "周五不可以发布", "周五发布"),
    ],
)
def test_rivals_both_stay_flagged_with_the_newer_first(khipu, older, newer, query):
    first = khipu("add", older)
    assert f"conflicts with {first['id']}" in khipu.text("add", newer)
    report = khipu("maintain")
    second = khipu("list")[0]
    assert (report["conflicts"], report["duplicates_archived"]) == (
        [[second["id"], first["id"]]],
        [],
    )
    assert [hit["body"] for hit in khipu("search", query)] == [newer, older]
    assert f"conflicts with {second['id']}" in khipu.text("show", first["id"])
    khipu("accept", second["id"])
    assert ([m["body"] for m in khipu("list")], khipu("review")) == ([newer], [])


def test_asking_for_the_older_rivals_own_value_finds_it_first(store):
    older = store.add("Postgres is on port 5433")
    store.add("Postgres is on port 6543")
    assert store.search("postgres port 5433")[0].memory.id == older.id


def test_different_subjects_or_projects_are_no_conflict(khipu, tmp_path):
    khipu("add", "Postgres is on port 5433")
    khipu("add", "Redis is on port 6379")
    khipu("add", "Postgres is on port 6543", at=tmp_path)
    assert khipu("maintain")["conflicts"] == []


def test_mending_either_rival_ends_the_conflict(khipu):
    older = khipu("add", "Postgres is on port 5433")
    khipu("add", "Postgres is on port 6543")
    khipu("edit", older["id"], "--body", "The old database was retired in March.")
    assert khipu("maintain")["conflicts"] == []


def test_supersedes_archives_the_old_one(talk, store):
    old = store.add("Postgres is on port 5433")
    talk.say("Postgres is now on port 6543.")
    saved = talk.write(
        "Postgres port", "Postgres is on port 6543", "the user said so", supersedes=old.id
    )
    assert "conflicts_with" not in saved and store.get(old.id).status == "archived"


def test_maintenance_finds_what_was_dropped_in_and_loses_nothing(khipu, root, project):
    fill(
        root,
        project,
        [
            {"id": "a", "body": "Use  helm.", "tags": ["x"]},
            {"id": "b", "body": "Use helm.", "tags": ["y"]},
        ],
    )
    fill(
        root,
        project,
        [
            {"id": f"m{n}", "body": f"Rotate the signing keys of the gateway every quarter {w}."}
            for n, w in enumerate(["carefully", "by hand"])
        ],
    )
    write(root / "global" / "one.md", "Redis is on port 6379")
    write(root / "global" / "two.md", "Redis is on port 6380")
    report = khipu("maintain")
    assert (
        report["duplicates_archived"],
        report["merge_candidates"],
        len(report["conflicts"]),
    ) == (["b"], [["m1", "m0"]], 1)
    assert khipu("show", "a")["tags"] == ["x", "y"]
    assert len(khipu("list", "--status", "any")) == 6


def test_maintenance_is_due_every_twenty_turns_across_sessions(talk, store):
    store.add("text")
    assert [turn for turn in range(1, 45) if talk.anew().end_turn()] == [20, 40]


@pytest.mark.parametrize(
    "texts",
    [
        ("接口调用最多重试三次。", "接口调用最多重试五次。"),
        ("Webhook delivery is retried three times.", "Webhook delivery is retried 5 times."),
    ],
)
def test_counts_in_words_conflict_too(store, texts):
    first, second = (store.add(text) for text in texts)
    assert second.conflicts == [first.id]


def test_a_new_title_that_is_taken_is_flagged(store):
    first, second = store.add("In Frankfurt.", "Bucket"), store.add("Owned by ops.", "Other")
    assert store.update(second.id, title="bucket").conflicts == [first.id]
