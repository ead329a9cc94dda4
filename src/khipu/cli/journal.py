"""Commands for a journal archive."""

from dataclasses import asdict, dataclass
from typing import Any

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, Context, has_terminal, text_of
from khipu.errors import KhipuError
from khipu.journal import backups as copies
from khipu.journal import bootstrap, logs, merging, names, roots, searching
from khipu.journal.archive import Archive
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.writer import Writer, Written
from khipu.memory import one_line


@dataclass
class Journal:
    context: Context
    root: str | None

    def archive(self) -> Archive:
        return Archive(roots.require(self.context.workspace.settings, self.root))

    def writer(self, yes: bool, expect: str | None = None) -> Writer:
        workspace, consent = self.context.workspace, yes and not self.context.agent
        return Writer(
            self.archive().root, workspace.root, workspace.settings, consent=consent, expect=expect
        )


_yes = click.option(
    "--yes", is_flag=True, help="Unlock this one write, unless readOnly = true is set."
)
_expect = click.option(
    "--expect", metavar="FINGERPRINT", help="Refuse if the file has changed since `show` gave this."
)
_limit = click.option("--limit", type=click.IntRange(1), default=30, metavar="N", show_default=True)


@click.group()
@click.option("--root", metavar="DIR", help="Default: the adopted archive.")
@click.pass_context
def journal(ctx: click.Context, root: str | None) -> None:
    """Read and write a journal archive in place: diary, status, growth log and events."""
    ctx.obj = Journal(ctx.obj, root)


@journal.command()
@output.json_option
@click.pass_obj
def show(journal: Journal, as_json: bool) -> None:
    """Count what the archive holds, and name what cannot be read."""
    overview = journal.archive().overview()
    if as_json:
        output.print_json(overview)
        return
    hidden = ("meta", "bytes", "mtime", "fingerprint", "limit", "warn")
    parts = {name: part for name, part in overview.items() if isinstance(part, dict)}
    rows = [
        (name, ", ".join(f"{k}: {v}" for k, v in part.items() if k not in hidden))
        for name, part in parts.items()
    ]
    output.table(
        ("Part", "Holds"),
        [("root", overview["root"]), *rows, *(("problem", p) for p in overview["problems"])],
    )


@journal.command()
@click.argument("number", required=False)
@output.json_option
@click.pass_obj
def diary(journal: Journal, number: str | None, as_json: bool) -> None:
    """List the diary's entries, or show one."""
    found = journal.archive().diary
    _items(
        [found.entry(_number(number))] if number else found.entries,
        whole=bool(number),
        as_json=as_json,
    )


@journal.command()
@click.argument("title", required=False)
@output.json_option
@click.pass_obj
def state(journal: Journal, title: str | None, as_json: bool) -> None:
    """List the status file's sections, or show one."""
    found = journal.archive().state
    _items([found.section(title)] if title else found.sections, whole=bool(title), as_json=as_json)


@journal.command()
@click.argument("line", required=False)
@_yes
@output.json_option
@click.pass_obj
def growth(journal: Journal, line: str | None, yes: bool, as_json: bool) -> None:
    """List the growth log's records, or add LINE to it."""
    if line is not None:
        _written(journal.writer(yes).append_growth(text_of(line)), as_json)
    else:
        _rows(
            [{"record": r} for r in logs.growth_records(journal.archive().document(names.GROWTH))],
            as_json,
        )


@journal.command()
@_limit
@output.json_option
@click.pass_obj
def events(journal: Journal, limit: int, as_json: bool) -> None:
    """List the latest events, newest first."""
    _rows([event.brief(160) for event in reversed(journal.archive().events[-limit:])], as_json)


