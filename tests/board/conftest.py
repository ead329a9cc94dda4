import shutil
from pathlib import Path

import httpx2
import pytest

from khipu.operations.workspace import Workspace
from tests.support import browser
from tests.support.disk import write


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
