"""Finds in the source every English wording that can reach a page."""

import ast
import re
from pathlib import Path

import jinja2
from jinja2 import nodes

import khipu

SOURCE = Path(khipu.__file__).parent
#: What only a model or a terminal reads. Any other module's sentences can reach the board.
_NOT_FOR_THE_BOARD = (
    *("agent/", "cli/", "compat/", "importers/", "language/", "lessons/", "secrets/", "trust/"),
    *("hosts/", "team/", "store.py", "reasons.py"),
)
_EVEN_SO = ("hosts/diagnosis.py", "hosts/dsh/checks.py", "agent/command.py", "team/sharing.py")
_SENTENCE_END = re.compile(r"(?<=[^\s.]\.) (?=[A-Z`{(])")


def of_pages():
    """The first arguments of `t`, and the plural of `t.count`, in templates and in Python."""
    found = set()
    for file in SOURCE.glob("board/templates/**/*.html"):
        for call in jinja2.Environment().parse(file.read_text("utf-8")).find_all(nodes.Call):
            name = getattr(call.node, "name", None) or getattr(call.node, "attr", None)
            if name in ("t", "count"):
                wording = call.args[0 if name == "t" else -1]
                found |= {wording.value} if isinstance(wording, nodes.Const) else set()
    for file in (*SOURCE.glob("board/**/*.py"), SOURCE / "agent/command.py"):
        found |= {node.value for node in _worded(_parsed(file), plural_only=True)}
    return found


def of_messages():
    """Each sentence of the modules below, with `{}` for each detail, and the file that has it."""
    found = {}
    for file in sorted(SOURCE.rglob("*.py")):
        name = file.relative_to(SOURCE).as_posix()
        trees = [_parsed(file)]
        if name.startswith(_NOT_FOR_THE_BOARD) and not name.startswith(_EVEN_SO):
            trees = _reporting_incidents(trees[0]) if "incidents" in file.read_text("utf-8") else []
        for text in (text for tree in trees for text in _strings(tree)):
            found |= dict.fromkeys(filter(_is_sentence, _SENTENCE_END.split(text.strip())), name)
    return found


def _parsed(file):
    return ast.parse(file.read_text("utf-8"))


def _reporting_incidents(tree):
    """An incident becomes a finding, wherever it is reported."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return [function for function in functions if "incidents.report(" in ast.unparse(function)]


def _worded(tree, *, plural_only=False):
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        if name in ("t", "request.words"):
            arguments = call.args[:1]
        else:
            arguments = call.args[1 + plural_only :] if name == "t.count" else []
        yield from (argument for argument in arguments if isinstance(argument, ast.Constant))


def _strings(tree):
    """Whole strings, without docstrings and what goes through `t`."""
    skipped = set(_worded(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            skipped.add(node.value)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "setting":
            skipped.update(node.args)  # it describes the setting in the reference
        elif isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(
                getattr(part, "value", "") if _is_text(part) else "{}" for part in node.values
            )
        elif _is_text(node) and node not in skipped:
            yield node.value


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_sentence(text):
    words = re.findall(r"(?<![\w\\])[A-Za-z][a-z]+\b", text)
    return (
        text.endswith((".", ".)"))
        and " " in text
        and bool(words)
        and not re.search(r"[\n\\]", text)
    )
