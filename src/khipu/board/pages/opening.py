"""What a session in the chosen project would be told, from the code that the hooks use."""

from starlette.responses import Response

from khipu.agent import briefing
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.operations import reading


def preview(request: PageRequest) -> Response:
    scoped, prompt = request.chosen, request["prompt"].strip()
    opening, _ = briefing.opening(scoped)
    settings = request.workspace.settings
    return page(
        request,
        "opening",
        opening=opening,
        size=len(opening.encode()),
        budget=settings.max_index_bytes + settings.max_lesson_bytes,
        tried=reading.recall(scoped, prompt, explain=True) if prompt else None,
    )


ROUTES = {"GET /context": preview}
