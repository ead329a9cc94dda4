import pytest

from tests.support.transcripts import Transcript


@pytest.fixture
def transcript(home, project):
    return lambda directory=project, **options: Transcript(home, directory, **options)


@pytest.fixture
def found(khipu):
    return lambda *query, **options: [hit["session"] for hit in khipu("past", *query, **options)]
