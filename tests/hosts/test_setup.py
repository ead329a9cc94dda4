import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import entry_points

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from khipu import clock
from khipu.files import header
from khipu.hosts import description
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.setup import installer, json_text
from tests.support.disk import as_windows_saves, snapshot, write
from tests.support.hooks import Hooked
from tests.support.shells import run_line

THEIR_HOOK = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say 完成"}]}]},
    "model": "big",
}
COMMENTED = """// Mine
{
    "ui": { "theme": "dark" }, /* not "light" */
    "hooks": {
        "SessionEnd": [
            { "hooks": [{ "type": "command", "command": "say 完成 // loudly" }] } // at the end
        ]
    },
    "mcpServers": { "docs": { "url": "http://127.0.0.1/mcp" } },
    "limit": 1.50 // as I typed it
}
"""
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
    "gemini": {".gemini/settings.json": COMMENTED},
    "qwen": {".qwen/settings.json": '{"$version": 4, "hooks": {"Stop": [{"hooks": []}]}}'},
    "opencode": {".config/opencode/plugins/mine.js": "", ".config/opencode/opencode.jsonc": "{}"},
    "copilot": {".copilot/mcp-config.json": '{\n\t"mcpServers": {\n\t\t"docs": {}\n\t}\n}'},
    "kimi": {
        ".kimi-code/config.toml": '[[hooks]] # mine\nevent = "Stop"\ncommand = "say 完成"\n\n'
        "# About the model\n[models.big]\nsize = 1\n"
    },
    "pi": {".pi/agent/settings.json": "{}\n"},
}


@pytest.fixture(autouse=os.name == "nt")
def hermes_as_on_linux(home, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(home / ".hermes"))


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
    assert f"Installed in {HOSTS[host].home}. Not heard from yet." in khipu.text("doctor")
    assert f"khipu install {host}" in khipu.fails("--store", home / "moved", "doctor")
    khipu("uninstall", host)
    assert theirs(home) == before


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"a": 1,}'),
        ("claude", ".claude/settings.json", '{"hooks": []}'),
        ("claude", ".claude.json", "[]"),
        ("claude", ".claude/settings.json", "// It takes no comments.\n{}"),
        ("codex", ".codex/config.toml", "model ="),
        ("codex", ".codex/config.toml", 'mcp_servers.a.command = "x"\nmodel = "big"\n'),
        ("gemini", ".gemini/settings.json", '{"a": 1 /* no end }'),
        ("gemini", ".gemini/settings.json", '{"hooks": {}, "hooks": {}}'),
        ("qwen", ".qwen/settings.json", '{"mcpServers": []}'),
        ("copilot", ".copilot/mcp-config.json", "{"),
        ("kimi", ".kimi-code/config.toml", "[hooks]\nStop = 1"),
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


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_that_has_never_run_gets_khipu_and_keeps_nothing_of_it(khipu, home, tmp_path, host):
    elsewhere = ("--store", tmp_path / "store")
    assert khipu(*elsewhere, "install", host)["changes"]
    if host == "hermes":
        write(home / ".hermes/plugins/khipu/__pycache__/__init__.pyc", "")
    khipu(*elsewhere, "uninstall", host)
    assert theirs(home) == {}
    assert [path.name for path in HOSTS[host].home.iterdir()] == ["khipu-backups"]


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("hermes", ".hermes/config.yaml", "model: big\n"),
        ("hermes", ".hermes/config.yaml", "memory: # mine\n    limit: 5\n"),
        ("kimi", ".kimi-code/config.toml", 'hooks = [{ event = "Stop", command = "say" }]\n'),
        ("kimi", ".kimi-code/config.toml", "# Only a comment\n"),
        ("gemini", ".gemini/settings.json", "{\n  // Only a comment\n}\n"),
    ],
)
def test_what_install_had_to_add_around_its_entries_goes_too(khipu, home, host, name, text):
    file = write(home / name, text)
    khipu("install", host)
    assert "khipu" in file.read_text("utf-8") and khipu("install", host)["changes"] == []
    khipu("uninstall", host)
    assert file.read_text("utf-8") == text


def test_what_the_person_changes_after_install_outlives_uninstall(khipu, home):
    khipu("install", "gemini")
    file = home / ".gemini/settings.json"
    mine = '"BeforeTool": [\n      {"hooks": [{"command": "audit"}]}, // mine'
    write(file, file.read_text("utf-8").replace('"BeforeTool": [', mine))
    khipu("uninstall", "gemini")
    assert (
        file.read_text("utf-8").split()
        == f'{{ "hooks": {{ {mine.replace("},", "}")} ] }} }}'.split()
    )


