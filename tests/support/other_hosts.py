"""The real Claude Code and Codex from npm, against a scripted model on loopback, telemetry off."""

import json
import os
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

from tests.support.scripted_model import Call, ScriptedModel

MODULES = Path(__file__).parents[1] / "hosts" / "node_modules"


def native(pattern):
    """The program itself, since npm may not have run the script that links it."""
    found = sorted(
        path for path in MODULES.glob(pattern) if path.is_file() and "musl/claude" not in str(path)
    )
    return str(found[0]) if found else pytest.skip(f"`make test` has not provided {pattern}")


def _run(command, directory, model, environment):
    # Anything that is not meant for loopback meets the scripted model as its proxy, and fails.
    proxies = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), model.url) | dict.fromkeys(
        ("NO_PROXY", "no_proxy"), "127.0.0.1"
    )
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ANTHROPIC", "OPENAI", "CLAUDE"))
    }
    done = subprocess.run(
        command,
        cwd=directory,
        env=kept | proxies | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.dumps(request.body, ensure_ascii=False) for request in model.requests]


def claude(directory, prompt, *replies):
    """One turn in a new session. Returns each request as text."""
    with ScriptedModel([*replies, "Done."]) as model:
        environment = {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "scripted",
            **dict.fromkeys(
                (
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                    "DISABLE_TELEMETRY",
                    "DISABLE_ERROR_REPORTING",
                    "DISABLE_AUTOUPDATER",
                ),
                "1",
            ),
        }
        program = native("@anthropic-ai/claude-code-*/claude")
        return _run(
            [
                program,
                "-p",
                prompt,
                "--permission-mode",
                "default",
                "--allowedTools",
                "Bash,Read,mcp__khipu",
            ],
            directory,
            model,
            environment,
        )


class ScriptedResponses(ScriptedModel):
    """Speaks the Responses protocol, which Codex uses."""

    path = "/responses"

    def events(self, reply, input_tokens):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": str(reply)}],
        }
        if isinstance(reply, Call):
            namespace, _, name = reply.name.rpartition("__")
            item = {
                "type": "function_call",
                "call_id": f"call_{uuid4().hex}",
                "name": name,
                "arguments": json.dumps(reply.arguments),
            }
            item |= {"namespace": namespace} if namespace else {}
        yield {"type": "response.created", "response": {"id": "scripted"}}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": "scripted"}}


def codex(directory, prompt, *replies):
    with ScriptedResponses([*replies, "Done."]) as model:
        settings = {
            "model": "scripted",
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
        return _run(
            [native("@openai/codex-*/vendor/*/*/codex"), "exec", *options, *trusting, prompt],
            directory,
            model,
            {},
        )
