"""A shell line as simple commands, groups and the operators between them."""

import itertools
import posixpath
import re
import threading
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from khipu.sessions.shell import paths, programs
from khipu.sessions.shell.command import SimpleCommand, program_name

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_LINE_CHARS = 64_000
#: Enough for a thousand words. The parser takes quadratic time on some longer lines.
_MAX_PARSER_ROUNDS = 100
_MAX_DEPTH = 150
_PLAIN = re.compile(r"[\w./:=@,+ -]+")
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
#: tree-sitter nests these against the shell's precedence, so their parts are laid out flat.
_FLAT = ("list", "pipeline", "redirected_statement", "heredoc_redirect")
_SIMPLE = ("command", "declaration_command", "unset_command", "test_command")
_BLOCKS = ("program", "compound_statement", "subshell")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_STATEMENTS = (*_FLAT, *_SIMPLE, *_BLOCKS, "negated_command", "variable_assignment")
_parsing = threading.Lock()


@dataclass
class Group:
    """`block`: its status is its last command's. `opaque`: its status tells nothing of them."""

    kind: Literal["block", "opaque"]
    items: list["SimpleCommand | Group | str"] = field(default_factory=list)


class _Unreadable(Exception):
    pass


@lru_cache(maxsize=200)
def parse(line: str, *, posix: bool = True) -> Group:
    """A line that is not bash, or does not parse, is one command. Callers share the result."""
    try:
        if not posix or len(line) > MAX_LINE_CHARS:
            raise _Unreadable
        return _Reader().line(line, depth=0)
    except _Unreadable:
        words = [word.strip("\"'") for word in line[:4000].split() if word not in ("&", ".")]
        whole = [_command(words, ".", line.strip())] if any(words) else []
        return Group("opaque" if re.search(r"[|;\n]|(?<![&>])&\s*$", line) else "block", [*whole])


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _tree(text: str) -> "Node":
    data, rounds = text.encode("utf-8", "replace"), itertools.count()
    with _parsing:
        try:
            tree = _parser().parse(
                lambda offset, _: data[offset : offset + 8192],
                progress_callback=lambda *_: next(rounds) > _MAX_PARSER_ROUNDS,
            )
        except ValueError:
            _parser().reset()
            raise _Unreadable from None
    if tree.root_node.has_error:
        raise _Unreadable
    return tree.root_node


