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


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Run the seeds before the schema upgrade.", "Run the seeds after the schema upgrade."),
        ("Run the seeds before the upgrade.", "Run the upgrade before the seeds."),
        ("Page the owner when free disk > 15 GB.", "Page the owner when free disk < 15 GB."),
        ("The clock offset is -5 hours.", "The clock offset is 5 hours."),
        ("Print the version with tool -v.", "Print the version with tool -V."),
        ("迁移之前先备份数据库。", "迁移之后先备份数据库。"),
    ],
)
def test_a_correction_by_a_small_word_or_a_sign_is_kept_and_flagged(talk, older, newer):
    talk.ran("runbook.md", f"{older}\n{newer}", tool="read", category="file")
    first = talk.write("One", older, "read runbook.md")
    assert talk.write("Two", newer, "read runbook.md")["conflicts_with"] == [first["id"]]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Deploy the gateway only on Fridays.", "Deploy the gateway on Fridays."),
        ("Copy the dump to the replica.", "Copy the dump from the replica."),
        ("The parser is written in C++.", "The parser is written in C."),
        ("Le cache ne marche jamais sur le serveur", "Le cache marche sur le serveur"),
    ],
)
def test_a_text_that_differs_by_a_word_is_never_dropped_as_known(khipu, older, newer):
    khipu("--agent", "add", older)
    assert khipu("--agent", "add", newer)["body"] == newer


@pytest.mark.parametrize(
    ("older", "newer", "flagged"),
    [
        ("We use RabbitMQ for the order queue.", "We use Kafka for the order queue.", True),
        ("The cache is Redis.", "The cache is Valkey.", True),
        ("订单队列用 RabbitMQ。", "订单队列用 Kafka。", True),
        ("Indent with tabs.", "Indent with spaces.", True),
        ("We use Redis for sessions.", "We use Redis for the order queue.", False),
        ("We use Redis for sessions.", "We use Kafka for the order queue.", False),
        ("Staging uses Redis for sessions.", "Production uses Redis for sessions.", False),
        ("The API uses Redis.", "The API uses Sentry.", False),
        ("The cache is Redis.", "The cache is warm.", False),
    ],
)
def test_rival_choices_for_one_purpose_are_flagged(khipu, older, newer, flagged):
    khipu("add", older, "--title", "Queue")
    khipu("add", newer, "--title", "Broker")
    assert bool(khipu("review")) == len(khipu("maintain")["conflicts"]) == flagged


def test_maintenance_flags_rival_choices_that_were_typed_by_hand(khipu, root):
    write(root / "global" / "one.md", "We use RabbitMQ for the order queue.")
    write(root / "global" / "two.md", "We use Amazon SQS for the order queue.")
    assert len(khipu("maintain")["conflicts"]) == 1
