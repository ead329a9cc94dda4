"""What a Markdown text names as being there: links, code spans and shell lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from khipu.files import header

_SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "shell-session")
#: A sentence with one of these does not claim that what it names is there.
_NOT_CLAIMED = re.compile(
    r"(?i)\b(?:e\.g|for (?:example|instance)|examples?:|such as|like|no longer|not exist"
    r"|removed|deleted|renamed|moved|replaced|former(?:ly)?|used to|upstream|planned|future|todo"
    r"|anti-?pattern)(?!\w)|例如|比如|示例|[（(，]如|不存在|不再|已删除|已移除|反模式"
)
#: These deny or doubt what follows them in their clause.
_DENIAL = r"\b(?:no|not|never|don['’]t|instead of|rather than|avoid|if|unless)\b"
_DENIAL += "|不要|禁止|没有|而不是|别用|勿|如果|若"
_DENIED = re.compile(rf"(?i)(?:{_DENIAL})(?:(?!without|,\s+[a-z]|[:：，—]).)*$")
_FAILS = re.compile(r"(?i)\s*(?:fail|is broken|does ?n[o']t|会?失败|会?报错)")
#: With one of these, a file may be yet to be made.
_TENTATIVE = re.compile(
    r"(?i)\b(?:if|unless|optional\w*|creat\w+|add|new|generate[sd]?|outputs?|writes?|written"
    r"|produces?|emits?|saves?|saved|\w*ignored|untracked|temporary|will|stored|cop(?:y|ied))\b"
    r"|如果|若|可选|创建|新建|新增|生成|输出|写入|保存"
)
_EXAMPLES = re.compile(r"(?i)\bexamples?\b|anti-?patterns?|forbidden|示例|例子|反模式|禁止")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;]\s|[。！？；]")
_BARE_PATH = re.compile(r"(?<![^\s(（，：@])(?:\./)?\w[\w-]*(?:/[\w.-]+)+\.[a-z]{1,5}(?![\w/<{*-])")
_SLOT = "\ufffc"


@dataclass(frozen=True)
class Mention:
    #: From 1.
    line: int
    kind: Literal["link", "code", "shell", "word"]
    text: str
    #: Its sentence says that it is optional, or made by something.
    tentative: bool = False


def find(text: str) -> Iterator[Mention]:
    """Examples are left out, and so is what a sentence denies or plans."""
    parts = header.split(text)
    skipped = (parts.opening + parts.header + parts.closing).count("\n")
    tokens = MarkdownIt("commonmark").enable("table").parse("\n" * skipped + parts.body)
    examples_under, lead_in = "", ""
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and (not examples_under or token.tag <= examples_under):
            examples_under = token.tag if _EXAMPLES.search(tokens[position + 1].content) else ""
        elif examples_under or not token.map:
            continue
        elif token.type == "inline":
            yield from _in_paragraph(token, token.map[0] + 1)
            lead_in = token.content
        elif token.type in ("fence", "code_block"):
            is_shell = token.info.strip().partition(" ")[0].lower() in _SHELLS
            if is_shell and not _EXAMPLES.search(lead_in):
                yield from _in_block(token.content, token.map[0] + 1 + (token.type == "fence"))
            lead_in = ""


def _in_paragraph(token: Token, line: int) -> Iterator[Mention]:
    prose, found = "", []
    for child in token.children or ():
        named = []
        if child.type in ("softbreak", "hardbreak"):
            line, prose = line + 1, f"{prose} "
        elif child.type == "code_inline":
            named = [Mention(line, "code", child.content)]
        elif child.type == "link_open":
            named = [Mention(line, "link", unquote(str(child.attrs["href"])))]
        elif child.type == "text":
            start = 0
            for word in _BARE_PATH.finditer(child.content):
                prose += child.content[start : word.start()] + _SLOT
                found.append(Mention(line, "word", word[0]))
                start = word.end()
            prose += child.content[start:].replace(_SLOT, "")
        found += named
        prose += _SLOT * len(named)
    mentions = iter(found)
    for sentence in _SENTENCE_END.split(prose):
        is_claim, tentative = not _NOT_CLAIMED.search(sentence), bool(_TENTATIVE.search(sentence))
        for slot in re.finditer(_SLOT, sentence):
            mention, before = next(mentions), sentence[max(0, slot.start() - 200) : slot.start()]
            is_denied = _DENIED.search(before) or _FAILS.match(sentence, slot.end())
            if mention.kind == "link" or (is_claim and not is_denied):
                yield replace(mention, tentative=tentative)


def _in_block(block: str, first: int) -> Iterator[Mention]:
    """In a block with prompts, the other lines are output."""
    lines = block.split("\n")
    has_prompts = any(line.startswith("$ ") for line in lines)
    is_example = False
    for number, line in enumerate(lines, first):
        command, _, comment = f" {line}".partition(" #")
        if not command.strip():
            is_example = bool(_EXAMPLES.search(comment))
        elif not (is_example or _EXAMPLES.search(comment)) and line.startswith("$ ") == has_prompts:
            yield Mention(number, "shell", command.strip().removeprefix("$ ").removesuffix("\\"))
