from pathlib import Path

import pytest

from khipu.files import projects
from tests.support.disk import write
from tests.support.hooks import Hooked
from tests.support.repositories import commit, git, new_repository

WIKI = "https://git.invalid/team/wiki.git"
AZURE = "https://acme@dev.azure.com/acme/Web/_git/wiki"


def bodies(khipu, at=None):
    return sorted(memory["body"] for memory in khipu("list", at=at))


def share_memories(khipu, one, other):
    khipu("add", "one", at=one)
    khipu("add", "other", at=other)
    return bodies(khipu, one) == bodies(khipu, other) == ["one", "other"]


def test_the_first_url_counts(khipu, tmp_path):
    one, other = (new_repository(tmp_path / name, WIKI) for name in "ab")
    git(one, "remote", "set-url", "--add", "origin", "git@backup.invalid:team/wiki.git")
    assert share_memories(khipu, one, other)


@pytest.mark.parametrize("short", ["work:", "https://short.invalid/"])
@pytest.mark.parametrize("where", ["--local", "--global", "included"])
def test_instead_of_is_followed(khipu, tmp_path, home, where, short):
    one = new_repository(tmp_path / "a", f"{short}wiki.git")
    if where == "included":
        git(one, "config", "--global", "include.path", home / "more")
        where = f"--file={home / 'more'}"
    git(one, "config", where, "url.https://git.invalid/team/.insteadOf", short)
    assert share_memories(khipu, one, new_repository(tmp_path / "b", WIKI))


@pytest.mark.parametrize(
    "url",
    [
        "git@ssh.dev.azure.com:v3/acme/Web/wiki",
        "https://acme.visualstudio.com/DefaultCollection/Web/_git/wiki",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web/wiki",
    ],
)
def test_the_forms_of_azure_devops_agree(khipu, tmp_path, url):
    one, other = new_repository(tmp_path / "a", url), new_repository(tmp_path / "b", AZURE)
    assert share_memories(khipu, one, other)


def test_settings_as_typed_by_hand_are_read_without_git(khipu, tmp_path, monkeypatch):
    one, other = new_repository(tmp_path / "a"), new_repository(tmp_path / "b", WIKI)
    typed = f'[Remote "fork"] url = x\r\n[remote "origin"]\r\n  URL={WIKI} ; ours\r\n'
    write(one / ".git/config", typed)
    monkeypatch.setenv("PATH", "")
    assert share_memories(khipu, one, other)


@pytest.mark.parametrize(
    ("urls", "old_key", "clone"),
    [
        ([WIKI, "git@backup.invalid:team/wiki.git"], "backup.invalid/team/wiki", WIKI),
        (["work:wiki.git"], "work/wiki", WIKI),
        (["git@ssh.dev.azure.com:v3/acme/Web/wiki"], "dev.azure.com/v3/acme/web/wiki", AZURE),
    ],
)
def test_a_project_under_its_older_key_is_found(khipu, root, tmp_path, urls, old_key, clone):
    old = projects.planned("wiki", f"remote:{old_key}")
    write(root / "projects" / old.folder / "project.toml", projects.render(old).decode())
    write(root / "projects" / old.folder / "note.md", "kept")
    folder = new_repository(tmp_path / "a")
    git(folder, "config", "url.https://git.invalid/team/.insteadOf", "work:")
    for url in urls:
        git(folder, "config", "--add", "remote.origin.url", url)
    assert bodies(khipu, folder) == ["kept"]
    assert bodies(khipu, new_repository(tmp_path / "b", clone)) == ["kept"]


@pytest.mark.parametrize("default", ["develop", "stable"])
def test_a_default_branch_of_any_name_takes_in_merged_memories(khipu, tmp_path, default):
    git(tmp_path, "init", "-q", "-b", default, folder := tmp_path / "site")
    commit(folder, "a")
    git(folder, "checkout", "-q", "-b", "search-box")
    commit(folder, "b")
    memory = khipu("add", "The box debounces.", "--scope", "branch", at=folder)
    assert khipu("maintain", at=folder)["branches_merged"] == []
    git(folder, "checkout", "-q", default)
    git(folder, "merge", "-q", "search-box")
    assert khipu("maintain", at=folder)["branches_merged"] == [memory["id"]]
    assert bodies(khipu, folder) == ["The box debounces."]