@journal.command(context_settings=TAKES_TEXT)
@click.argument("query", nargs=-1, required=True)
@_limit
@output.json_option
@click.pass_obj
def search(journal: Journal, query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search all four files, best first."""
    hits = searching.search(journal.archive(), text_of(query), limit)
    _rows(
        [{"kind": h.kind, "ref": h.ref, "score": h.score, "excerpt": h.excerpt()} for h in hits],
        as_json,
    )


@journal.command(context_settings=TAKES_TEXT)
@click.argument("text", default="")
@click.option(
    "--segment",
    "segments",
    nargs=2,
    multiple=True,
    metavar="NAME TEXT",
    type=(click.Choice(SEGMENTS), str),
    help=f"Instead of TEXT. NAME: {', '.join(SEGMENTS)}.",
)
@click.option("--date", default="", help="Default: today.")
@click.option("--time", default="", help="Default: now.")
@click.option("--device", default="", help="Default: the setting `device`.")
@_yes
@_expect
@output.json_option
@click.pass_obj
def append(
    journal: Journal,
    /,
    text: str,
    segments: list[tuple[str, str]],
    yes: bool,
    expect: str | None,
    as_json: bool,
    **when: str,
) -> None:
    """Add a diary entry. `-` reads the text from stdin."""
    entry = NewEntry(body=text_of(text), segments=dict(segments), **when)
    _written(journal.writer(yes, expect).append_entry(entry), as_json)


@journal.command(context_settings=TAKES_TEXT)
@click.argument("title")
@click.argument("text")
@_yes
@_expect
@output.json_option
@click.pass_obj
def edit(
    journal: Journal, title: str, text: str, yes: bool, expect: str | None, as_json: bool
) -> None:
    """Replace the text of a status section."""
    _written(journal.writer(yes, expect).edit_section(title, text_of(text)), as_json)


@journal.command()
@click.argument("target", metavar="#NUMBER|TITLE")
@click.option(
    "--confirm", metavar="TARGET", help="The entry's #number or the section's title, again."
)
@_yes
@_expect
@output.json_option
@click.pass_obj
def delete(
    journal: Journal, target: str, confirm: str | None, yes: bool, expect: str | None, as_json: bool
) -> None:
    """Delete a diary entry or a status section. Its text is kept in the archive."""
    writer, is_entry = journal.writer(yes, expect), target.lstrip("#").isdecimal()
    typed = _typed(confirm, f"#{_number(target)}" if is_entry else target)
    _written(
        writer.delete_entry(_number(target), typed)
        if is_entry
        else writer.delete_section(target, typed),
        as_json,
    )


@journal.command()
@click.option(
    "--restore", metavar="NAME", help="Put this backup back. The present file is backed up first."
)
@click.option(
    "--prune",
    type=click.IntRange(1),
    metavar="KEEP",
    help="Delete all but the newest KEEP of each file.",
)
@_yes
@output.json_option
@click.pass_obj
def backups(
    journal: Journal, restore: str | None, prune: int | None, yes: bool, as_json: bool
) -> None:
    """List, restore or prune the backups."""
    if restore:
        _written(journal.writer(yes).restore(restore), as_json)
    elif prune:
        _rows([{"deleted": path.name} for path in journal.writer(yes).prune(prune)], as_json)
    else:
        _rows(
            [
                {"name": b.path.name, "of": b.of, "bytes": b.bytes}
                for b in copies.listed(journal.archive().root)
            ],
            as_json,
        )


@journal.command()
@click.argument("script", required=False)
@click.option("--apply", is_flag=True, help="After a good dry run, run it for real.")
@click.option("--confirm", metavar="SCRIPT", help="With --apply: the script's name, again.")
@_yes
@output.json_option
@click.pass_obj
def merge(
    journal: Journal, script: str | None, apply: bool, confirm: str | None, yes: bool, as_json: bool
) -> None:
    """Show what waits to be merged, or run one of the archive's four merge scripts."""
    if not script:
        output.print_json(merging.status(journal.archive().root))
        return
    merging.require_allowed(script)
    journal.context.author.must_be_person("run an archive's scripts")
    runs = merging.run(journal.writer(yes), script, _typed(confirm, script) if apply else None)
    if as_json:
        output.print_json([asdict(run) | {"script": str(run.script)} for run in runs])
    for run in runs if not as_json else ():
        output.say(f"{'Real' if run.applied else 'Dry'} run:\n{run.stdout}{run.stderr}")
    if runs[-1].error:
        raise KhipuError(
            f"The {'real' if runs[-1].applied else 'dry'} run failed. {runs[-1].error} See "
            "its report."
        )


@journal.command()
@click.argument("folder")
@click.option("--device", default="", help="This device's label in entries.")
@output.json_option
def adopt(folder: str, device: str, as_json: bool) -> None:
    """Make FOLDER the archive that Khipu and its agents use. Nothing in it changes."""
    chosen = roots.adopt(folder, device)
    output.print_json(chosen) if as_json else output.say(f"Adopted {chosen['root']}.")


@journal.command()
@click.argument("folder", required=False)
@click.option("--device", default="", help="This device's label in entries.")
@_yes
@output.json_option
@click.pass_obj
def init(journal: Journal, folder: str | None, device: str, yes: bool, as_json: bool) -> None:
    """Create a new archive in an empty FOLDER, and adopt it."""
    settings, consent = journal.context.workspace.settings, yes and not journal.context.agent
    used = bootstrap.create(folder or journal.root or "", settings, device, consent=consent)
    _rows([{"created": name} for name in used], as_json)


def _number(text: str) -> int:
    if not text.lstrip("#").isdecimal() or len(text) > 10:
        raise click.UsageError(f"{text[:40]!r} is not an entry's number.")
    return int(text.lstrip("#"))


def _typed(given: str | None, wanted: str) -> str:
    if given is None and has_terminal():
        return str(click.prompt(f"Type {wanted} to confirm", err=True))
    if given is None:
        raise click.UsageError(f"Nothing was done: confirm with --confirm '{wanted}'.")
    return given


def _items(items: list[Any], *, whole: bool, as_json: bool) -> None:
    values = [
        {key: value for key, value in asdict(item).items() if key != "span"} for item in items
    ]
    if as_json:
        output.print_json(values[0] if whole else values)
    elif whole:
        output.say(f"{items[0].title}\n\n{items[0].body}")
    else:
        _rows(
            [
                {"title": item.title.lstrip("# "), "text": one_line(item.body, 100)}
                for item in items
            ],
            False,
        )


def _rows(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        output.print_json(rows)
    elif rows:
        output.table([key.capitalize() for key in rows[0]], [list(row.values()) for row in rows])
    else:
        output.say("There are none.", aside=True)


def _written(written: Written, as_json: bool) -> None:
    if as_json:
        paths = {
            key: value and str(value)
            for key in ("file", "backup", "kept")
            for value in [getattr(written, key)]
        }
        output.print_json(asdict(written) | paths)
    elif written.changed:
        entry = f" (entry #{written.seq})" if written.seq else ""
        output.say(f"Wrote {written.file}{entry}. The old file is {written.backup}.")
    else:
        output.say("Nothing changed: it says that already.")
