"""Commands that can change a journal archive, or which one is used."""

from dataclasses import asdict

import click

from khipu.cli import output
from khipu.cli.context import TAKES_TEXT, has_terminal, text_of
from khipu.cli.journal.shared import Journal, entry_number, print_rows
from khipu.errors import KhipuError
from khipu.journal import backups as copies
from khipu.journal import bootstrap, logs, merging, names, roots
from khipu.journal.diary import SEGMENTS, NewEntry
from khipu.journal.writer import Written

_yes = click.option(
    "--yes", is_flag=True, help="Unlock this one write, unless readOnly = true is set."
)
_expect = click.option(
    "--expect", metavar="FINGERPRINT", help="Refuse if the file has changed since `show` gave this."
)


@click.command()
@click.argument("line", required=False)
@_yes
@output.json_option
@click.pass_obj
def growth(journal: Journal, line: str | None, yes: bool, as_json: bool) -> None:
    """List the growth log's records, or add LINE to it."""
    if line is not None:
        _written(journal.writer(yes).append_growth(text_of(line)), as_json)
    else:
        print_rows(
            [{"record": r} for r in logs.growth_records(journal.archive().document(names.GROWTH))],
            as_json,
        )


@click.command(context_settings=TAKES_TEXT)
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


@click.command(context_settings=TAKES_TEXT)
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


@click.command()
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
    typed = _typed(confirm, f"#{entry_number(target)}" if is_entry else target)
    _written(
        writer.delete_entry(entry_number(target), typed)
        if is_entry
        else writer.delete_section(target, typed),
        as_json,
    )


@click.command()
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
        print_rows([{"deleted": path.name} for path in journal.writer(yes).prune(prune)], as_json)
    else:
        print_rows(
            [
                {"name": b.path.name, "of": b.of, "bytes": b.bytes}
                for b in copies.listed(journal.archive().root)
            ],
            as_json,
        )


@click.command()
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


@click.command()
@click.argument("folder")
@click.option("--device", default="", help="This device's label in entries.")
@output.json_option
def adopt(folder: str, device: str, as_json: bool) -> None:
    """Make FOLDER the archive that Khipu and its agents use. Nothing in it changes."""
    chosen = roots.adopt(folder, device)
    output.print_json(chosen) if as_json else output.say(f"Adopted {chosen['root']}.")


@click.command()
@click.argument("folder", required=False)
@click.option("--device", default="", help="This device's label in entries.")
@_yes
@output.json_option
@click.pass_obj
def init(journal: Journal, folder: str | None, device: str, yes: bool, as_json: bool) -> None:
    """Create a new archive in an empty FOLDER, and adopt it."""
    settings, consent = journal.context.workspace.settings, yes and not journal.context.agent
    used = bootstrap.create(folder or journal.root or "", settings, device, consent=consent)
    print_rows([{"created": name} for name in used], as_json)


def _typed(given: str | None, wanted: str) -> str:
    if given is None and has_terminal():
        return str(click.prompt(f"Type {wanted} to confirm", err=True))
    if given is None:
        raise click.UsageError(f"Nothing was done: confirm with --confirm '{wanted}'.")
    return given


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
