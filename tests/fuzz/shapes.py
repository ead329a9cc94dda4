"""Well-formed messages with one value replaced, since random bytes are hardly ever JSON."""

import copy

from khipu.compat import tools

TEXT = "Remember: `cd api && APP_ENV=test make check | tail` failed, error: APP_ENV 未设置 8443"
_ODD = (None, True, 0, -1, 10**30, 1e308, [], {}, "", "\ud800", "\0")
_GONE = object()
_ARGUMENTS = {
    **dict.fromkeys(("name", "id", "topic", "title"), "Checks"),
    **dict.fromkeys(("content", "query", "evidence", "text"), TEXT),
}
_CALL = {"command": "make check"}
_ERROR = "error: APP_ENV is not set"

HOOK_EVENTS = [
    {"hook_event_name": name, "params": params}
    for name, params in (
        ("SessionStart", {"source": "startup", "agent_id": None}),
        ("UserPromptSubmit", {"prompt": TEXT, "cwd": "."}),
        ("PreToolUse", {"tool_name": "mcp__khipu__memory_write", "tool_input": _ARGUMENTS}),
        (
            "PostToolUse",
            {"tool_name": "Bash", "tool_input": _CALL, "tool_response": {"stdout": ""}},
        ),
        ("PostToolUse", {"tool_name": "Read", "tool_input": {"path": "a"}, "tool_response": "x"}),
        ("PostToolUseFailure", {"tool_name": "Bash", "tool_input": _CALL, "error": _ERROR}),
        ("Stop", {"session_id": "s"}),
    )
]


def bridge_requests(tool_names):
    def finished(code):
        result = {"isError": False, "content": [{"text": _ERROR}], "value": {"exitCode": code}}
        call = {"id": "c", "name": "bash", "args": _CALL}
        return "toolFinished", {"call": call, "result": result}

    def tool(name):
        fields = tools.ALL[name].arguments.model_fields
        return "tool", {"name": name, "args": {key: _ARGUMENTS.get(key) for key in fields}}

    frame = '<khipu-memory kind="index" at="1.5">\nIntro\n§ a | stated\ntext\n</khipu-memory>'
    requests = (
        ("prompted", {"prompt": TEXT, "turn": 1, "visible": [frame], "cwd": "."}),
        ("command", {"text": "show Checks"}),
        ("turnEnded", {"session": "s"}),
        *map(finished, (0, 1)),
        *map(tool, tool_names),
    )
    return [{"method": method, "params": params} for method, params in requests]


def varied(messages, data):
    """The first byte chooses the message."""
    message = messages[sum(data[:1]) % len(messages)]
    return message | {"params": changed(message["params"], data[1:])}


def changed(value, data):
    """Two bytes choose the place and the kind of value. The rest is its text."""
    where, kind = data[:2].ljust(2, b"\0")
    text, value = data[2:].decode("utf-8", "surrogateescape"), copy.deepcopy(value)
    if places := list(_places(value)):
        holder, key = places[where % len(places)]
        values = (text, text, text, [text], {text: text}, len(text), *_ODD, _GONE)
        holder[key] = values[kind % len(values)]
        if holder[key] is _GONE:
            del holder[key]
    return value


def seeds(count):
    """For each of so many messages, a few places and kinds."""
    return [
        bytes([at, (at + turn) * 7 % 256, (at * turn) % 18]) + TEXT.encode()
        for at in range(min(count, 256))
        for turn in range(2)
    ]


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)
