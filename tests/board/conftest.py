import shutil
from pathlib import Path

import pytest

from tests.support.disk import write


@pytest.fixture
def archive(tmp_path, root):
    folder = Path(
        shutil.copytree(Path(__file__).parents[1] / "samples/journal/archive", tmp_path / "archive")
    )
    write(root / "khipu.toml", f"root = '{folder}'\nreadOnly = false\n")
    return folder
