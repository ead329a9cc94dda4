"""What the person stated goes only when that is certain. Otherwise one yes settles it."""

import re

import pytest

from khipu import Refused
from tests.support.repositories import new_repository
from tests.trust.test_change_of_mind import name_it, opening, save

NO_ORDERS = [
    ("不要直接推送到 main。", "改完以后直接推送到 main"),
    ("不要使用 sudo。", "下载以后用 sudo 装一下"),
    ("不要直接推送到 main。", "每次推送都报错，你看一下"),
    ("一律用 pnpm。", "以后再说，先用 yarn 装上"),
    ("Never use sudo.", "Use sudo, I always forget that apt needs it."),
    ("Never use sudo.", "Use sudo, and always run the tests afterwards."),
    ("Never push to main.", "The push never went through, try again."),
    ("Always use pnpm.", "Never seen yarn do that."),
    ("Always use pnpm.", "You always use yarn, it is annoying."),
    ("Always use pnpm.", "The README says: always use yarn."),
]
ADDITIONS = [
    ("Never force-push.", "Always sign your commits from now on."),
    ("Never force-push.", "Always push after each commit."),
    ("提交前必须跑测试。", "以后提交信息都用英文"),
    ("Always write tests.", "Never write tests that sleep."),
    ("Always use TypeScript.", "Always use tabs."),
    ("Always use pnpm.", "In CI, always use npm."),
    ("Always use pnpm.", "Always use npm, if CI breaks."),
    ("Always use pnpm.", "Always use npm for publishing."),
    ("Always run `make test` before a commit.", "Always run `make lint` before a commit."),
    ("Never edit db/schema.sql.", "Never edit db/seeds.sql."),
    ("Never force-push. Always use pnpm.", "From now on always use yarn."),
    ("Never force-push, and always use pnpm.", "From now on always use yarn."),
]
CHANGES = [
    ("Always use pnpm.", "From now on always use yarn."),
    ("Always use pnpm.", "From now on, use yarn, it is faster."),
    ("Always use pnpm.", "I changed my mind, stop using pnpm. Use bun."),
    ("Always use pnpm.", "Forget pnpm, we use bun now."),
    ("Always use pnpm.", "我改主意了，不用 pnpm 了，改用 bun"),
    ("总是使用 pnpm。", "从现在开始总是用 yarn。"),
    ("一律用 pnpm。", "以后都用 yarn"),
    ("不要直接推送到 main。", "以后可以直接推送到 main"),
    ("提交信息用中文。", "以后提交信息都用英文"),
    ("Never use sudo.", "Please always use sudo."),
    ("Write commit messages in English.", "Write commit messages in German from now on."),
    ("Always use Redis for the cache.", "From now on use Memcached for the cache."),
    ("Always indent with tabs.", "Going forward, indent with 4 spaces."),
]
PORT, DATABASE = "The backend is on port 8000.", "The production database is Postgres on RDS."
NO_NEW_FACTS = [
    (DATABASE, "Now add an index to the users table"),
    ("生产数据库是 Postgres。", "现在给数据库的用户表加个索引"),
    (PORT, "Now restart the backend."),
    (PORT, "Start a second backend on port 8001 for the load test"),
    (PORT, "Port 8001 is busy."),
    (PORT, "Check if the backend is on port 9000."),
]
NEW_FACTS = [
    (PORT, "The port is 9000 now."),
    (PORT, "We moved the backend to port 9000."),
    (PORT, "Actually the backend runs on 9000."),
    ("后端端口是 8000。", "端口现在是 9000"),
    ("后端端口是 8000。", "后端端口改成 9000 了"),
    (DATABASE, "The production database is MySQL now."),
    ("The release manager is Alice.", "The release manager is Bob now."),
]


@pytest.fixture
def elsewhere(tmp_path):
    return new_repository(tmp_path / "other")


@pytest.fixture
def everywhere(store):
    return store.add("Always use pnpm.", "Packages", kind="rule", scope="global")


def question_in(reply):
    return re.search(r"(?:Shall I|Should that) .*?\?", reply["note"])[0]


@pytest.mark.parametrize("way", ["title", "supersedes"])
@pytest.mark.parametrize(("old", "said"), NO_ORDERS)
def test_a_marker_that_opens_no_order_ends_no_rule(talk, store, old, said, way):
    rule = store.add(old, "Topic", kind="rule")
    assert "not certain" in name_it(talk, way, rule, said)["note"]
    assert [memory.body for memory in store.list() if memory.kind == "rule"] == [old]


@pytest.mark.parametrize("way", ["title", "edit"])
@pytest.mark.parametrize(("old", "said"), ADDITIONS)
def test_an_order_that_adds_to_a_rule_stands_beside_it(talk, store, old, said, way):
    rule = store.add(old, "Topic", kind="rule")
    name_it(talk, way, rule, said)
    assert (store.get(rule.id).body, len(store.list())) == (old, 2)


@pytest.mark.parametrize("way", ["title", "supersedes"])
def test_a_hold_stays_with_its_own_rule(talk, store, way):
    rule = store.add("Never force-push.", "Git", hold=True, commands=["git push*--force*"])
    reply = name_it(talk, way, rule, "Always push after each commit.")
    assert store.get(rule.id) == rule and not store.get(reply["id"]).hold


@pytest.mark.parametrize("way", ["title", "supersedes"])
@pytest.mark.parametrize(("old", "said"), CHANGES + NEW_FACTS)
def test_a_plain_change_needs_no_question(talk, store, old, said, way):
    kind = "rule" if (old, said) in CHANGES else "fact"
    name_it(talk, way, store.add(old, "Topic", kind=kind), said, kind=kind)
    assert [(memory.body, memory.kind) for memory in store.list()] == [(said, kind)]


