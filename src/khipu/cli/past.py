"""Commands for the sessions that hosts keep on disk."""

import os
import time
from dataclasses import asdict
from pathlib import Path

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, Context, has_terminal, pass_context, text_of
from khipu.errors import InvalidInput, KhipuError, StorageError
from khipu.files import incidents
from khipu.hosts.descriptions import transcript_sources
from khipu.memory import one_line
from khipu.operations.past import finding, forgetting, learning, reading
from khipu.operations.past.finding import Plan
from khipu.operations.past.learning import Report
from khipu.past import consent

_SPEAKERS = {"person": "You", "task": "Task", "agent": "Agent", "edited": "Edited"}
#: A host writes its last records after it has said that the session is over.
_LAST_RECORDS_SECONDS = 1.0


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Only say what would be read.")
@click.option("--yes", is_flag=True, help="Read without asking.")
@output.json_option
@pass_context
def learn(
    context: Context, paths: tuple[Path, ...], dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Learn from the sessions that your agents keep on disk, or from those under PATH.

    It keeps lessons, each project's commands, and a masked digest of each session for `khipu past`.
    No transcript is changed. Afterwards, sessions are added as they end.
    """
    context.author.must_be_person("let Khipu read past sessions")
    plan = finding.plan(context.workspace, transcript_sources(), paths)
    _describe(plan, aside=as_json)
    report = Report(problems=plan.problems)
    if not dry_run and (yes or _consents(context, plan)):
        report = _learn(context, plan)
    if as_json:
        places = [asdict(place) for place in plan.places()]
        about = {"dry_run": dry_run, "read": places, "unchanged": plan.unchanged}
        output.print_json(about | asdict(report))
    else:
        _print_report(report)
    if dry_run:
        output.say("This was a dry run: nothing has changed.", aside=True)


def offer(context: Context, *, may_ask: bool) -> None:
    """At the end of an installation."""
    try:
        plan = finding.plan(context.workspace, transcript_sources())
    except StorageError:  # the installation has worked, and `learn` itself will say what is wrong
        return
    if not plan.found:
        return
    if not (may_ask and has_terminal()):
        output.say("Next: `khipu learn` reads the sessions that are already on disk.")
        return
    _describe(plan, aside=False)
    if click.confirm("Learn from them now? `khipu learn` does it later.", default=True, err=True):
        _print_report(_learn(context, plan))


@click.command("learn-ended", hidden=True)
@click.argument("host")
@click.argument("transcript", required=False, type=click.Path(path_type=Path))
@pass_context
def learn_ended(context: Context, host: str, transcript: Path | None) -> None:
    """Add the sessions that a host has ended. Nobody waits for it, so failures reach `doctor`."""
    time.sleep(_LAST_RECORDS_SECONDS)
    workspace = context.workspace
    try:
        plan = finding.since_consent(workspace, transcript_sources(), host, transcript)
        learning.carry_out(workspace, plan)
        incidents.clear(workspace.root, "past sessions")
    except KhipuError as error:
        message = f"A session that ended was not added: {error} `khipu learn` catches up."
        incidents.report(workspace.root, "past sessions", message)


@click.command(context_settings=TAKES_TEXT)
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True, metavar="N")
@click.option("--all-scopes", is_flag=True, help="Search every project's sessions.")
@click.option("--show", metavar="SESSION", help="Print a session's digest.")
@click.option("--forget", metavar="SESSION|all", help="Remove a digest, and never learn it again.")
@output.json_option
@pass_context
def past(
    context: Context,
    query: tuple[str, ...],
    limit: int,
    all_scopes: bool,
    show: str | None,
    forget: str | None,
    as_json: bool,
) -> None:
    """Find the past session that answers QUERY, among those that `khipu learn` has read."""
    if bool(query) + (show is not None) + (forget is not None) != 1:
        raise click.UsageError("Give one of QUERY, --show and --forget.")
    if show is not None:
        _show(context, show, as_json)
    elif forget is not None:
        _forget(context, forget, as_json)
    else:
        _search(context, text_of(query, may_cut=True), limit, all_scopes, as_json)


def _search(context: Context, query: str, limit: int, all_scopes: bool, as_json: bool) -> None:
    with output.progress() as progress:
        hits = reading.search(
            context.scoped, query, limit, all_scopes=all_scopes, progress=progress
        )
    if as_json:
        output.print_json([hit.as_json() for hit in hits])
        return
    for hit in hits:
        session = hit.session
        about = [
            session.qualified if session.alias else session.session,
            session.host,
            session.started[:10],
        ]
        output.say("  ".join([*about, *[session.project] * all_scopes]))
        lines = [f"  > {one_line(line)}" for line in hit.excerpt.splitlines() if line.strip()]
        output.say("\n".join([f"  {session.title}", *lines, ""]))
    if not hits:
        output.say(reading.why_nothing(context.scoped, all_scopes=all_scopes), aside=True)
        output.mention_a_move(context.scoped)


def _show(context: Context, name: str, as_json: bool) -> None:
    session = reading.find(context.workspace, name, context.scoped.location)
    entries = reading.timeline(context.workspace, session)
    facts = ("session", "host", "project", "directory", "started", "ended", "title")
    if as_json:
        listed = [
            {"at": e.at, "kind": e.kind, "text": e.text, "subagent": bool(e.subagent)}
            for e in entries
        ]
        output.print_json({fact: getattr(session, fact) for fact in facts} | {"entries": listed})
        return
    output.say("\n".join(f"{fact:>9}  {getattr(session, fact)}" for fact in facts))
    for entry in entries:
        label = _SPEAKERS.get(entry.kind, entry.kind.capitalize())
        label += " (subagent)" * bool(entry.subagent)
        text = entry.text.replace("\n", "\n    ")
        output.say("\n" * (entry.kind in ("person", "task", "agent")) + f"{label}: {text}")


def _forget(context: Context, name: str, as_json: bool) -> None:
    everything = name.strip().lower() == forgetting.ALL
    if everything and has_terminal():
        click.confirm("Forget every past session, in every project?", abort=True, err=True)
    forgotten = forgetting.forget(context.workspace, name, context.author, context.scoped.location)
    sessions = forgotten.sessions
    if as_json:
        output.print_json(asdict(forgotten))
    else:
        which = _counted(len(sessions), "session") if everything else sessions[0]
        if forgotten.lessons:
            which += f", and {_counted(len(forgotten.lessons), 'lesson')} met nowhere else"
        output.say(f"Forgot {which}. The hosts' own transcripts are as they were.")
    for note in forgotten.notes:
        output.say(note, aside=True)
    if everything:
        output.say("New sessions are not added until the next `khipu learn`.", aside=True)


def _describe(plan: Plan, *, aside: bool) -> None:
    for place in plan.places():
        amount = (
            f"{_counted(place.transcripts, 'transcript')}, {max(0.1, place.bytes / 1e6):,.1f} MB"
        )
        output.say(f"{place.product}: {amount}, in {place.path}", aside=aside)
    if plan.found:
        output.say(
            "Khipu keeps lessons and a masked digest of each session. Digests stay on this device, "
            "and later sessions are added as they end.",
            aside=aside,
        )
    elif plan.unchanged:
        output.say(f"Nothing is new in {_counted(plan.unchanged, 'transcript')}.", aside=aside)
    else:
        output.say("No host has transcripts here. `khipu learn PATH` reads a copy.", aside=aside)


def _consents(context: Context, plan: Plan) -> bool:
    if not plan.found:
        undecided = has_terminal() and consent.since(context.workspace.root) is None
        return undecided and click.confirm("Add sessions as they end?", default=True, err=True)
    if not has_terminal():
        raise InvalidInput("Nothing was read, since nobody can be asked. Add --yes.")
    return click.confirm("Read them?", default=True, err=True)


def _learn(context: Context, plan: Plan) -> Report:
    with output.progress() as progress:
        return learning.learn(context.workspace, plan, progress)


def _print_report(report: Report) -> None:
    names = [project.name for project in report.projects]
    rows = [
        (
            project.name if names.count(project.name) == 1 else project.key.partition(":")[2],
            _counted(project.sessions, "session"),
            _counted(project.lessons, "new lesson"),
            "\n".join(project.commands) or "no commands",
        )
        for project in report.projects
    ]
    if rows:
        output.table(("Project", "Sessions", "Lessons", "Commands"), rows)
        output.say("Try `khipu past QUESTION` and `khipu lessons` in a project.", aside=True)
    paths = (p.key.removeprefix("path:") for p in report.projects if p.key.startswith("path:"))
    if gone := [path for path in paths if not os.path.isdir(path)]:
        named = ", ".join(gone[:3]) + ", …" * (len(gone) > 3)
        output.say(
            f"Kept apart, since the folder is gone: {named}. "
            "`khipu projects link PATH`, run in a project, adds one to it.",
            aside=True,
        )
    if report.unreadable:
        output.say(f"{_counted(report.unreadable, 'record')} could not be read.")
    if report.left_out:
        amount = _counted(report.left_out, "transcript")
        output.say(f"Left out, as forgotten or from while Khipu was off: {amount}.")
    for problem in report.problems:
        output.say(problem, aside=True)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
