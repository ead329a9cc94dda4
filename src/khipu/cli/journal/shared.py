"""What the commands for a journal archive share."""

from dataclasses import dataclass
from typing import Any

import click

from khipu.cli import output
from khipu.cli.context import Context
from khipu.journal import roots
from khipu.journal.archive import Archive
from khipu.journal.writer import Writer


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


def entry_number(text: str) -> int:
    if not text.lstrip("#").isdecimal() or len(text) > 10:
        raise click.UsageError(f"{text[:40]!r} is not an entry's number.")
    return int(text.lstrip("#"))


def print_rows(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        output.print_json(rows)
    elif rows:
        output.table([key.capitalize() for key in rows[0]], [list(row.values()) for row in rows])
    else:
        output.say("There are none.", aside=True)
