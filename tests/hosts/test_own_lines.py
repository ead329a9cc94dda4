"""What a person has written beside Khipu's entries in a host's file."""

import json

import pytest

from tests.support.disk import write


@pytest.mark.parametrize(
    ("host", "name", "table"),
    [("codex", ".codex/config.toml", "[profiles.work]"), ("kimi", ".kimi-code/config.toml", "[a]")],
)
def test_comments_below_khipus_table_outlive_uninstall(khipu, home, host, name, table):
    khipu.text("install", host)
    own = f'# work account\n# model = "o3"\n{table}\nmodel = "k"\n'
    file = write(home / name, f"{(home / name).read_text('utf-8')}\n{own}")
    khipu.text("uninstall", host)
    assert file.read_text("utf-8").strip() == own.strip()


@pytest.mark.parametrize(
    ("line", "hooks"),
    [
        ("KHIPU_SEMANTIC=off khipu hook", 1),
        ("uv run khipu hook", 1),
        ("command -v khipu >/dev/null && khipu hook || true", 1),
        ("make -C ~/src/khipu hook", 2),
    ],
)
def test_install_adds_no_second_hook_beside_one_by_hand(khipu, home, line, hooks):
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": line}]}]}}
    file = write(home / ".claude/settings.json", json.dumps(settings))
    khipu.text("install", "claude")
    groups = json.loads(file.read_bytes())["hooks"]["Stop"]
    found = [hook["command"] for group in groups for hook in group["hooks"]]
    assert (found[0], len(found)) == (line, hooks)
