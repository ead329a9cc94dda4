"""Commands that look after the store as a whole."""

from dataclasses import asdict
from typing import Any

import click

from khipu.cli import output
from khipu.cli.context import Context, pass_context
from khipu.errors import KhipuError
from khipu.operations import maintenance, statistics, switch

_SHOWN = 10


@click.command()
@output.json_option
@pass_context
def maintain(context: Context, as_json: bool) -> None:
    """Archive exact duplicates, promote merged branches, and report what needs a look."""
    report = asdict(maintenance.maintain(context.scoped))
    if as_json:
        output.print_json(report)
        return
    rows = [
        (name.replace("_", " ").replace("hottest", "most used"), len(found), _some(found))
        for name, found in report.items()
        if isinstance(found, list)
    ]
    output.table(("Found", "Count", "Ids"), rows)
    if report["conflicts"] or report["doubted"] or report["branches_vanished"]:
        output.say("`khipu review` settles conflicts, doubts and candidates.", aside=True)


def _some(found: list[Any]) -> str:
    names = [item if isinstance(item, str) else "/".join(item) for item in found[:_SHOWN]]
    return " ".join(names) + (" …" if len(found) > _SHOWN else "")


@click.command()
@output.json_option
@pass_context
def stats(context: Context, as_json: bool) -> None:
    """Count the memories."""
    numbers = statistics.gather(context.scoped)
    if as_json:
        output.print_json(numbers)
        return
    # A lesson's status is `pending`, but it waits for nobody, and has a row of its own.
    numbers["status"]["pending"] -= numbers["lessons"]["known"]
    spelled = {
        name.replace("_", " "): ", ".join(
            f"{n} {key.replace('_', ' ')}" for key, n in value.items()
        )
        if isinstance(value, dict)
        else value
        for name, value in numbers.items()
        if value is not None
    }
    output.table(("What", "Here"), list(spelled.items()))
    if numbers["off"]:
        output.say(switch.Off[numbers["off"].upper()].value)


@click.command()
@output.json_option
@pass_context
def doctor(context: Context, as_json: bool) -> None:
    """Check the store and each host, and say how to mend every fault."""
    from khipu.hosts import diagnosis

    findings = diagnosis.examine(context.store, context.directory or ".")
    if as_json:
        output.print_json([asdict(finding) for finding in findings])
    else:
        output.table(("", "Part", "Finding"), [(f.level, f.subject, f.message) for f in findings])
    if errors := [finding for finding in findings if finding.level == "error"]:
        raise KhipuError(errors[0].message)
