"""What a release promises: programs keep working, and stores keep opening. Never edit the data."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from khipu.config import FORMAT_VERSION
from scripts import surface
from tests.support.disk import files_holding, snapshot
from tests.support.hooks import Hooked
from tests.support.repositories import git, new_repository
from tests.support.transcripts import stumble

HERE = Path(__file__).parent


def test_every_promised_name_is_still_there_and_every_new_one_is_listed():
    assert set(surface.LISTING.read_text("utf-8").splitlines()) == surface.names()


def test_the_reference_is_current():
    assert surface.REFERENCE.read_text("utf-8") == surface.reference()


@pytest.mark.parametrize("stored", sorted(HERE.glob("format-*/")), ids=lambda path: path.name)
def test_a_store_of_each_format_opens_whole(khipu, root, project, stored):
    shutil.copytree(stored / "store", root)
    git(project, "remote", "add", "origin", "git@example.invalid:shop/api.git")
    expected, before = json.loads((stored / "expected.json").read_bytes()), snapshot(root)
    if not stored.name.startswith(f"format-{FORMAT_VERSION}"):
        khipu("list")  # it is upgraded once, and from then on reading changes no byte
        before = snapshot(root)
    for found, wanted in zip(khipu("export"), expected["export"], strict=True):
        assert {key: found[key] for key in wanted} == wanted
    assert sorted(memory["title"] for memory in khipu("list")) == expected["visible"]
    assert [version["body"] for version in khipu("history", "Test command")] == expected["history"]
    assert sorted(item["review"] for item in khipu("review")) == expected["review"]
    assert snapshot(root) == before
    assert khipu("rollback", "Test command")["body"] == expected["history"][0]


@pytest.mark.parametrize("name", ["format-1-with-lessons", "format-2"])
def test_its_lessons_bans_digests_and_switches_hold(khipu, root, project, tmp_path, name):
    shutil.copytree(HERE / name / "store", root)
    git(project, "remote", "add", "origin", "git@example.invalid:shop/api.git")
    expected, session = json.loads((HERE / name / "expected.json").read_bytes()), Hooked(project)
    stumble(session).ran("python -V", "bash: python: command not found", 127)
    session.stop()
    assert [lesson["body"] for lesson in khipu("lessons")] == expected["lessons"]
    assert [hit["session"] for hit in khipu("past", "late")] == expected["sessions"]
    assert (
        Hooked(new_repository(tmp_path / "blog", "git@example.invalid:shop/blog.git")).start() == ""
    )
    assert files_holding(root, "quetzal") == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run_and_its_links_lead_somewhere(khipu, readme):
    text = (surface.CHECKOUT / readme).read_text("utf-8")
    lines = [line for line in text.split("\n") if line.startswith("khipu ") and "serve" not in line]
    assert len(lines) >= 4
    for line in lines:
        khipu.text(*shlex.split(line, comments=True)[1:])
    assert all((surface.CHECKOUT / link).exists() for link in re.findall(r"\]\(([\w./]+)\)", text))
