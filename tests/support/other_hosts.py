"""The real programs of the hosts other than DSH, against a scripted model on loopback.

Each function runs one turn in a new session, with telemetry and update checks off, and returns
the model's requests as text. `make test-hosts` installs the programs.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.model_protocols import ScriptedChat, ScriptedGemini, ScriptedResponses
from tests.support.scripted_model import ScriptedModel

HOSTS = Path(__file__).parents[1] / "hosts"
MODULES = HOSTS / "node_modules"


def native(pattern, folder=MODULES):
    """The program itself, since npm has not run the script that links it."""
    found = sorted(
        path for path in folder.glob(pattern) if path.is_file() and "musl/claude" not in str(path)
    )
    return str(found[0]) if found else pytest.skip(f"`make test-hosts` has not provided {pattern}")


def _on_node(script):
    return [native("node/bin/node"), native(script)]


def _run(command, directory, model, environment):
    """The program inherits no key or setting. Beyond loopback it meets a proxy that refuses."""
    kept = ("PATH", "HOME", "TMPDIR", "GIT_CONFIG_NOSYSTEM")
    proxies = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
    done = subprocess.run(
        command,
        cwd=directory,
        env={
            **{name: os.environ[name] for name in kept if name in os.environ},
            **dict.fromkeys(proxies, model.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            **environment,
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.dumps(request.body, ensure_ascii=False) for request in model.requests]


def _configure(name, settings):
    """Adds to a JSON file in the home folder, and keeps what `khipu install` has put there."""
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    present = json.loads(file.read_bytes()) if file.exists() else {}
    file.write_text(json.dumps(present | settings, indent=2), "utf-8")


def claude(directory, prompt, *replies):
    with ScriptedModel([*replies, "Done."]) as model:
        environment = {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        allowed = ["--permission-mode", "default", "--allowedTools", "Bash,Read,mcp__khipu"]
        command = [native("@anthropic-ai/claude-code-*/claude"), "-p", prompt, *allowed]
        return _run(command, directory, model, environment)


def codex(directory, prompt, *replies, posing_as="scripted"):
    """The name of the model decides which tools it is given."""
    with ScriptedResponses([*replies, "Done."]) as model:
        settings = {
            "model": posing_as,
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": model.url,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "check_for_update_on_startup": False,
            "otel.metrics_exporter": "none",
            "features.plugins": False,
            "features.apps": False,
            "mcp_servers.khipu.required": True,
        }
        options = [
            flag for key, value in settings.items() for flag in ("-c", f"{key}={json.dumps(value)}")
        ]
        # A person approves new hooks once, in `/hooks`.
        trusting = ["--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
        command = [native("@openai/codex-*/vendor/*/*/codex"), "exec", *options, *trusting, prompt]
        return _run(command, directory, model, {})


_QUIET = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def gemini(directory, prompt, *replies):
    signed_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    _configure(".gemini/settings.json", _QUIET | signed_in)
    with ScriptedGemini([*replies, "Done."]) as model:
        environment = {
            "GEMINI_API_KEY": "scripted",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        options = ["--model", "gemini-2.5-flash", "--yolo", "-p", prompt]
        command = [*_on_node("@google/gemini-cli/bundle/gemini.js"), *options]
        return _run(command, directory, model, environment)


def qwen(directory, prompt, *replies):
    _configure(".qwen/settings.json", _QUIET | {"memory": {"enableManagedAutoMemory": False}})
    with ScriptedChat([*replies, "Done."]) as model:
        environment = {
            "OPENAI_API_KEY": "scripted",
            "OPENAI_BASE_URL": model.url,
            "OPENAI_MODEL": "scripted",
        }
        options = ["--auth-type", "openai", "--yolo", "-p", prompt]
        command = [*_on_node("@qwen-code/qwen-code/cli-entry.js"), *options]
        return _run(command, directory, model, environment)


def opencode(directory, prompt, *replies):
    with ScriptedChat([*replies, "Done."]) as model:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": model.url, "apiKey": "scripted"},
            "models": {"model": {}},
        }
        settings = {
            "share": "disabled",
            "model": "scripted/model",
            "provider": {"scripted": provider},
        }
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        environment = {
            **{f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted},
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "npm_config_offline": "true",  # it would fetch the types of its plugin interface
        }
        # It puts quotation marks around an argument that has a space.
        command = [native("opencode-*-*/bin/opencode"), "run", *prompt.split()]
        return _run(command, directory, model, environment)


def copilot(directory, prompt, *replies):
    with ScriptedChat([*replies, "Done."]) as model:
        environment = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": model.url,
            "COPILOT_MODEL": "scripted",
        }
        command = [native("@github/copilot-*/copilot"), "--allow-all-tools", "-p", prompt]
        return _run(command, directory, model, environment)


def kimi(directory, prompt, *replies):
    with ScriptedChat([*replies, "Done."]) as model:
        environment = {
            "KIMI_DISABLE_TELEMETRY": "1",
            "KIMI_CODE_NO_AUTO_UPDATE": "1",
            "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
            "KIMI_MODEL_PROVIDER_TYPE": "openai",
            "KIMI_MODEL_BASE_URL": model.url,
            "KIMI_MODEL_API_KEY": "scripted",
            "KIMI_MODEL_NAME": "scripted",
        }
        command = [*_on_node("@moonshot-ai/kimi-code/dist/main.mjs"), "-p", prompt]
        return _run(command, directory, model, environment)


def pi(directory, prompt, *replies):
    with ScriptedChat([*replies, "Done."]) as model:
        provider = {
            "api": "openai-completions",
            "baseUrl": model.url,
            "apiKey": "scripted",
            "models": [{"id": "model"}],
        }
        _configure(".pi/agent/models.json", {"providers": {"scripted": provider}})
        program = _on_node("@earendil-works/pi-coding-agent/dist/bundle/cli.js")
        command = [*program, "--model", "scripted/model", "-p", prompt]
        return _run(command, directory, model, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"})


def hermes(directory, prompt, *replies):
    with ScriptedChat([*replies, "Done."]) as model:
        _configure_hermes(model)
        command = [native(".hermes/bin/hermes", HOSTS), "chat", "--quiet", "--query", prompt]
        return _run(command, directory, model, {})


def hermes_script(directory, script, *replies):
    """A Python program in Hermes' environment, which may hold a chat of several turns."""
    with ScriptedChat(replies) as model:
        _configure_hermes(model)
        return _run([native(".hermes/bin/python", HOSTS), script, model.url], directory, model, {})


def _configure_hermes(model):
    endpoint = {"provider": "custom", "base_url": model.url, "api_key": "scripted"}
    settings = {
        "model": endpoint | {"default": "scripted", "context_length": 128_000},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "model_catalog": {"enabled": False},
    }
    with open(Path.home() / ".hermes" / "config.yaml", "a", encoding="utf-8") as file:
        file.writelines(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