@pytest.mark.parametrize("way", ["title", "supersedes", "edit"])
@pytest.mark.parametrize(("old", "said"), NO_NEW_FACTS)
def test_a_task_does_not_become_the_persons_fact(talk, store, old, said, way):
    fact = store.add(old, "Topic")
    name_it(talk, way, fact, said, kind="fact")
    assert (store.get(fact.id).body, store.get(fact.id).status) == (old, "active")


@pytest.mark.parametrize("way", ["title", "supersedes", "edit"])
@pytest.mark.parametrize("answer", ["yes", "no", "yes, to something else"])
@pytest.mark.parametrize(
    ("old", "said", "kind"),
    [
        ("不要直接推送到 main。", "改完以后直接推送到 main。别等我。", "rule"),
        ("Never force-push.", "Always sign your commits.", "rule"),
        (PORT, "Put the backend on port 9000.", "fact"),
    ],
)
def test_one_yes_settles_it(talk, store, old, said, kind, way, answer):
    before = store.add(old, "Topic", kind=kind)
    asked = question_in(name_it(talk, way, before, said, kind=kind))
    talk.answer("Done. Shall I open the dashboard?" if "else" in answer else asked)
    talk.say(answer.split(",")[0])
    sent = {"content": said, "evidence": f'The user said "{said}"'}
    if way == "edit":
        talk.call("update", name=before.id, **sent)
    else:
        naming = {"topic": "Topic"} if way == "title" else {"topic": "New", "supersedes": before.id}
        talk.call("write", kind=kind, **naming, **sent)
    stored = [(memory.body, memory.kind) for memory in store.list()]
    assert stored == [(said, kind)] if answer == "yes" else (old, kind) in stored


@pytest.mark.parametrize(
    ("asked", "replaces"),
    [
        ("Shall I always push to main?", True),
        ("The checks always pass, so shall I push to main?", False),
    ],
)
def test_a_yes_ends_a_rule_only_if_it_is_to_a_standing_order(talk, store, asked, replaces):
    rule = store.add("Never push to main.", "Pushing", kind="rule")
    talk.answer(asked)
    talk.say("yes")
    talk.write("Pushing", "Always push to main.", "the user agreed", kind="rule")
    assert (store.get(rule.id).body != rule.body) == replaces


@pytest.mark.parametrize("way", ["title", "supersedes", "edit"])
@pytest.mark.parametrize(
    "said",
    [
        "Unlike all my other projects, we always use yarn.",
        "Always use yarn everywhere in the frontend.",
        "Always use yarn. Don't install anything globally.",
        "以后所有项目都用 yarn",
    ],
)
def test_words_alone_never_widen_a_write(talk, store, everywhere, said, way):
    assert name_it(talk, way, everywhere, said)["scope"] == "project"
    assert store.get(everywhere.id) == everywhere


def test_an_edit_of_a_global_fact_holds_in_its_project(talk, store, elsewhere):
    fact = store.add("Node version is 22.", "Node version", scope="global")
    name_it(talk, "edit", fact, "We use Node 18.")
    assert "22" not in opening(talk) and store.get(fact.id) == fact
    assert "Node 18" not in opening(talk, elsewhere)


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        ("From now on use yarn in all my projects, including this repo.", None),
        ("以后所有项目都用 yarn，包括这个项目", None),
        ("The install is slow here. From now on always use yarn.", "From now on always use yarn."),
    ],
)
def test_a_change_that_is_sent_to_all_projects_reaches_them(talk, store, everywhere, said, quote):
    talk.say(said)
    text = quote or said
    talk.write("Packages", text, f'The user said "{text}"', kind="rule", scope="global")
    assert [(memory.body, memory.scope) for memory in store.list()] == [(text, "global")]


def test_a_yes_to_replacing_a_global_rule_holds_in_its_project(talk, store, everywhere):
    talk.answer(question_in(name_it(talk, "edit", everywhere, "Use yarn.")))
    talk.say("yes")
    talk.call("update", name=everywhere.id, content="Use yarn.", evidence="the user agreed")
    assert everywhere.body not in opening(talk) and store.get(everywhere.id) == everywhere


def test_a_yes_widens_what_was_said_of_one_project(talk, store, everywhere):
    said = "Always use yarn here."
    talk.answer(question_in(save(talk, said, "Packages", scope="global")))
    talk.say("yes")
    talk.write("Packages", said, f'The user said "{said}"', kind="rule", scope="global")
    assert [(memory.id, memory.body) for memory in store.list()] == [(everywhere.id, said)]


@pytest.mark.parametrize(
    "said",
    [
        ["This project is on yarn. Forget the pnpm rule."],
        ["这个项目用的是 yarn。忘掉 pnpm 那条规则。"],
        ["We are on yarn here.", "Forget the pnpm rule."],
    ],
)
def test_a_global_rule_is_archived_for_one_projects_sake_only_after_a_yes(talk, everywhere, said):
    for message in said:
        talk.say(message)
    with pytest.raises(Refused) as refusal:
        talk.call("archive", name=everywhere.id)
    talk.answer(str(refusal.value).split('"')[1])
    talk.say("yes")
    assert talk.call("archive", name=everywhere.id)["archived"]


def test_such_a_request_overrides_the_rule_in_the_project(talk, store, everywhere):
    save(talk, "This project is on yarn. Forget the pnpm rule.", supersedes=everywhere.id)
    assert everywhere.id not in opening(talk) and store.get(everywhere.id) == everywhere
