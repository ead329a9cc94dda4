"""Templates to HTML. Whatever a user or a model wrote stays text."""

import difflib
import json
from functools import cache
from pathlib import Path

import jinja2
import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import HTMLResponse

from khipu import clock
from khipu.board.request import PageRequest, link
from khipu.memory import one_line
from khipu.search.catalog import CANDIDATES
from khipu.search.index import View

_HERE = Path(__file__).parent
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
)
_MAX_COMPARED_LINES = 2000


def page(
    request: PageRequest, template: str, status: int = 200, /, **values: object
) -> HTMLResponse:
    def translated(text: str, *arguments: object) -> str:
        spelled = chinese().get(text, text) if request.language == "zh" else text
        return spelled.format(*arguments) if arguments else spelled

    def waiting() -> int:
        return request.workspace.catalog.count(View(statuses=("pending",)), CANDIDATES)

    shared = {
        "t": translated,
        "request": request,
        "waiting": waiting if template != "error" else int,
    }
    return HTMLResponse(
        _environment().get_template(f"{template}.html").render(values | shared), status
    )


@cache
def chinese() -> dict[str, str]:
    return dict(json.loads((_HERE / "zh.json").read_bytes()))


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


def differences(old: str, new: str) -> list[tuple[str, str]]:
    """Each line with `+`, `-` or a space."""
    sides = (text.splitlines()[:_MAX_COMPARED_LINES] for text in (old, new))
    lines = list(difflib.unified_diff(next(sides), next(sides), n=2, lineterm=""))[2:]
    return [(line[0], line[1:]) for line in lines if line[0] != "@"]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(link=link, differences=differences)
    environment.filters.update(
        markdown=markdown, age=clock.age, line=lambda text, most: one_line(text[: 5 * most], most)
    )
    return environment
