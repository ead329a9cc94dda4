"""Who spoke. Hosts put much into the person's place, and people paste and quote."""

import re
from dataclasses import replace

from khipu.sessions.calls import clean, cut, hidden_in, knowing
from khipu.sessions.events import HostSaid, PersonSaid

MAX_CHARS = 16_000

#: Hosts wrap their own text in elements such as `<task-notification>`, named unlike any of HTML.
#: An editor attaches a file, a terminal or a page under a plain name, with an attribute.
_OPENING_TAG = re.compile(
    r"<([a-z]+(?:[-_][a-z]+)+|(?:file|terminal|browser|context)(?= (?:name|ref|tabGroupId)=))"
    r"(?: [^<>\n]{0,300})?>"
)
_TYPED_ARGUMENTS = "command-args"
# These are compiled when first used: a hook at a call needs none of them.
#: Codex's editors put their context first. A selection may hold the line that ends it, so the
#: last one counts. Gemini CLI and Qwen Code announce theirs, and append the files named with `@`.
_EDITORS_CONTEXT = (
    r"(?ms)\A.*^## My request(?: for Codex)?:[ \t]*$"
    r"|\A\s*# Context from my IDE setup:.*"
    r"|\A\s*Here is (?:a summary of changes in )?the user's (?:current )?editor context\b"
    r"(?:[^\n]*\n```json\n.*?^```$|.*)"
    r"|--- Content from referenced files ---(?:.*--- End of content ---|.*)"
)
#: The line right after a notification says where its output is.
_TRAILER = r"\n[^<\n].*"
_FENCED = r"(?ms)(`{3,}|~{3,}).*?(?:\1|\Z)"
_QUOTED_LINE = r"(?m)^[ \t]{0,8}>.*\n?|\[(?:Pasted text|Image)\b[^\]\n]{0,200}\]"
#: From a line that only a program prints, to the end of its paragraph.
_TERMINAL_OUTPUT = (
    r"(?m)^[ \t]{0,8}(?:[│⎿⏺❯➜]|\$ |\[?\d{4}-\d\d-\d\d[T ]\d\d:"
    r"|\{\"|(?:===|---) [A-Z]{3}|at \S+ \("
    r"|Traceback \(|(?:npm|\w*Error|error|fatal|WARN|ERROR)\b(?:\[\w+\])?(?::| ERR| error))"
    r".*(?:\n[ \t]*\S.*)*"
)
_REPORTED = (
    r"(?i)(?:\b(?:says?|said|wrote|writes|reads|states|claims|suggests?)(?: that)?|写道|写着|说)"
    r"""[:：,，]? ?("[^"]{8,2000}"|“[^”]{4,2000}”|「[^」]{4,2000}」)"""
)
_SPEAKS_OF_SELF = r"(?i)(?:\bI(?: \w+)? |我\w{0,3})$"
#: A line that hands over what follows as material, and not as the person's wish.
_HANDS_OVER = (
    r"(?im)^(?!.*(?:remember|记住|記住|\brules?\b|\bmy (?:feedback|comments?|review)\b)).{0,200}?"
    r"(?:\b(?:feedback|comments?|errors?|output|logs?|review|e-?mail|transcript|summari[sz]e"
    r"|translate|says|said|wrote)\b|反馈|反饋|报错|錯誤|错误|日志|输出|评论|总结|翻译)"
    r"[^\n:：]{0,80}[:：][ \t\\]*\n"
)
#: Nobody types a document into a chat: it is a template, a plan or a program's brief.
_DOCUMENT = r"\s*(?:#{1,3} \S|You are (?:an? |the |\w+ing )|---\n)"
_HEADING = r"(?m)^#{1,4} \S"


def of_prompt(prompt: str, notices: str = "", *, subagent: bool = False) -> PersonSaid | HostSaid:
    """`notices` matches the start of what this host writes there without wrapping it."""
    whole = clean(prompt.replace("\r\n", "\n"), 4 * MAX_CHARS)
    event, values = _spoken(whole, notices, subagent=subagent), hidden_in(whole)
    return replace(event, text=knowing(event.text, values)) if values else event


def _spoken(whole: str, notices: str, *, subagent: bool) -> PersonSaid | HostSaid:
    text = _without_wrapped(re.sub(_EDITORS_CONTEXT, "", whole)).strip()
    is_document = (
        len(text) > 400 and re.match(_DOCUMENT, text) and len(re.findall(_HEADING, text)) > 1
    )
    notice = re.match(notices, text) if notices else None
    if subagent or is_document or notice or not text:
        is_task = bool(text) and (not notice or notice.lastgroup == "task")
        return HostSaid(cut(text or whole, MAX_CHARS), is_task)
    own, pasted = _without_pasted(text)
    if not re.search(r"\w", own) and pasted:
        return HostSaid(cut(text, MAX_CHARS), is_task=True)
    return PersonSaid(cut(own, MAX_CHARS), cut(pasted, MAX_CHARS))


def _closing_of(text: str, name: str, start: int) -> int:
    """A selected text may hold the closing tag, so it is the last before the next such element."""
    closing, first = f"</{name}>", text.find(f"</{name}>", start)
    following = text.find(f"<{name}", first)
    return (
        first
        if first < 0
        else text.rfind(closing, first, len(text) if following < 0 else following)
    )


def _without_wrapped(text: str) -> str:
    kept, position = list[str](), 0
    while found := _OPENING_TAG.search(text, position):
        closing = f"</{found[1]}>"
        end = _closing_of(text, found[1], found.end())
        before = text[position : found.start()]
        if end < 0 and (before.strip() or kept):  # a placeholder, as in `run <task-name>`
            kept.append(text[position : found.end()])
            position = found.end()
            continue
        kept += [before, text[found.end() : end]] if found[1] == _TYPED_ARGUMENTS else [before]
        position = len(text) if end < 0 else end + len(closing)
        if found[1].endswith("notification"):
            position += len(trailer[0]) if (trailer := re.match(_TRAILER, text[position:])) else 0
    return "".join(kept) + text[position:]


def _without_pasted(text: str) -> tuple[str, str]:
    pasted: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        pasted.append(found[0].strip())
        return "\n\n"

    def set_aside_reported(found: re.Match[str]) -> str:
        if re.search(_SPEAKS_OF_SELF, found.string[max(0, found.start() - 20) : found.start()]):
            return found[0]
        pasted.append(found[1])
        return found[0].removesuffix(found[1]) + "…"

    intro = re.search(_HANDS_OVER, text) if "\n" in text else None
    if intro and not re.match(r"\s*(?:```|~~~|>)", text[intro.end() :]):  # else its end is marked
        pasted.append(text[intro.end() :].strip())
        text = text[: intro.end()]
    text = re.sub(_QUOTED_LINE, set_aside, re.sub(_FENCED, set_aside, text))
    text = re.sub(_TERMINAL_OUTPUT, set_aside, text)
    text = re.sub(_REPORTED, set_aside_reported, text)
    if len(text) > 1000 and len(headings := list(re.finditer(_HEADING, text))) > 1:
        pasted.append(text[headings[0].start() :])
        text = text[: headings[0].start()]
    return re.sub(r"\n{3,}", "\n\n", text).strip(), "\n".join(pasted)
