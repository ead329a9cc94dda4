import shutil
from pathlib import Path

import httpx2
import pytest

from khipu.operations.workspace import Workspace
from tests.support import browser
from tests.support.disk import fill, write


@pytest.fixture
def archive(tmp_path, root):
    folder = Path(
        shutil.copytree(Path(__file__).parents[1] / "samples/journal/archive", tmp_path / "archive")
    )
    write(root / "khipu.toml", f"root = '{folder}'\nreadOnly = false\n")
    return folder


@pytest.fixture
def served(root, project):
    """The board's address, with its token."""
    with Workspace(root) as workspace, browser.in_this_process(workspace, project) as url:
        yield url


@pytest.fixture
def client(served):
    options = {"trust_env": False, "follow_redirects": True, "timeout": 60}
    with httpx2.Client(base_url=served.partition("/?")[0], **options) as opened:
        assert opened.get(served).status_code == 200
        yield opened


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def context(chromium):
    return chromium.new_context(locale="en-US", viewport={"width": 1200, "height": 700})


@pytest.fixture
def board(context, served):
    context.clear_cookies()
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield browser.Board(page, served)
    page.close()
    assert errors == []


@pytest.fixture
def propose(khipu):
    def add(text, title):
        return khipu("--agent", "add", text, "--title", title)

    return add


@pytest.fixture
def queue(root, project):
    bodies = (f"Shelf {n} holds crate {n}." for n in range(20))
    fill(root, project, [{"body": body, "status": "pending"} for body in bodies])
