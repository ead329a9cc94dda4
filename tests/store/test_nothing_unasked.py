"""A person's command changes what it names, and takes nothing over that they have not seen."""

import pytest

from tests.support.disk import write
from tests.support.hooks import Hooked
from tests.support.repositories import new_repository

HELD = "kind: rule\nimportance: high\ncommands: [git push*]\nhold: true\nuntil: 2099-01-01"


@pytest.mark.parametrize(
    ("state", "added"),
    [
        ("status: archived", ["Pushes take a minute.", "--title", "Push"]),
        ("status: pending\nwaiting: captured", ["Pushes take a minute.", "--title", "Push"]),
        ("status: pending\nwaiting: captured", ["Never push."]),
    ],
)
def test_add_takes_no_hold_from_a_memory_that_is_not_in_force(khipu, root, state, added):
    write(root / "global" / "push.md", f"---\ntitle: Push\n{HELD}\n{state}\n---\nNever push.")
    memory = khipu("add", *added, "--scope", "global")
    keys = ("status", "kind", "importance", "commands", "hold", "until")
    assert [memory[key] for key in keys] == ["active", "fact", "medium", [], False, None]


def test_a_tag_does_not_make_a_models_text_the_persons(khipu):
    name = khipu("--agent", "add", "The cache is Redis.")["id"]
    assert khipu("edit", name, "--tag", "cache")["trust"] == "claimed"
    assert khipu("edit", name, "--importance", "high")["trust"] == "stated"


def test_a_default_namespace_does_not_serve_a_project_that_is_off(khipu, root, tmp_path):
    khipu("add", "Initech pays 900 a day.")
    write(root / "khipu.toml", 'format = 2\ndefaultNamespace = "api"\n')
    blog = new_repository(tmp_path / "blog")
    assert "Initech" in Hooked(blog).start()
    khipu.text("off")
    assert Hooked(blog).start() == ""
