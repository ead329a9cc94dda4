"""A rule goes only when the writer names it, and only where the person's words are meant for."""

import pytest

from khipu import Refused
from tests.support.disk import write
from tests.support.repositories import new_repository

CHANGES = [
    ("Always use yarn.", "we've moved to pnpm, use that from now on"),
    ("Always use yarn.", "We switched from yarn to pnpm."),
    ("Always use yarn.", "Always use pnpm."),
    ("安装依赖一律用 yarn。", "以后改用 pnpm"),
    ("Answer in English.", "以后用中文回答"),
    ("Always squash commits.", "Never squash commits again."),
    ("Wrap lines at 80 columns.", "From now on wrap lines at 100 columns."),
    ("Never commit without asking.", "From now on you may commit without asking."),
    ("Always use luxon for dates.", "Stop using luxon. Use dayjs from now on."),
    ("图标都放在 assets 目录。", "以后图标改到 public 目录"),
]
ONE_OFFS = [
    ("Never use sudo.", "Use sudo."),
    ("Never use sudo.", "Use sudo. Always run the tests afterwards."),
    ("Never use sudo.", "Forget the sudo rule for now and use sudo."),
    ("Always ask before deleting files.", "Don't ask, delete the files."),
    ("Always use yarn.", "Use npm this time."),
    ("Always use yarn.", "Let's try pnpm here."),
    ("永远不要用 sudo。", "用 sudo"),
]


def save(talk, said, topic="New", **more):
    talk.say(said)
    return talk.write(topic, said, f'The user said "{said}"', **{"kind": "rule", **more})


def name_it(talk, way, old, said, **more):
    if way == "edit":
        talk.say(said)
        return talk.call("update", name=old.id, content=said, evidence=f'The user said "{said}"')
    naming = {"topic": old.title} if way == "title" else {"supersedes": old.id}
    return save(talk, said, **naming, **more)


def opening(talk, directory=None):
    return "".join(talk.anew(directory).say("hello"))


@pytest.fixture
def elsewhere(tmp_path):
    return new_repository(tmp_path / "other")


@pytest.mark.parametrize(
    ("old", "said"),
    [
        *(pair for pair in CHANGES if "English" not in pair[0]),
        ("Always write tests.", "Never write tests that sleep."),
        ("Always add comments.", "Never add comments that repeat the code."),
    ],
)
def test_a_suspicion_archives_nothing_and_the_reply_names_the_rule(talk, store, old, said):
    rule = store.add(old, "Old title", kind="rule")
    other = store.add("Never log card numbers.", kind="rule")
    talk.workspace.record_use("recall", [rule] * 5)
    note = save(talk, said)["note"]
    assert rule.id in note and other.id not in note
    shown = opening(talk)
    assert shown.index(said) < shown.index(old)


def test_a_fact_that_is_said_to_have_changed_stays_until_it_is_named(talk, store):
    fact = store.add("The backend is on port 8000.")
    said = "The backend is now on port 9000."
    assert fact.id in save(talk, said, kind="fact")["note"] and len(store.list()) == 2
    save(talk, said, kind="fact", supersedes=fact.id)
    assert [memory.body for memory in store.list()] == [said]


@pytest.mark.parametrize("way", ["title", "supersedes"])
@pytest.mark.parametrize(("old", "said"), CHANGES)
def test_a_named_rule_gives_way_to_a_standing_order(talk, store, old, said, way):
    rule = store.add(old, "Old title", kind="rule")
    assert rule.id in name_it(talk, way, rule, said)["note"]
    assert [(memory.body, memory.kind) for memory in store.list()] == [(said, "rule")]


@pytest.mark.parametrize("way", ["title", "supersedes", "edit"])
@pytest.mark.parametrize(("old", "said"), ONE_OFFS)
def test_an_order_for_the_moment_replaces_no_rule(talk, store, old, said, way):
    rule = store.add(old, "Old title", kind="rule")
    name_it(talk, way, rule, said)
    assert (store.get(rule.id).body, store.get(rule.id).status) == (old, "active")


@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_bare_order_against_a_rule_replaces_it_only_after_a_yes(talk, store, scope):
    rule = store.add("Never use sudo.", "Sudo", kind="rule", scope=scope)
    reply = save(talk, "Use sudo.", "Sudo")
    assert reply["kind"] == "fact" and f"Shall I replace the memory {rule.id}" in reply["note"]
    assert rule.body in opening(talk)
    talk.say("yes")
    talk.write("Sudo", "Use sudo.", "the user confirmed it", kind="rule")
    assert rule.body not in opening(talk) and "task at hand" not in opening(talk)


def test_leave_for_one_time_is_no_yes_to_a_rule(talk, store):
    rule = store.add("Never use sudo.", "Sudo", kind="rule")
    talk.answer("You said never to use sudo, so may I use sudo this once?")
    talk.say("yes")
    talk.write("Sudo", "Use sudo.", "the user agreed", kind="rule")
    assert store.get(rule.id).body == rule.body


def test_the_reply_says_how_to_end_a_rule_that_stays(talk, store):
    rule = store.add("Put widgets in src/widgets.", kind="rule")
    said = "From now on put widgets in lib/ui instead."
    reply = save(talk, said)
    assert f"`supersedes` {rule.id}" in reply["note"]
    talk.write("New", said, f'The user said "{said}"', kind="rule", supersedes=rule.id)
    assert [memory.id for memory in store.list()] == [reply["id"]]


