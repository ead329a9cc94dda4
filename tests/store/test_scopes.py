from pathlib import Path

import pytest

from khipu import Store
from khipu.scope import merges
from khipu.scope.location import locate
from khipu.scope.remotes import normalise_remote
from tests.support.disk import write
from tests.support.repositories import commit, git, new_repository


def bodies(khipu, at=None):
    return sorted(memory["body"] for memory in khipu("list", at=at))


@pytest.mark.parametrize("with_git", [True, False])
def test_look_alike_folders_are_six_scopes(khipu, tmp_path, with_git):
    names = ["a-b", "a/b", "x/app", "y/app", "项目甲", "项目乙"]
    for name in names:
        new_repository(tmp_path / name) if with_git else (tmp_path / name).mkdir(parents=True)
        khipu("add", name, "--title", "Same title", at=tmp_path / name)
    assert [bodies(khipu, tmp_path / name) for name in names] == [[name] for name in names]
    assert len(khipu("list", "--all-scopes")) == 6


def test_subfolders_and_worktrees_agree_even_without_git(khipu, project, tmp_path, monkeypatch):
    git(project, "worktree", "add", "-q", tmp_path / "tree", "-b", "side")
    (project / "src").mkdir()
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        khipu("add", "from the worktree", at=tmp_path / "tree")
        khipu("add", "on its branch", "--scope", "branch", at=tmp_path / "tree")
        assert khipu("maintain")["branches_vanished"] == []
    git(project, "worktree", "remove", tmp_path / "tree")
    assert bodies(khipu, project / "src") == ["from the worktree"]


def test_clones_of_one_remote_agree_and_gaining_it_keeps_the_memories(
    khipu, project, tmp_path, root
):
    khipu("add", "before the remote")
    git(project, "remote", "add", "origin", "https://me:FAKEpw123@Example.invalid/team/api.git")
    khipu("add", "after it")
    clone = new_repository(tmp_path / "elsewhere", "git@example.invalid:team/api")
    assert bodies(khipu, clone) == bodies(khipu) == ["after it", "before the remote"]
    assert "FAKEpw123" not in next(root.glob("projects/*/project.toml")).read_text()
    git(project, "remote", "set-url", "origin", "git@example.invalid:other/api")
    assert bodies(khipu) == []


@pytest.mark.parametrize(
    "url",
    [
        "ssh://git@host.invalid:2222/a/b.git",
        "https://host.invalid/a/b/",
        "git@host.invalid:a/b.git",
        "host.invalid:/a/b",
        "http://tok@host.invalid/A/b?x=1",
    ],
)
def test_forms_of_a_remote_agree(url, tmp_path):
    assert normalise_remote(url, tmp_path) == "host.invalid/a/b"


def test_home_and_root_save_to_global_and_still_have_a_project_name(khipu, home):
    git(home, "init", "-q")  # dotfiles
    for folder in (home, home.anchor):
        assert khipu("add", f"at {folder}", at=folder)["scope"] == "global"
        assert khipu("add", "own", "--scope", "project", at=folder)["scope"] == "project"
        assert khipu("stats", at=folder)["project"]
    (home / "notes").mkdir()
    assert khipu("add", "below", at=home / "notes")["scope"] == "project"
    assert len(bodies(khipu)) == 2


@pytest.mark.parametrize("saved", ["before its commit", "after its commit"])
@pytest.mark.parametrize("merge", [["--ff-only"], ["--no-ff", "-m", "Merge"]])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_branch_memory_is_withheld_until_the_branch_is_merged(
    khipu, project, saved, merge, deleted
):
    git(project, "checkout", "-q", "-b", "feature/x")
    if saved == "after its commit":
        commit(project, "a")
    memory = khipu("add", "new flag", "--scope", "branch")
    if saved == "before its commit":
        commit(project, "a")
    assert bodies(khipu) == ["new flag"]
    git(project, "checkout", "-q", "main")
    assert (khipu("maintain")["branches_merged"], bodies(khipu)) == ([], [])
    git(project, "merge", "-q", *merge, "feature/x")
    if deleted:
        git(project, "branch", "-d", "feature/x")
    assert khipu("maintain")["branches_merged"] == [memory["id"]]
    assert khipu("list")[0]["scope"] == "project"


