"""A fork of a conversation that is off, as the real programs make one."""

import json

import pytest

from tests.support import other_hosts
from tests.support.disk import files_holding, write
from tests.support.repositories import new_repository
from tests.support.scripted_model import Call

pytestmark = pytest.mark.real_host
RULE = "Never push on Fridays."
HERMES = """
from plugins.memory import load_memory_provider

def chat(session):
    provider = load_memory_provider("khipu")
    provider.initialize(session)
    return provider

provider = chat("first")
provider.on_session_switch("compressed", parent_session_id="first", reason="compression")
provider.prefetch("/memory off")
provider.sync_turn("/memory off", "It is off.")
provider.on_session_switch("branch", parent_session_id="compressed", reason="branch")
assert provider.prefetch("The okapi.") == chat("compressed").prefetch("The okapi.") == ""
provider.on_session_switch("new", parent_session_id="branch", reason="new_session")
assert "Fridays" in provider.prefetch("The walrus.")
"""


@pytest.fixture
def with_words(monkeypatch):
    """Puts words before the prompt in the command that starts a program."""
    run = other_hosts._run

    def put(prompt, *words):
        def changed(command, *rest):
            at = command.index(prompt)
            return run([*command[:at], *words, *command[at:]], *rest)

        monkeypatch.setattr(other_hosts, "_run", changed)

    return put


def test_claude_code(khipu, project, root, tmp_path, with_words):
    khipu("install", "claude")
    khipu.text("off", at=(secret := new_repository(tmp_path / "secret")))
    other_hosts.claude(project, "Look there.", Call("Read", {"file_path": f"{secret}/README.md"}))
    khipu("add", RULE)
    with_words("The okapi.", "--continue", "--fork-session")
    sent = other_hosts.claude(project, "The okapi.", Call("Bash", {"command": "echo okapi"}))
    assert RULE not in sent[-1] and "Look there." in sent[-1]
    khipu.text("on", at=secret)
    assert khipu("learn", "--yes")["left_out"] == 2 and files_holding(root, "okapi") == []


def test_codex(khipu, home, project, root, with_words):
    khipu("install", "codex")
    other_hosts.codex(project, "/memory off")
    (rollout,) = home.glob(".codex/sessions/**/rollout-*")
    origin = json.loads(rollout.read_bytes().splitlines()[0])["payload"]["id"]
    khipu("add", RULE)
    with_words("The okapi.", "fork", origin)
    assert RULE not in other_hosts.codex(project, "The okapi.")[-1]
    assert khipu("learn", "--yes")["left_out"] == 2 and files_holding(root, "okapi") == []


def test_hermes(khipu, project, root, tmp_path):
    khipu("install", "hermes")
    khipu("add", RULE)
    other_hosts.hermes_script(project, write(tmp_path / "chat.py", HERMES))
    assert files_holding(root, "okapi") == [] and files_holding(root, "walrus")