VALUES = st.recursive(
    st.sampled_from([None, 2, "", "// a", '"/*', "中"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
TABLES = st.dictionaries(st.sampled_from("abc"), VALUES)


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(TABLES, TABLES, st.sampled_from([None, 2, "\t"]))
def test_edited_json_says_what_was_wanted_whatever_its_comments(old, new, indent):
    text = json.dumps(old, indent=indent).replace("\n", ' // "{,\n') + " /* end */"
    edited = json_text.updated(text, new)
    assert json.loads(json_text.without_comments(edited)) == new and edited.endswith("/* end */")


def test_all_means_the_hosts_that_are_there_and_one_bad_file_stops_no_other(
    khipu, home, tmp_path, monkeypatch
):
    programs = write(tmp_path / "bin" / ("pi.cmd" if os.name == "nt" else "pi"), "")
    programs.chmod(0o755)
    if os.name != "nt":
        (programs.parent / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs.parent))
    khipu("add", "The store lies in DSH's home, which does not make DSH present.")
    broken = write(home / ".gemini/settings.json", "{")
    write(home / ".kimi-code/config.toml", "")
    outcome = khipu.run("install", "--all")
    assert outcome.status == 1 and "Gemini CLI" in outcome.err and str(broken) in outcome.out
    assert (
        "Kimi Code (kimi) has the opening, recall, receipts, lessons, triggers (with" in outcome.out
    )
    write(broken, "{}")
    hosts = {found["host"]: found for found in khipu("install", "--all")["hosts"]}
    assert {name: bool(found["changes"]) for name, found in hosts.items()} == {
        "gemini": True,
        "kimi": False,
        "pi": False,
    }
    khipu("uninstall", "--all")
    assert not any(installer.plan(HOSTS[name], None).changes for name in hosts)
    assert "not both" in khipu.fails("install", "pi", "--all")


def test_doctor_does_not_miss_dsh_where_only_other_hosts_are(khipu, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "\tdsh\t" in khipu.text("doctor")
    khipu("install", "pi")
    assert "\tdsh\t" not in khipu.text("doctor")


@pytest.mark.skipif(not shutil.which("node"), reason="it runs the shims' JavaScript")
def test_a_shim_whose_python_is_gone_answers_nothing(khipu, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    khipu("install", "pi")
    module = (HOSTS["pi"].home / "extensions/khipu/hook.mjs").as_uri()
    script = f"import('{module}').then((m) => m.send({{}})).then(console.log)"
    assert subprocess.check_output(["node", "-e", script], text=True) == "{}\n"


def test_doctor_says_when_each_host_was_last_heard_from(khipu, project, later):
    khipu("install", "claude")
    khipu("install", "codex")
    later(-3)
    Hooked(project).start()
    lines = {line.split()[1]: line for line in khipu.text("doctor").splitlines()}
    assert (
        f"Last heard from {clock.now()[:10]}" in lines["claude"] and "Not heard" in lines["codex"]
    )


@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_a_python_that_is_gone_blocks_no_call(khipu, host, tmp_path, monkeypatch):
    """These hosts refuse the call whose hook fails."""
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    khipu("install", host)
    hooks = json.loads((HOSTS[host].home / HOSTS[host].files[0].name).read_bytes())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    done = run_line("pwsh" if os.name == "nt" else "sh", command)
    assert done.returncode == 0 and b"gone" in done.stderr


@pytest.mark.parametrize(
    ("host", "start", "end"),
    [
        ("codex", "& 'C:/My Tools/python.exe' -P", " hook"),
        ("gemini", "& 'C:/My Tools/python.exe' -P", " hook --host gemini; exit 0"),
        ("kimi", '"C:/My Tools/python.exe" -P', " hook --host kimi"),
    ],
)
def test_on_windows_a_hook_is_quoted_for_its_hosts_shell(khipu, monkeypatch, host, start, end):
    monkeypatch.setattr(installer, "ON_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", "C:\\My Tools\\python.exe")
    khipu("install", host)
    text = (HOSTS[host].home / HOSTS[host].files[0].name).read_text("utf-8")
    assert json.dumps(start)[:-1] in text and f'{end}"' in text
    khipu("uninstall", host)
    assert not (HOSTS[host].home / HOSTS[host].files[0].name).exists()


def test_on_windows_claude_code_needs_no_shell_for_a_hook(khipu, home, monkeypatch):
    """It takes Git Bash where there is one, else PowerShell, and no quoting suits both."""
    khipu("install", "claude")  # a line, as the first release wrote there too
    monkeypatch.setattr(installer, "ON_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", "C:\\My Tools\\python.exe")
    khipu("install", "claude")
    settings = home / ".claude" / "settings.json"
    ((hook,),) = (group["hooks"] for group in json.loads(settings.read_bytes())["hooks"]["Stop"])
    assert (hook["command"], hook["args"][0], hook["args"][-1]) == (sys.executable, "-P", "hook")
    assert khipu("install", "claude")["changes"] == []
    khipu("uninstall", "claude")
    assert not settings.exists()


@pytest.mark.parametrize(
    ("named", "used"), [("work", "profiles/work"), ("default", ""), ("..", "")]
)
def test_hermes_gets_khipu_in_the_profile_that_is_in_use(khipu, home, named, used):
    write(home / ".hermes" / "profiles" / "work" / "SOUL.md", "")
    write(home / ".hermes" / "active_profile", f"{named}\n")
    khipu("install", "hermes")
    assert "khipu" in (home / ".hermes" / used / "config.yaml").read_text("utf-8")


def test_on_windows_hermes_lives_in_the_local_application_data(monkeypatch, tmp_path):
    monkeypatch.setattr(description, "ON_WINDOWS", True)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    monkeypatch.delenv("HERMES_HOME", raising=False)
    assert HOSTS["hermes"].home == tmp_path / "hermes"
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "profile"))
    assert HOSTS["hermes"].home == tmp_path / "profile"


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


def test_install_without_a_host_names_the_others_that_it_found(khipu, home):
    write(home / ".claude/settings.json", "{}")
    assert "`khipu install --all` adds Claude Code" in khipu.text("install", "--dry-run")
    assert "--all" not in khipu.text("install", "dsh", "--dry-run")
