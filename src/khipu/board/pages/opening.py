"""What a session in the chosen project would be told, from the code that the hooks use."""

from starlette.responses import Response

from khipu.agent import briefing
from khipu.board.rendering import page
from khipu.board.request import PageRequest
from khipu.operations import reading, switch


def preview(request: PageRequest) -> Response:
    scoped, prompt = request.chosen, request["prompt"].strip()
    off = switch.state(request.workspace.root, scoped.location)
    opening = "" if off else briefing.opening(scoped)[0]
    settings = request.workspace.settings
    return page(
        request,
        "opening",
        opening=opening,
        off=off,
        size=len(opening.encode()),
        budget=settings.max_index_bytes + settings.max_lesson_bytes,
        tried=reading.recall(scoped, prompt, explain=True) if prompt else None,
    )


ROUTES = {"GET /context": preview}
