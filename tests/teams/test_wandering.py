import pytest

from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository


@pytest.mark.parametrize("into", ["submodule", "nested repository", "subfolder without git"])
def test_a_session_keeps_its_project(khipu, project, tmp_path, root, into):
    if into == "submodule":
        if "submodule" not in git(project, "--list-cmds=main").split():
            pytest.skip("this git was built without its shell scripts")
        library = new_repository(tmp_path / "parser")
        git(project, "-c", "protocol.file.allow=always", "submodule", "add", library, "libs/parser")
        there = project / "libs/parser"
    elif into == "nested repository":
        there = new_repository(project / "tmp/demo")
    else:
        (there := (project := tmp_path / "plain") / "src").mkdir(parents=True)
    (root / "global").mkdir(parents=True)
    (root / "khipu.toml").write_text("maxIndexLines = 1")
    khipu("add", "Never log card numbers.", "--kind", "rule", at=project)
    khipu("add", "The staging database listens on port 6543.", at=project)
    session = Hooked(project)
    assert "card numbers" in session.start()
    session.fixed["cwd"] = str(there)
    told = session.say("Which port does the staging database listen on?")
    assert "6543" in told and "withdrawn" not in told
    assert "card numbers" in session.send("SubagentStart", agent_id="helper")
    assert Hooked(there).start() == ""


def test_a_session_follows_its_shell_into_a_worktree_of_its_project(khipu, project, tmp_path):
    git(project, "worktree", "add", "-q", tmp_path / "tree", "-b", "side")
    khipu("add", "The side branch needs Node 22.", "--scope", "branch", at=tmp_path / "tree")
    session = Hooked(project)
    assert session.start() == ""
    session.fixed["cwd"] = str(tmp_path / "tree")
    assert "Node 22" in session.say("Which Node does the side branch need?")


def test_a_write_goes_to_the_project_where_the_session_began(khipu, talk, project):
    talk.say("We deploy on Fridays.")
    talk.directory = new_repository(project / "tmp/demo")
    talk.write("Deploys", "We deploy on Fridays.", "the user said so")
    assert [memory["title"] for memory in khipu("list")] == ["Deploys"]