class _Reader:
    def __init__(self) -> None:
        self.directory = "."
        self.unseen = False

    def line(self, text: str, depth: int) -> Group:
        if _PLAIN.fullmatch(text) and text.strip():  # most lines, which need no parser loaded
            return Group("block", [self._run(text.split(), text.strip(), depth)])
        return self._group("block", _tree(text), depth)

    def _group(self, kind: Literal["block", "opaque"], node: "Node", depth: int) -> Group:
        group = Group(kind)
        for child in node.children:
            if child.is_named and group.items and not isinstance(group.items[-1], str):
                group.items.append(";")
            self._add(child, group, depth + 1)
        return group

    def _add(self, node: "Node", group: Group, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise _Unreadable
        if node.type in _OPERATORS:
            group.items.append(_OPERATORS[node.type])
        elif node.type in _FLAT:
            if node.type == "heredoc_redirect":
                _amend_last(group, stdin="heredoc")
            for child in node.children:
                self._add(child, group, depth + 1)
        elif node.type == "file_redirect":
            _redirect(node, group)
        elif node.type in _SIMPLE:
            self._add_simple(node, group, depth)
        elif node.type in (*_BLOCKS, *_SUBSTITUTIONS):
            group.items.append(self._enclosed(node, depth))
        elif node.type.endswith(("_statement", "_clause", "_group", "_item", "_command")) or (
            node.type in _STATEMENTS
        ):
            group.items.append(self._group("opaque", node, depth))
        elif node.type not in ("function_definition", "heredoc_body"):
            for inner in _substitutions(node):
                group.items.append(self._enclosed(inner, depth))

    def _enclosed(self, node: "Node", depth: int) -> Group:
        before = self.directory, self.unseen
        self.unseen |= node.type in _SUBSTITUTIONS
        group = self._group("opaque" if node.type in _SUBSTITUTIONS else "block", node, depth)
        if node.type != "compound_statement":
            self.directory, self.unseen = before
        return group

    def _add_simple(self, node: "Node", group: Group, depth: int) -> None:
        parts = [child for child in node.children if not child.type.endswith("_redirect")]
        inner = [self._enclosed(found, depth) for found in _substitutions(node)]
        words = ["test"] if node.type == "test_command" else [_word(part) for part in parts]
        item = self._run(words, _text(node), depth)
        if isinstance(item, SimpleCommand) and group.items[-1:] == ["|"]:
            item = replace(item, stdin="pipe")
        before = [part for each in inner for part in (each, ";")]
        group.items.append(Group("block", [*before, item]) if inner else item)

    def _run(self, words: list[str], source: str, depth: int) -> SimpleCommand | Group:
        command = replace(_command(words, self.directory, source), unseen=self.unseen)
        arguments = command.words[1:]
        if command.program in ("cd", "pushd") and arguments:
            self.directory = posixpath.normpath(paths.joined(self.directory, arguments[-1]))
        if not (script := _script_of(command)):
            return command
        directory = self.directory
        try:
            return self.line(script, depth + 10)
        except _Unreadable:
            return Group("opaque", [command])
        finally:
            self.directory = directory


def _script_of(command: SimpleCommand) -> str:
    """The line that `sh -c` or `eval` is given. What a substitution will print is not known."""
    arguments = command.words[1:]
    if command.program == "eval":
        return "" if re.search(r"[$`]", line := " ".join(arguments)) else line
    flags = [i for i, word in enumerate(arguments[:-1]) if re.fullmatch(r"-[a-z]*c", word)]
    return arguments[flags[0] + 1] if flags and command.program in programs.SHELLS else ""


def _command(words: list[str], directory: str, source: str) -> SimpleCommand:
    start = 0
    while start < len(words) - 1:
        name, after = program_name(words[start]), start + 1
        if name in programs.WRAPPERS and words[after] not in ("-v", "-V"):
            while after < len(words) and re.match(r"-|\d[\d.]*[smhd]?$", words[after]):
                after += 2 if words[after] in programs.WRAPPERS[name] else 1
        elif not re.match(r"\w+=", words[start]):
            break
        if after >= len(words):
            break
        start = after
    return SimpleCommand(tuple(words[start:]), tuple(words[:start]), directory, source)


def _redirect(node: "Node", group: Group) -> None:
    """Words after the file, as in `git >log status`, are the command's own."""
    target, *rest = [_word(child) for child in node.children_by_field_name("destination")] or [""]
    if re.match(r"[1&]?>>?(?!&)", _text(node)) and target != "/dev/null":
        _amend_last(group, stdout=target)
    if rest and group.items and isinstance(last := group.items[-1], SimpleCommand):
        group.items[-1] = replace(last, words=(*last.words, *rest))


def _amend_last(group: Group, **changes: str) -> None:
    last = group.items[-1] if group.items else None
    if isinstance(last, Group):
        _amend_last(last, **changes)
    elif isinstance(last, SimpleCommand):
        group.items[-1] = replace(last, **changes)  # type: ignore[arg-type]


def _substitutions(node: "Node") -> list["Node"]:
    found, waiting = [], node.named_children[::-1]
    while waiting:
        child = waiting.pop()
        if child.type in _SUBSTITUTIONS:
            found.append(child)
        else:
            waiting += child.named_children[::-1]
    return found


def _word(node: "Node") -> str:
    """Its value without quoting. Variables and substitutions stay as they are typed."""
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    if node.type in ("command_name", "concatenation", "variable_assignment"):
        return "".join(map(_word, node.children))
    return re.sub(r"\\(\W)", r"\1", text) if node.type == "word" else text


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")
