"""Two people, each with a store, a clone and the real `dsh`."""

import pytest

from khipu.operations import switch
from tests.support import dsh
from tests.support.disk import files_holding, write
from tests.support.dsh import bash, blocks
from tests.support.repositories import git
from tests.support.scripted_model import Call

pytestmark = pytest.mark.real_host


def test_one_persons_lesson_is_in_the_others_first_request(khipu, project, tmp_path):
    write(project / "Makefile", "check:\n\t@echo 3 passed\n")
    write(project / ".khipu/merging.md", "---\nkind: rule\n---\nSquash before merging.")
    khipu.text("instructions", "--write")
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Set up")
    git(tmp_path, "clone", "-q", project, clone := tmp_path / "clone")
    ana, bo = tmp_path / "ana", tmp_path / "bo"
    for home in (ana, bo):
        dsh.install(home)

    with dsh.running(ana, project) as host:
        host.turn("Run the tests.", bash("make test"), bash("make check"))
    [lesson] = khipu("--store", ana / "khipu", "lessons")
    khipu("--store", ana / "khipu", "share", lesson["id"])
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Share a lesson")
    git(clone, "pull", "-q")

    with dsh.running(bo, clone, rows=dsh.PROBE_ROWS) as host:
        host.turn("Hello.")
        first = host.model.requests[0]
        assert f"{lesson['body']} (lesson, from the team)" in blocks(first)[0]
        assert "".join(first.user_texts()).count("Squash before merging.") == 1

        session = host.open()
        seen = blocks(host.turn("Hello.", Call("slash", {"line": "/memory off"})))
        assert blocks(host.turn("Remember that the code is PLUM.", bash("make test"))) == seen
        assert blocks(host.delegate("Look for PLUM.")) == []
    assert files_holding(bo / "khipu", "PLUM") == []
    assert switch.was_off(bo / "khipu", session)
    assert git(clone, "status", "--short") == ""