def test_a_branch_that_only_follows_main_is_not_merged(khipu, project):
    git(project, "checkout", "-q", "-b", "idle")
    khipu("add", "idea", "--scope", "branch")
    git(project, "checkout", "-q", "main")
    commit(project, "b")
    git(project, "checkout", "-q", "idle")
    git(project, "merge", "-q", "main")
    assert khipu("maintain")["branches_merged"] == []


def test_a_squashed_branch_goes_to_review_and_waits_there(khipu, project, later):
    git(project, "checkout", "-q", "-b", "squashed")
    commit(project, "a")
    memory = khipu("add", "idea", "--scope", "branch")
    git(project, "checkout", "-q", "main")
    git(project, "merge", "-q", "--squash", "squashed")
    git(project, "commit", "-q", "-m", "Squash")
    git(project, "branch", "-D", "squashed")
    assert khipu("maintain")["branches_vanished"] == [memory["id"]]
    later(400)
    khipu("maintain")
    assert [item["id"] for item in khipu("review")] == [memory["id"]]
    assert khipu("accept", memory["id"])["scope"] == "project"


def test_promote_widens_one_step_and_keeps_a_namesake(khipu, project, tmp_path):
    namesake = khipu("add", "global text", "--title", "T", "--scope", "global")
    memory = khipu("add", "local text", "--title", "T", "--scope", "branch")
    assert [khipu("promote", memory["id"])["scope"] for _ in range(2)] == ["project", "global"]
    assert bodies(khipu, tmp_path) == ["global text", "local text"]
    assert khipu("review")[0]["other"]["id"] == namesake["id"]
    assert "global already" in khipu.fails("promote", memory["id"])
    assert "no git branch" in khipu.fails("add", "x", "--scope", "branch", at=tmp_path)


def test_settings_choose_the_default_scope(root, project, tmp_path):
    with Store(root, project) as store, Store(root, tmp_path) as elsewhere:
        write(root / "khipu.toml", "isolateBranches = true")
        assert store.add("on main").scope == "project"
        git(project, "checkout", "-q", "-b", "side")
        assert store.add("on side").scope == "branch"
        write(root / "khipu.toml", "autoNamespace = false")
        assert store.add("anywhere").scope == "global"
        write(root / "khipu.toml", 'defaultNamespace = "team"')
        shared = store.add("shared")
        assert shared.scope == "project" and shared in elsewhere.list()


def test_doctor_says_how_to_follow_a_remote_that_has_moved(khipu, project):
    git(project, "config", "remote.origin.url", "git@a.invalid:me/api.git")
    saved = khipu("add", "text")
    assert "another remote" not in khipu.text("doctor")
    git(project, "config", "remote.origin.url", "git@a.invalid:org/shop.git")
    assert khipu("list") == [] and '"remote:a.invalid/org/shop"' in khipu.text("doctor")
    file = Path(saved["path"]).with_name("project.toml")
    file.write_bytes(file.read_bytes().replace(b"[", b'["remote:a.invalid/org/shop", ', 1))
    assert len(khipu("list")) == 1 and "another remote" not in khipu.text("doctor")


def test_a_partial_clone_fetches_nothing_to_judge_a_branch(project, tmp_path):
    for setting in ("allowFilter", "allowAnySHA1InWant"):
        git(project, "config", f"uploadpack.{setting}", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", project.as_uri(), "partial")
    base = git(project, "rev-parse", "HEAD")
    git(project, "switch", "-qc", "elsewhere")
    commit(project, "new.md")
    packs = sorted((tmp_path / "partial/.git/objects/pack").iterdir())
    clone = locate(tmp_path / "partial").repository
    assert merges.fate(clone, "elsewhere", git(project, "rev-parse", "HEAD"), base) == "open"
    assert sorted((tmp_path / "partial/.git/objects/pack").iterdir()) == packs
