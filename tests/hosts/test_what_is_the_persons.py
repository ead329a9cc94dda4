"""`install` and `uninstall` touch what Khipu wrote, and nothing of the person's."""

import json
import os
import shlex
import sys

import pytest
import tomlkit

from khipu.hosts.description import HookFile, ServerEntry
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.setup import installer
from tests.support.disk import write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the lines are a POSIX shell's")


class Settings:
    """The file of that kind in a host's home, edited as a person would."""

    def __init__(self, host, kind):
        self.host = HOSTS[host]
        (self.described,) = (file for file in self.host.files if isinstance(file, kind))
        is_beside = getattr(self.described, "beside_home", False)
        self.path = (self.host.home.parent if is_beside else self.host.home) / self.described.name
        self.format = tomlkit if self.path.suffix == ".toml" else json

    def __enter__(self):
        self.values = self.read()
        return self.values

    def __exit__(self, *_):
        write(self.path, self.format.dumps(self.values))

    def read(self):
        text = self.path.read_text("utf-8")
        return tomlkit.loads(text).unwrap() if self.format is tomlkit else json.loads(text)


def having(kind):
    return [name for name, host in HOSTS.items() if any(isinstance(f, kind) for f in host.files)]


def at_start(values):
    if isinstance(hooks := values["hooks"], list):
        return [entry for entry in hooks if entry["event"] == "SessionStart"]
    return [entry for group in hooks["SessionStart"] for entry in group["hooks"]]


def lines(settings):
    return [entry["command"] for entry in at_start(settings.read())]


@pytest.mark.parametrize(
    "line",
    [
        "cd ~/src/khipu && make hook",
        "make -C ~/src/khipu hook",
        "echo 'khipu 的' hook",
        "/opt/khipu/bin/run --host kimi hook",
    ],
)
@pytest.mark.parametrize("host", ["claude", "kimi"])
def test_a_hook_that_only_mentions_khipu_is_the_persons(khipu, host, line):
    khipu("install", host)
    with (settings := Settings(host, HookFile)) as values:
        (entry,) = at_start(values)
        ours, entry["command"] = entry["command"], line
    khipu("install", host)
    assert lines(settings) == [line, ours]
    khipu("uninstall", host)
    assert lines(settings) == [line]


@pytest.mark.parametrize(
    "wrapping", ["./提醒.sh; {}", "A=1 timeout 9 {} 2>/dev/null || true", "({})|tee -a log"]
)
@pytest.mark.parametrize("host", having(HookFile))
def test_a_wrapping_outlives_a_move_and_uninstall(khipu, monkeypatch, host, wrapping):
    khipu("install", host)
    with (settings := Settings(host, HookFile)) as values:
        (entry,) = at_start(values)
        ours = entry["command"].removesuffix("; exit 0")
        entry["command"] = wrapping.format(ours)
    assert khipu("install", host)["changes"] == []
    moved = ours.replace(sys.executable, shlex.quote("/it's new/python"))
    monkeypatch.setattr(sys, "executable", "/it's new/python")
    khipu("install", host)
    assert lines(settings) == [wrapping.format(moved)]
    khipu("uninstall", host)
    assert lines(settings) == [wrapping.format("true")]


def test_the_first_releases_command_within_quotes(khipu, root, home, monkeypatch):
    old = "sh -c 'date; /old/python -P -m khipu --store /old/store hook'"
    group = {"matcher": "mcp__khipu__.*", "hooks": [{"command": old, "statusMessage": "记忆"}]}
    file = write(home / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))

    def groups():
        return json.loads(file.read_bytes())["hooks"]["PreToolUse"]

    assert "words of your own" in khipu.text("install", "claude")  # this store needs quotes
    assert groups() == [{"hooks": group["hooks"]}]
    monkeypatch.setattr(sys, "executable", "/new/python")
    khipu("--store", plain := home.with_name("store"), "install", "claude")
    new = old.replace("/old/python", "/new/python").replace("/old/store", str(plain))
    assert groups() == [{"hooks": [{"command": new, "statusMessage": "记忆"}]}]
    khipu("uninstall", "claude")
    assert groups() == [{"hooks": [{"command": "sh -c 'date; true'", "statusMessage": "记忆"}]}]


@pytest.mark.parametrize(
    "line", ["khipu hook", 'uv run python -P -m khipu --store "$HOME/s" hook', "~/bin/khipu hook"]
)
def test_khipu_in_the_persons_own_words_stays_and_does_not_run_twice(khipu, line):
    khipu("install", "claude")
    with (settings := Settings("claude", HookFile)) as values:
        at_start(values)[0]["command"] = line
    for command in ("install", "uninstall"):
        assert "words of your own" in khipu.text(command, "claude") and lines(settings) == [line]


