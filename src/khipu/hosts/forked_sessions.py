"""A session that a hook reports for the first time may be a fork of one that is off."""

from functools import partial
from pathlib import Path

from khipu.files import off_record
from khipu.hosts.hook_events import HookEvent
from khipu.operations import switch
from khipu.sessions import forks
from khipu.sessions.dialect import pick
from khipu.sessions.log import SessionLog


def follow(root: Path, hook: HookEvent) -> None:
    """Claude Code writes a fork's transcript only after its first prompt, so it is asked again."""
    if hook.subagent or not off_record.has_marks(root):
        return
    known = off_record.mark(root, hook.session)
    starts = hook.moment == "started" and not SessionLog(root, hook.session).exists()
    if not (known.awaits_origin if known else starts) or not (file := _transcript(hook)):
        return
    head, source = forks.head(file), pick(hook.values, hook.hooks.fields.source)
    origins = forks.named(file, head) - {hook.session}
    if not origins and (known or source in ("fork", "resume")):
        off = forks.in_folder(file.parent, partial(switch.conversation_is_off, root))
        first = forks.first_message(head)
        if off and not first:
            switch.begin_fork(root, hook.session, None)
            return
        was_off = forks.in_folder(file.parent, partial(switch.was_off, root))
        origins = {name for name, its in was_off.items() if its == first}
    if origins or known:
        switch.begin_fork(root, hook.session, origins)


def _transcript(hook: HookEvent) -> Path | None:
    """Where the event names none, it is the one whose path has the session's id."""
    if isinstance(named := pick(hook.values, hook.hooks.fields.transcript), str) and named:
        return Path(named)
    if not (kept := hook.host.transcripts):
        return None
    files = (f for glob in kept.patterns for f in (kept.folder or hook.host.folder).path.glob(glob))
    return next((file for file in files if hook.session in str(file)), None)
