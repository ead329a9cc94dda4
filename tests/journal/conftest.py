import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parents[1] / "samples" / "journal"


@pytest.fixture
def archive(tmp_path):
    return Path(shutil.copytree(SAMPLE / "archive", tmp_path / "档案 archive"))


@pytest.fixture
def journal(khipu, archive):
    def run(*arguments, fails=False):
        return (khipu.fails if fails else khipu)("journal", "--root", archive, *arguments)

    return run
