"""What Khipu asks of DSH: its model, and the events of past sessions."""

import json
from dataclasses import asdict
from typing import Any

from khipu.agent.host import HostServices, ModelRequest
from khipu.errors import KhipuError
from khipu.hosts.descriptions.dsh import HOST
from khipu.hosts.dsh.wire import Wire
from khipu.sessions.calls import flatten


def over(wire: Wire) -> HostServices:
    def complete(request: ModelRequest) -> str:
        reply = wire.ask("complete", asdict(request), request.timeout_ms / 1000 + 2)
        if reply["late"]:
            raise KhipuError(f"the model took over summarizeTimeoutMs ({request.timeout_ms}).")
        if (kind := reply["reason"]["kind"]) == "max-tokens":
            raise KhipuError(f"it was cut off at summarizeMaxOutputTokens ({request.max_tokens}).")
        if kind != "stop":
            raise KhipuError(
                f"the model call failed ({' '.join(flatten(reply['reason']).split())[:200]})."
            )
        return str(reply["answer"])

    def past_events(session: str, sought: str, seqs: list[int]) -> list[dict[str, Any]]:
        # The host looks in each event's JSON. A call inside `run_code` is stored under its root.
        spelled = json.dumps(sought.partition(":ptc:")[0], ensure_ascii=False)[1:-1]
        events = wire.ask("events", {"session": session, "sought": spelled, "seqs": seqs}, 20)
        return [
            {key: e.get(key) for key in ("seq", "type", "time")} | {"text": _text(e)}
            for e in events
        ]

    return HostServices(
        past_events, complete, instruction_files=HOST.instruction_files, shell=HOST.shell
    )


def _text(event: dict[str, Any]) -> str:
    data = event.get("data") or {}
    if event.get("type") == "tool/call":
        return f"{data.get('name')} {data.get('arguments')}"
    return "\n".join(_texts(data)) or flatten(data)


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict) and value.get("type") == "text":
        return [str(value.get("text"))]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for item in items for text in _texts(item)]
