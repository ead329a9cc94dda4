"""What each page says, against what the commands and the hooks say."""

import html
import re
import shutil

from khipu.agent import command
from khipu.sessions.events import Started
from tests.support import sample_week
from tests.support.pages import Page
from tests.support.repositories import git, new_repository


def key_of(khipu, name):
    return next(project["key"] for project in khipu("projects") if project["name"] == name)


def test_home_tells_which_mistakes_stopped_and_a_lesson_can_be_banned(client, root, project, khipu):
    pages = sample_week.live(root, project)
    home = Page(client.get("/")).text
    recurring, stopped = re.search("still recur(.*)that stopped(.*?)Rules", home).groups()
    assert "prisma migrate dev" in recurring and "again in 1 of 2" in recurring
    assert "npm test" in stopped and "prisma" not in stopped
    totals = khipu("stats")["lessons"]
    assert f"{totals['served']}warnings in time" in home and "3 things need you" in home
    assert "pnpm lint" in home.partition("Commands that work here")[2]
    assert len(khipu("review")) == client.get("/review").text.count("<article") == 3
    for query in ({}, {"q": "prisma"}, {"kind": "lesson"}):
        assert "prisma migrate dev" in Page(client.get("/memories", params=query)).text

    lesson = pages["lesson"].partition("=")[2]
    assert "This worked" in client.get(pages["lesson"]).text
    banned = client.post("/act", data={"id": lesson, "action": "ban"})
    assert len(khipu("lessons")) == 2
    client.post("/undo", data={"token": banned.url.params["undo"]})
    assert len(khipu("lessons")) == 3


def test_the_counts_are_those_of_stats_and_name_their_scope(client, khipu, talk, tmp_path):
    khipu("add", "The API is on 8443.")
    talk.write("Cache", "The cache is Redis.", "a guess")
    web = new_repository(tmp_path / "work" / "web")
    for text in ("Ann owns the header.", "Fonts are self-hosted."):
        khipu("add", text, at=web)
    page, stats = client.get("/overview").text, khipu("stats")
    shown = {name: int(n) for name, n in re.findall(r'data-count="(\w+)"><b>(\d+)', page)}
    assert shown == stats["status"] | stats["trust"] | {"doubted": 0}
    assert (shown["active"], shown["stated"], shown["pending"]) == (1, 1, 1)
    assert "As seen from api" in page and "All projects together hold 4." in page
    talk.workspace.record_use(
        "recall", talk.workspace.catalog.select(talk.conversation.scoped.view())
    )
    assert "2 saved here 1 recalled in all projects" in Page(client.get("/use")).text


def test_the_preview_is_the_hooks_text_on_that_projects_own_branch(
    client, khipu, talk, project, tmp_path
):
    web = new_repository(tmp_path / "work" / "web")
    git(web, "checkout", "-b", "feat")
    khipu("add", "Fonts are self-hosted.", at=web)
    khipu("add", "The flag is on here.", "--scope", "branch", at=web)
    for branch, has_flag in (("feat", True), ("main", False)):
        page = client.get("/context", params={"project": key_of(khipu, "web")}).text
        (sent,) = talk.anew(web).send(Started(str(web))).blocks
        assert html.unescape(re.search('(?s)id="opening">(.*?)</pre>', page)[1]) == sent
        assert f"on the branch {branch}" in page and ("The flag" in sent) == has_flag
        git(web, "checkout", "main")
        git(project, "checkout", "-B", "feat")


def test_a_live_session_shows_each_block_as_it_was_sent_and_why(client, khipu, talk):
    khipu("add", "Staging is on 8443.", "--title", "Staging")
    talk.ran("npm test", "sh: 1: npm: not found", 127)
    talk.ran("pnpm test", "3 passed")
    talk.end_turn()
    talk = talk.anew()
    talk.conversation.begin_turn(1)
    talk.say("Run the tests")
    talk.ran("npm test", "sh: 1: npm: not found", 127)
    assert "Run the tests" in client.get("/sessions").text
    page = client.get("/live", params={"session": talk.session}).text
    assert len(talk.visible) == 2 and all(block in html.unescape(page) for block in talk.visible)
    assert re.search("(?s)Run the tests.*in the opening.*npm test.*after an error", page)
    line = client.get("/turn", params={"session": talk.session, "turn": 1}).json()["lists"]
    assert list(line) == ["opening", "lessons"]
    assert "npm: not found" in client.get(line["lessons"][0]["page"]).text
    titles = client.get("/activity", params={"session": talk.session, "turn": 1}).json()
    assert titles["opening"] == ["Staging"]
    client.post("/forget", data={"session": talk.session})
    assert "Run the tests" not in client.get("/sessions").text


def test_a_stranded_project_is_linked_and_one_is_switched_off(client, khipu, talk, tmp_path):
    old, new = new_repository(tmp_path / "recipes"), tmp_path / "cookbook"
    khipu("add", "Bake at 180.", at=old)
    shutil.move(old, new)
    key = key_of(khipu, "recipes")
    assert "folder not found" in client.get("/settings").text
    assert client.post("/link", data={"key": key, "folder": str(old)}).status_code == 400
    assert "folder not found" not in client.post("/link", data={"key": key, "folder": new}).text
    assert [memory["body"] for memory in khipu("list", at=new)] == ["Bake at 180."]
    client.post("/switch", data={"key": key, "to": "off"})
    assert talk.anew(new).say("hello") == [] and khipu("stats")["off"] is None
    assert "off for this project" in client.get("/", params={"project": key}).text
    client.post("/switch", data={"key": key, "to": "on"})
    assert len(talk.anew(new).say("hello")) == 1


def test_a_memory_is_shared_and_the_teams_notes_are_listed_and_edited(client, khipu, project):
    own = khipu("add", "Deploy on Fridays.", "--title", "Deploy", "--until", "2099-01-01")["id"]
    assert "Commit .khipu/" in Page(client.post("/act", data={"id": own, "action": "share"})).text
    (note,) = (project / ".khipu").glob("*.md")
    (theirs,) = re.findall(r"memory\?id=([\w-]+)", client.get("/memories?scope=team").text)
    assert theirs != own and "Archive" not in client.get(f"/memory?id={theirs}").text
    client.post("/edit", data={"id": theirs, "title": "Deploy", "body": "Deploy on Mondays."})
    again = client.post("/add", data={"scope": "team", "title": "deploy", "body": "Never."})
    assert again.status_code == 409 and "Mondays" in note.read_text("utf-8")


def test_the_slash_command_adds_and_touches_only_what_is_named(talk, khipu, tmp_path):
    other = khipu("add", "It is another's.", at=new_repository(tmp_path / "web"))["id"]
    assert "Remembered in api" in command.run(talk.conversation, "add Tea is\nat four.")
    (own,) = khipu("list")
    for start in (other[:1], other[:6], own["id"][:3]):
        assert "Archived" not in command.run(talk.conversation, f"rm {start}")
    assert khipu("show", own["id"][:3])["status"] == "active"
    assert "Archived" in command.run(talk.conversation, f"rm {own['id'][:6]}")
    assert khipu("show", other)["status"] == "active"


def test_home_lists_a_shared_rule_once(client, khipu):
    khipu("share", khipu("add", "Squash before merging.", "--kind", "rule")["id"])
    assert Page(client.get("/")).text.count("Squash before merging.") == 1
