"""The public surface, read from the code.

`python -m scripts.surface` rewrites docs/reference.md, and adds what is new to the listing of
names that every later release must keep.
"""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import click

import khipu
from khipu.board.app import ROUTES
from khipu.cli.app import khipu as command_group
from khipu.compat import tools
from khipu.compat.settings import PluginSettings
from khipu.config import Settings

CHECKOUT = Path(__file__).parents[1]
REFERENCE = CHECKOUT / "docs" / "reference.md"
LISTING = CHECKOUT / "tests" / "promises" / "surface.txt"
METHODS = [name for name in vars(khipu.Store) if not name.startswith("_")]


def commands(command=command_group, path="khipu"):
    if not command.hidden:
        yield path, command
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


def settings():
    return {
        re.sub("_(.)", lambda found: found[1].upper(), f.name): f
        for f in (*fields(Settings), *fields(PluginSettings))
        if f.metadata
    }


def names():
    found = [f"python {name}" for name in khipu.__all__]
    found += [f"python Memory.{name}" for name in khipu.Memory("", "", "").as_json()]
    found += [f"python Hit.{name}" for name in ("memory", "score")]
    for method in ("__init__", *METHODS):
        parameters = enumerate(inspect.signature(getattr(khipu.Store, method)).parameters.values())
        found += [
            f"python Store.{method} {'*' if p.kind == p.KEYWORD_ONLY else at} {p.name}"
            for at, p in parameters
        ]
    for path, command in commands():
        found += [
            f"command {path}",
            *(
                f"command {path} {flag}"
                for p in command.params
                for flag in p.opts
                if flag[0] == "-"
            ),
        ]
    for tool in tools.ALL.values():
        found += [f"tool {tool.name} in {toolset}" for toolset in tool.toolsets]
        found += [f"tool {tool.name} takes {name}" for name in tool.arguments.model_fields]
    found += [f"setting {name}" for name in settings()]
    return {
        *found,
        *(f"route {route}" for route in ROUTES if re.search("/api/|/dsh-memory", route)),
    }


def reference():
    lines = [
        "# Reference",
        "",
        "Generated from the code by `python -m scripts.surface`.",
        "",
        "## Commands",
    ]
    for path, command in commands():
        context = click.Context(command, info_name=path)
        usage = " ".join(
            piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"
        )
        lines += ["", f"### `{f'{path} {usage}'.strip()}`", "", " ".join(command.help.split())]
        options = [
            record
            for p in command.params
            if isinstance(p, click.Option) and (record := p.get_help_record(context))
        ]
        lines += ["", *(f"- `{flag}` {text}".strip() for flag, text in options)] if options else []
    lines += [
        "",
        "## Tools",
        "",
        "`*` marks a required argument. The older plugins' spellings work too.",
    ]
    lines += ["", "| Tool | Toolsets | Arguments | What it does |", "|---|---|---|---|"]
    for tool in tools.ALL.values():
        schema = tool.schema()
        takes = ", ".join(
            f"`{name}`" + "\\*" * (name in schema.get("required", ()))
            for name in schema["properties"]
        )
        lines.append(
            f"| `{tool.name}` | {', '.join(tool.toolsets)} | {takes} | {tool.description} |"
        )
    lines += [
        "",
        "## Settings",
        "",
        "Top-level keys of `khipu.toml`. The same keys in DSH's `khipu` row win.",
    ]
    lines += ["", "| Key | Default | Values | Meaning |", "|---|---|---|---|"]
    for name, field in settings().items():
        allowed = field.metadata["allowed"] or ()
        values = (
            f"{allowed[0]} to {allowed[-1]:,}" if isinstance(allowed, range) else ", ".join(allowed)
        )
        default = "" if field.default in ("", ()) else f"`{str(field.default).lower()}`"
        lines.append(f"| `{name}` | {default} | {values} | {field.metadata['meaning']} |")
    lines += ["", "## Python", "", "```python", "with khipu.Store(path=None, cwd=None) as store:"]
    for method in (getattr(khipu.Store, name) for name in METHODS if name != "close"):
        shown = [
            p.replace(annotation=p.empty) for p in inspect.signature(method).parameters.values()
        ][1:]
        lines += [
            f"    # {' '.join(method.__doc__.split())}",
            f"    store.{method.__name__}{inspect.Signature(shown)}",
        ]
    attributes = ", ".join(f"`{name}`" for name in khipu.Memory("", "", "").as_json())
    lines += [
        "```",
        "",
        f"A `Memory` has {attributes}; so has its JSON. A `Hit` has `memory` and `score`.",
    ]
    return "\n".join(
        [
            *lines,
            "Every failure is a `KhipuError`. Only the names in `khipu.__all__` are public.",
            "",
        ]
    )


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
    promised = set(LISTING.read_text("utf-8").splitlines()) if LISTING.exists() else set()
    LISTING.write_text("".join(f"{name}\n" for name in sorted(promised | names())), "utf-8")
