import json
import shlex
from importlib.metadata import entry_points

import pytest

from khipu.files import header
from tests.support.disk import as_windows_saves, snapshot, write

THEIR_HOOK = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say 完成"}]}]},
    "model": "big",
}
THEIRS = {
    "claude": {
        ".claude/settings.json": json.dumps(THEIR_HOOK, indent=4, ensure_ascii=False) + "\n",
        ".claude.json": '{\n  "theme": "dark"\n}\n',
    },
    "codex": {
        ".codex/hooks.json": "{}\n",
        ".codex/config.toml": '# mine\nmodel = "big" # why\n\n[mcp_servers.other]\ncommand = "x"\n',
    },
    "hermes": {
        ".hermes/config.yaml": "# mine\nmemory:\n  limit: 5\n  provider: '' # none\nmodel: big\n"
    },
}


def theirs(home):
    return {name: data for name, data in snapshot(home).items() if "khipu-backups" not in name}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("host", THEIRS)
def test_install_can_be_repeated_and_uninstall_restores_every_byte(
    khipu, home, host, windows, monkeypatch
):
    for name, text in THEIRS[host].items():
        write(home / name, as_windows_saves(text.encode()) if windows else text)
    before = theirs(home)
    assert "khipu" in khipu.text("install", host, "--dry-run") and theirs(home) == before
    assert "without Khipu" in khipu.text("doctor")
    khipu("install", host)
    assert khipu("install", host)["changes"] == []
    assert f"Installed in {home / f'.{host}'}" in khipu.text("doctor")
    assert f"khipu install {host}" in khipu.fails("--store", home / "moved", "doctor")
    khipu("uninstall", host)
    assert theirs(home) == before


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"a": 1,}'),
        ("claude", ".claude/settings.json", '{"hooks": []}'),
        ("claude", ".claude.json", "[]"),
        ("codex", ".codex/config.toml", "model ="),
        ("hermes", ".hermes/config.yaml", "memory: ["),
        ("hermes", ".hermes/config.yaml", "memory: {limit: 5}"),
        ("hermes", ".hermes/config.yaml", "memory:\n  provider: honcho"),
    ],
)
def test_a_configuration_that_cannot_be_edited_is_named_and_left_alone(
    khipu, home, host, name, text
):
    file = write(home / name, text)
    assert str(file) in khipu.fails("install", host)
    assert snapshot(home) == {name: text.encode()}


def test_the_skill_is_valid_and_its_commands_run(khipu, home, project):
    khipu("install", "codex")
    text = (home / ".codex/skills/khipu/SKILL.md").read_text("utf-8")
    values, problem = header.read(header.split(text))
    assert (values["name"], problem) == ("khipu", "") and len(values["description"]) <= 1024
    commands = [line for line in text.split("\n") if line.startswith("khipu ")]
    name = khipu("--agent", "add", "text")["id"]
    assert len(commands) > 5 and all(line.startswith("khipu --agent ") for line in commands)
    for line in commands:
        khipu.text(*shlex.split(line.replace(" ID", f" {name}"), comments=True)[1:])


def test_hermes_can_find_the_provider_by_its_entry_point():
    (point,) = entry_points(group="hermes_agent.memory_providers")
    assert (point.name, point.value) == ("khipu", "khipu.hosts.hermes:register")