@pytest.mark.parametrize("remote", [None, WIKI])
def test_doctor_names_a_moved_project_and_link_merges_it(khipu, tmp_path, remote):
    before = new_repository(tmp_path / "recipes", remote)
    old = khipu("add", "Bake at 180.", "--title", "Oven", at=before)
    khipu("add", "on the branch", "--scope", "branch", at=before)
    khipu("archive", khipu("add", "archived", at=before)["id"])
    after = before.rename(tmp_path / "cookbook")
    if remote:
        git(after, "remote", "set-url", "origin", "git@git.invalid:team/cookbook")
    [stranded] = khipu("projects", at=after)
    assert (stranded["name"], stranded["memories"]) == ("wiki" if remote else "recipes", 2)
    [finding] = [f for f in khipu("doctor", at=after) if f["subject"] == "project"]
    assert finding["level"] == "warning" and stranded["key"] in finding["message"]
    new = khipu("add", "Bake at 200.", "--title", "Oven", at=after)

    for _ in range(2):
        assert khipu("projects", "link", stranded["key"], at=after)["memories"] == 3
    assert bodies(khipu, after) == ["Bake at 180.", "Bake at 200.", "on the branch"]
    everything = khipu("list", "--status", "any", at=after)
    assert len(everything) == 4 and len({Path(m["path"]).parent for m in everything}) == 1
    assert [project["here"] for project in khipu("projects", at=after)] == [True]
    [conflict] = khipu("review", at=after)
    assert {conflict["id"], conflict["other"]["id"]} == {old["id"], new["id"]}
    assert "projects link" not in khipu.text("doctor", at=after)


def test_a_moved_clone_is_not_stranded_once_it_saves_there(khipu, tmp_path):
    before = new_repository(tmp_path / "a", WIKI)
    khipu("add", "text", at=before)
    khipu("add", "more", at=before.rename(tmp_path / "b"))
    assert [project["stranded"] for project in khipu("projects")] == [False]


def test_link_says_what_is_wrong(khipu, tmp_path, home, root):
    assert "khipu projects" in khipu.fails("projects", "link", "../nothing")
    assert not root.exists()
    for parent in "xy":
        khipu("add", parent, at=new_repository(tmp_path / parent / "app"))
    key = khipu("projects")[0]["key"]
    assert "several projects" in khipu.fails("projects", "link", "app")
    assert "no project" in khipu.fails("projects", "link", key, at=home)
    assert "Only a person" in khipu.fails("--agent", "projects", "link", key)
    assert bodies(khipu) == []


@pytest.mark.parametrize("remote", [None, WIKI])
def test_a_project_that_lost_its_memories_is_told_where_they_are(khipu, tmp_path, remote):
    folder = new_repository(tmp_path / "recipes", remote)
    khipu("add", "Bake at 180.", at=folder)
    link = f"khipu projects link {khipu('projects')[0]['key']}"
    namesake = new_repository(tmp_path / "other" / "recipes")
    assert link not in khipu.text("list", at=namesake)
    if remote:
        git(folder, "remote", "set-url", "origin", "git@git.invalid:team/cookbook")
    else:
        (tmp_path / "moved").mkdir()
        folder = folder.rename(tmp_path / "moved" / "recipes")
    for command in (
        ["list"],
        ["lessons"],
        ["search", "bake"],
        ["recall", "bake"],
        ["past", "bake"],
    ):
        assert link in khipu.text(*command, at=folder)
        assert link not in khipu.text(*command)
    assert link in Hooked(folder).start() and link not in Hooked(khipu.directory).start()
    khipu("add", "It is another project.", at=folder)
    assert link not in khipu.text("list", at=folder) + Hooked(folder).start()


def test_doctor_does_not_miss_a_clone_that_its_remote_will_find(khipu, tmp_path):
    before = new_repository(tmp_path / "a", WIKI)
    khipu("add", "text", at=before)
    before.rename(tmp_path / "b")
    khipu("add", "of another project")
    assert "projects link" not in khipu.text("doctor")