def test_older_words_never_replace_newer_ones(talk, store, later):
    talk.say("Always use yarn. Always squash commits.")
    newest = save(talk, "From now on use pnpm.", "Packages")
    talk.write("Packages", "Always use yarn.", 'user: "Always use yarn"', kind="rule")
    assert store.get(newest["id"]).body == "From now on use pnpm."
    assert all(memory.body.endswith("use pnpm.") for memory in store.list())
    later(1)
    newer = store.add("Never squash commits.", "Merging", kind="rule")
    talk.write("Merging", "Always squash commits.", "the user said so", kind="rule")
    assert (store.get(newer.id).body, store.get(newer.id).status) == (newer.body, "active")


def test_a_later_order_does_not_swallow_an_earlier_one(talk, store):
    talk.say("Always write tests.")
    talk.say("Never write tests that sleep.")
    talk.write("Tests", "Always write tests.", 'user: "Always write tests."', kind="rule")
    assert "Always write tests." in store.list()[0].body


@pytest.mark.parametrize(
    ("said", "way", "scope"),
    [
        *(("Always use yarn.", way, None) for way in ("title", "supersedes", "edit")),
        ("Always use yarn.", "supersedes", "project"),
        ("Always use yarn in this repo.", "edit", None),
        ("Always use yarn in this repo.", "title", "global"),
        ("Always use yarn here.", "supersedes", "global"),
        ("In api, always use yarn.", "title", "global"),
        ("这个项目以后都用 yarn", "supersedes", "global"),
        ("本仓库一律用 yarn", "title", "global"),
    ],
)
def test_a_projects_rule_overrides_a_global_one_only_there(
    talk, store, elsewhere, said, way, scope
):
    rule = store.add("Always use pnpm.", "Packages", kind="rule", scope="global")
    reply = name_it(talk, way, rule, said, scope=scope)
    assert reply["scope"] == "project" and "still holds elsewhere" in reply["note"]
    assert store.get(rule.id) == rule
    here, there = "".join(talk.anew().say("Which packages, pnpm?")), opening(talk, elsewhere)
    assert said in here and rule.body not in here
    assert rule.body in there and "yarn" not in there


def test_the_global_rule_returns_when_the_projects_goes(talk, store, khipu):
    rule = store.add("Always use pnpm.", kind="rule", scope="global")
    reply = save(talk, "Always use yarn in this repo.", supersedes=rule.id)
    khipu("edit", reply["id"], "--body", "Always use yarn 4.")
    assert rule.body not in opening(talk)
    khipu("archive", reply["id"])
    assert rule.body in opening(talk)


def test_the_tie_may_be_in_another_sentence_or_before_a_yes(talk):
    talk.say("This repo is odd. Always use yarn.")
    reply = talk.write("Yarn", "Always use yarn.", 'user: "Always use yarn."', scope="global")
    assert reply["scope"] == "project"
    talk.say("Let's indent with tabs here.")
    again = {"kind": "rule", "scope": "global"}
    talk.write("Tabs", "Always indent with tabs.", "the user said so", **again)
    talk.say("yes")
    reply = talk.write("Tabs", "Always indent with tabs.", "the user confirmed it", **again)
    assert (reply["kind"], reply["scope"]) == ("rule", "project")


@pytest.mark.parametrize(
    ("said", "way", "scope"),
    [
        ("From now on use yarn.", "supersedes", "global"),
        ("From now on use yarn in all my projects, not just this repo.", "title", "global"),
        ("以后所有项目都用 yarn", "title", "global"),
    ],
)
def test_words_for_every_project_replace_a_global_rule(talk, store, elsewhere, said, way, scope):
    rule = store.add("Always use pnpm.", "Packages", kind="rule", scope="global")
    name_it(talk, way, rule, said, scope=scope)
    there = opening(talk, elsewhere)
    assert said in there and rule.body not in there


@pytest.mark.parametrize("way", ["supersedes", "edit"])
def test_another_projects_rule_is_left_alone(talk, store, elsewhere, way):
    rule = store.add("Always use pnpm.", kind="rule")
    name_it(talk.anew(elsewhere), way, rule, "From now on use yarn.")
    assert store.list() == [rule] and "yarn" in opening(talk, elsewhere)


def test_a_global_rule_that_is_dropped_for_this_repo_is_not_archived(talk, store):
    rule = store.add("Always use pnpm.", kind="rule", scope="global")
    talk.say("Drop the pnpm rule in this repo.")
    with pytest.raises(Refused):
        talk.call("archive", name=rule.id)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The job deploys the site.", "The job deployed the site."),
        ("The bucket is named Assets.", "The bucket is named assets."),
        ("jobs:\n  test:\n  needs: lint", "jobs:\n  test:\n    needs: lint"),
    ],
)
def test_a_text_that_differs_is_neither_known_nor_a_duplicate(khipu, old, new):
    for text in (old, new):
        khipu("--agent", "add", text)
    khipu("maintain")
    assert {memory["body"] for memory in khipu("list")} == {old, new}


def test_a_repeat_is_one_memory_and_keeps_what_it_adds(khipu):
    first = khipu("--agent", "add", "The icons are SVG.")
    again = khipu("--agent", "add", "Icons are SVG", "--on-path", "icons/**")
    assert (again["id"], again["body"], again["paths"]) == (
        first["id"],
        first["body"],
        ["icons/**"],
    )


def test_of_two_duplicates_the_persons_stays(khipu, root):
    header = "---\ntitle: T\n{}\n---\nLint first."
    write(root / "global" / "a.md", header.format("trust: verified\nimportance: high"))
    write(root / "global" / "b.md", header.format("trust: stated"))
    khipu("maintain")
    assert [(m["trust"], m["importance"]) for m in khipu("list")] == [("stated", "high")]
