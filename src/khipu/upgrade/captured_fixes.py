"""The first release quoted a failed line's last output, which an earlier step may have printed."""

import re
from dataclasses import replace

from khipu.lessons import error_line
from khipu.memory import Memory, digest
from khipu.sessions.shell import outcomes

_QUOTING = re.compile(r"(?s)`(.*?)` failed:\n\n(.*?)\n\nThis worked")


def without_other_output(memory: Memory) -> Memory:
    """Of a line with several steps only what sounds like an error stays."""
    found = _QUOTING.match(memory.body)
    if not (found and memory.is_as_saved and memory.source == "captured fix"):
        return memory
    if sum(not command.is_plumbing for command in outcomes.commands(found[1])) < 2:
        return memory
    errors = [line for line in found[2].split("\n") if error_line.of(line, sounded=True)]
    quoted = "\n".join(errors) or "    (no error is kept)"
    body = memory.body[: found.start(2)] + quoted + memory.body[found.end(2) :]
    return replace(memory, body=body, receipt=memory.receipt | {"body": digest(body)})
