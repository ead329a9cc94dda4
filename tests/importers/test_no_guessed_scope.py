"""A name that a product uses too sends nothing to `global`, or to another project."""

import json
import re

import pytest

from tests.support.disk import write
from tests.support.repositories import new_repository

TEXT = "退款 above 500 need a second approver."
ENTRIES = f"{TEXT}\n§\nAnother entry."
HEADED = f"---\ntitle: Refunds\n---\n{TEXT}"
ABOUT_USERS = f"---\ntype: user\n---\n{TEXT}"
LOOK_ALIKES = {
    "Codex's memories": {".codex/memories/MEMORY.md": TEXT},
    "any memories": {"memories/USER.md": TEXT, "config.yaml": "port: 1"},
    "a soul": {"memories/MEMORY.md": TEXT, "SOUL.md": "Be kind."},
    "section signs": {"docs/MEMORY.md": ENTRIES},
    "a home of Hermes": {".hermes/memories/MEMORY.md": ENTRIES},
    "a topic of Serena": {".serena/memories/global/refunds.md": TEXT},
    "a type": {"docs/user.md": ABOUT_USERS, "docs/MEMORY.md": "An index."},
    "a folder of projects": {"projects/my-blog/memory/MEMORY.md": ABOUT_USERS},
    "facts": {"docs/facts.md": f"# Facts\n## Refunds\n{TEXT}"},
    "an index": {"my-blog/refunds.md": HEADED, "my-blog/index.txt": "refunds"},
    "profiles": {"memory/refunds.md": HEADED, "profiles/ana.txt": ""},
}
IN_A_CHECKOUT = {
    "a whole home of Hermes": {"bot/memories/MEMORY.md": ENTRIES, "bot/SOUL.md": ""},
    "three keys": {"notes/a.md": f"---\nid: a\nimportance: low\ncreated: 2026-01-01\n---\n{TEXT}"},
}


def has_it(khipu, folder):
    return any(TEXT in memory["body"] for memory in khipu("list", at=folder))


def imports_into_its_project(khipu, folder, files, tmp_path):
    first, *_ = (write(folder / name, text) for name, text in files.items())
    for path in (folder, first.parent, first):
        khipu.run("import", path, at=folder)
    return has_it(khipu, folder) and not has_it(khipu, new_repository(tmp_path / "my-blog"))


@pytest.mark.parametrize("with_git", [True, False])
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_stays_in_its_project(khipu, project, tmp_path, name, with_git):
    folder = project if with_git else tmp_path / "plain"
    assert imports_into_its_project(khipu, folder, LOOK_ALIKES[name], tmp_path)


@pytest.mark.parametrize("name", IN_A_CHECKOUT)
def test_a_products_store_in_a_checkout_is_that_projects(khipu, project, tmp_path, name):
    assert imports_into_its_project(khipu, project, IN_A_CHECKOUT[name], tmp_path)


@pytest.mark.parametrize("inner", ["memories", "profiles/work/memories"])
def test_the_home_that_hermes_uses_is_global(khipu, tmp_path, monkeypatch, inner):
    monkeypatch.setenv("HERMES_HOME", str(new_repository(tmp_path / "dotfiles")))
    khipu("import", write(tmp_path / "dotfiles" / inner / "USER.md", TEXT).parent)
    assert [memory["scope"] for memory in khipu("list")] == ["global"]


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("names", [("商店", "博客"), ("a-b", "a/b")])
def test_claudes_one_name_for_two_folders_goes_to_neither_on_a_guess(
    khipu, home, tmp_path, names, recorded
):
    shop, blog = (new_repository(tmp_path.resolve() / name) for name in names)
    kept = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(shop))
    write(kept / "memory" / "refunds.md", TEXT)
    if recorded:
        write(kept / "1.jsonl", json.dumps({"cwd": str(shop)}) + "\n")
    said = khipu.text("import", home / ".claude", at=home)
    assert (has_it(khipu, blog), has_it(khipu, shop)) == (False, recorded)
    if not recorded:
        khipu("projects", "link", re.search(r"projects link (\S+)`", said)[1], at=shop)
        assert has_it(khipu, shop)
