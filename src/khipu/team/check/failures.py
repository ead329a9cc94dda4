"""The commands that sessions in a project have seen fail to run, and not work since."""

import re

from khipu.lessons import failures
from khipu.memory import one_line
from khipu.operations import lessons
from khipu.operations.scoped_store import ScopedStore
from khipu.sessions import log
from khipu.sessions.events import CallFinished

_LESSON = re.compile(r"`([^`]+)` fails(?: on this machine)?: (.*)")
_ERROR_CHARS = 200


def seen(scoped: ScopedStore) -> dict[str, str]:
    """What went wrong, by command. Red tests are the code's fault, and do not count."""
    root, found = str(scoped.location.root), {}
    for lesson in lessons.all_of(scoped):
        if (said := _LESSON.match(lesson.body)) and "Works after" not in lesson.body:
            found[said[1]] = said[2]
    calls = [e for e in log.recent(scoped.workspace.root, root) if isinstance(e, CallFinished)]
    for event in sorted(calls, key=lambda event: event.at):
        for command in event.call.commands:
            is_inside = failures.is_inside(failures.folder_of(event.call, root, command.directory))
            if command.outcome == "succeeded" and is_inside:
                found.pop(command.text, None)
        failure = failures.in_call(event.call, root)
        if failure and failure.folder == "." and failure.cause in failures.PLAIN_CAUSES:
            found[failure.command.text] = one_line(failure.error, _ERROR_CHARS)
    return found
