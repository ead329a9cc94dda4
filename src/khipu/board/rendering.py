"""Templates to HTML. Whatever a user, a model or a tool wrote stays text."""

import re
from functools import cache
from pathlib import Path

import jinja2
import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from khipu import memory as vocabulary
from khipu.board.request import PageRequest
from khipu.language import local_time
from khipu.operations import differences, revisions

#: A line that defines a reference would vanish from the page.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable("table")
    .disable(["image", "reference"])
)
_TALK = re.compile(
    r"`(?P<code>[^`\n]+)`|(?<![\w/])\*\*(?P<bold>[^*\n]+)\*\*|^#{2,4} (?P<heading>[^#\n].*)",
    re.MULTILINE,
)


def page(
    request: PageRequest, template: str, status: int = 200, /, **values: object
) -> HTMLResponse:
    shared = {"t": request.words, "request": request, "link": request.link}
    return HTMLResponse(
        _environment().get_template(f"{template}.html").render(values | shared), status
    )


def markdown(text: str) -> Markup:
    """No raw HTML and no images, so nothing in a memory can run or load."""
    html = _MARKDOWN.render(text)
    return Markup(
        nh3.clean(
            html,
            url_schemes={"http", "https", "mailto"},
            url_relative="deny",
            set_tag_attribute_values={"a": {"target": "_blank"}},
        )
    )


def line(text: str, most: int = 2000) -> Markup:
    """On one line, with what stands in backticks set as code."""
    short = vocabulary.one_line(text[: 5 * most], most)
    return Markup(re.sub("`([^`]+)(?:`|$)", r"<code>\1</code>", str(escape(short))))


def talk(text: str) -> Markup:
    """An agent's words with their code and emphasis. Full Markdown is too slow for a session."""
    return Markup(_TALK.sub(_marked, str(escape(text))))


def _marked(found: re.Match[str]) -> str:
    if found["code"]:
        return f"<code>{found['code']}</code>"
    return f"<strong>{_TALK.sub(_marked, found['bold'] or found['heading'])}</strong>"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        particulars=differences.particulars, stamp=revisions.stamp, vocabulary=vocabulary
    )
    environment.filters.update(
        markdown=markdown, exact=differences.spelled_out, line=line, talk=talk, local=local_time
    )
    return environment
