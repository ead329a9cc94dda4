import pytest

from tests.support.disk import write
from tests.support.hooks import Hooked

RULE = "Squash before merging."


@pytest.fixture(autouse=True)
def notes(project):
    write(project / ".khipu/merging.md", f"---\nkind: rule\n---\n{RULE}")
    write(project / ".khipu/tests.md", "---\nsource: lesson\n---\n`pytest` fails. Works: `tox`.")
    write(project / ".khipu/old.md", "---\nkind: rule\nuntil: 2001-01-01\n---\nUse CVS.")
    write(project / ".khipu/fact.md", "Staging is on port 6543.")


def test_the_block_has_the_teams_rules_lessons_and_commands(khipu, project, tmp_path):
    khipu("add", "Call me Sam.", "--kind", "rule")
    for session in (Hooked(project) for _ in range(3)):
        session.ran("npm test", "4 passed")
        session.stop()
    block = khipu.text("instructions")
    assert RULE in block and "Works: `tox`" in block and "- `npm test`" in block
    assert not any(word in block for word in ("Sam", "CVS", "6543"))
    assert not (project / "AGENTS.md").exists()
    khipu.text("instructions", "--write")
    assert (project / "AGENTS.md").read_text() == block
    assert "is current" in khipu.text("--store", tmp_path / "other", "instructions", "--write")


@pytest.mark.parametrize(
    "before", [b"# Ours\n", b"\xef\xbb\xbf# Ours\r\n\r\ntext", b"\xef\xbb\xbf"]
)
def test_write_touches_only_its_block(khipu, project, before):
    file = project / "AGENTS.md"
    file.write_bytes(before)
    khipu.text("instructions", "--write")
    file.write_bytes(file.read_bytes() + b"After.  ")
    write(project / ".khipu/merging.md", "---\nkind: rule\n---\nRebase.\n<!-- khipu:end -->\nMore.")
    assert "Updated" in khipu.text("instructions", "--write")
    assert "is current" in khipu.text("instructions", "--write")
    data = file.read_bytes()
    assert data.startswith(before) and data.endswith(b"\nAfter.  ")
    assert b"Rebase." in data and RULE.encode() not in data
    assert data.count(b"\r\n") == (data.count(b"\n") if b"\r" in before else 0)


def test_write_refuses_what_it_could_damage(khipu, project, tmp_path):
    write(project / "AGENTS.md", text := "<!-- khipu:begin -->\nOur own words.\n")
    assert "khipu:end" in khipu.fails("instructions", "--write")
    (project / "AGENTS.md").rename(tmp_path / "outside.md")
    (project / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    assert "outside the checkout" in khipu.fails("instructions", "--write")
    assert (tmp_path / "outside.md").read_text() == text


def test_what_the_host_loads_is_not_served_again(khipu, project):
    khipu("add", "use yarn.")
    write(project / "AGENTS.md", "Never use yarn.\n")
    khipu.text("instructions", "--write")
    write(project / "CLAUDE.md", "Be brief.")
    assert RULE in Hooked(project).start()
    write(project / "CLAUDE.md", "@AGENTS.md")
    for session in (Hooked(project), Hooked(project, turn_id="codex")):
        told = session.start() + session.say("Do we squash before merging?")
        assert RULE not in told and "tox" not in told
        assert "6543" in told and "use yarn" in told
    write(project / ".khipu/merging.md", "---\nkind: rule\n---\nRebase before merging.")
    assert "Rebase" in Hooked(project).start()


def test_the_block_is_found_whatever_ends_its_lines(khipu, project):
    file = write(project / "AGENTS.md", "# A\r<!-- khipu:begin -->\rOld\r<!-- khipu:end -->\rB\r")
    khipu.text("instructions", "--write")
    text = file.read_bytes().decode()
    assert text.count("khipu:begin") == 1 and "Old" not in text and text.endswith("-->\rB\r")