@pytest.mark.parametrize(
    ("host", "nothing"), [("codex", "& cmd /c exit 0"), ("kimi", "cmd /c exit 0")]
)
def test_a_wrapping_on_windows(khipu, monkeypatch, host, nothing):
    monkeypatch.setattr(installer, "ON_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", "C:\\My Tools\\python.exe")
    khipu("install", host)
    with (settings := Settings(host, HookFile)) as values:
        at_start(values)[0]["command"] += " 2>&1"
    assert khipu("install", host)["changes"] == []
    khipu("uninstall", host)
    assert lines(settings) == [f"{nothing} 2>&1"]


@pytest.mark.parametrize("host", having(ServerEntry))
def test_what_was_added_to_the_server_comes_back_with_it(khipu, monkeypatch, host):
    khipu("install", host)
    with (settings := Settings(host, ServerEntry)) as values:
        entry = values[settings.described.table]["khipu"]
        entry["args"] = [entry["command"], *entry["args"], "--toolsets", "core,manage"]
        entry |= {"command": "nice", "env": {"LANG": "zh_CN"}}
    assert khipu("install", host)["changes"] == []
    assert "`install` puts it back" in khipu.text("uninstall", host)
    assert not settings.path.exists()
    monkeypatch.setattr(sys, "executable", "/new/python")
    khipu("install", host)
    entry["args"][0] = "/new/python"
    assert settings.read()[settings.described.table]["khipu"] == entry


@pytest.mark.parametrize("host", having(ServerEntry))
def test_a_server_and_a_skill_of_the_same_name_are_the_persons(khipu, host):
    settings, theirs = Settings(host, ServerEntry), {"command": "node", "args": ["knots.js"]}
    write(settings.path, settings.format.dumps({settings.described.table: {"khipu": theirs}}))
    skill = write(settings.host.home / "skills/khipu/SKILL.md", "How to read 结绳.")
    for command in ("install", "doctor", "uninstall"):
        said = khipu.text(command, *[host] * (command != "doctor"))
        assert "is your own" in said and str(skill) in said
        assert settings.read()[settings.described.table] == {"khipu": theirs}
        assert skill.read_text("utf-8") == "How to read 结绳."


PLUGINS = {
    "pi": "extensions/khipu.js",
    "opencode": "plugins/khipu.js",
    "hermes": "plugins/khipu/__init__.py",
    "dsh": "plugins/khipu/index.js",
}
NAMING_IT = {
    "hermes": ("config.yaml", "memory:\n  provider: khipu\n"),
    "dsh": ("cordis.patch.yml", "- insert: [{id: khipu, name: ./plugins/khipu/index.js}]\n"),
}


@pytest.mark.parametrize("host", PLUGINS)
def test_a_plugin_of_the_same_name_is_the_persons(khipu, host):
    files = dict([(PLUGINS[host], "# mine"), NAMING_IT.get(host, ("other", ""))])
    paths = {write(HOSTS[host].home / name, text): text for name, text in files.items()}
    assert "Move it away" in khipu.fails("install", host)
    khipu("uninstall", host)
    assert {path: path.read_text("utf-8") for path in paths} == paths


@pytest.mark.parametrize("host", PLUGINS)
def test_the_persons_files_in_khipus_folders_stay(khipu, host):
    khipu("install", host)
    folders = [path for path in HOSTS[host].home.glob("*/khipu") if path.is_dir()]
    names = ("notes.js", "settings.json", "__pycache__/mine.pyc")
    theirs = [write(folder / name, "{}") for folder in folders for name in names]
    khipu("install", host)
    khipu("uninstall", host)
    assert {path for folder in folders for path in folder.rglob("*.*")} == set(theirs) != set()


def test_an_edited_skill_stays_and_an_earlier_one_is_replaced(khipu, monkeypatch):
    skill = HOSTS["claude"].home / "skills/khipu/SKILL.md"
    with monkeypatch.context() as earlier:
        earlier.setattr(installer, "_filled", lambda *_: b"An earlier release's.")
        khipu("install", "claude")
    khipu("install", "claude")
    edited = skill.read_text("utf-8") + "Answer in Chinese.\n"
    assert edited.startswith("---\nname: khipu")
    write(skill, edited)
    for command in ("install", "uninstall"):
        assert str(skill) in khipu.text(command, "claude") and skill.read_text("utf-8") == edited


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize("host", HOSTS)
def test_linked_files_are_edited_through_their_links(
    khipu, home, tmp_path, monkeypatch, host, link
):
    store = ("--store", tmp_path / "store")
    created = khipu(*store, "install", host)["changes"]
    paths = [home / change.removeprefix("create ") for change in created]
    targets = [path.rename(tmp_path / f"{n}-{path.name}") for n, path in enumerate(paths)]
    for path, target in zip(paths, targets, strict=True):
        getattr(path, link)(target)
    monkeypatch.setattr(sys, "executable", "/new/python")
    khipu(*store, "install", host)
    khipu(*store, "uninstall", host)
    assert all(map(os.path.samefile, paths, targets))
    assert not [target for target in targets if "khipu" in target.read_text("utf-8")]
    assert khipu(*store, "install", host)["changes"] and all(map(os.path.samefile, paths, targets))
