import pytest

from tests.support.repositories import git


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def device(khipu, tmp_path, remote):
    def make(name):
        def run(*arguments, how=khipu):
            return how("--store", tmp_path / name, *arguments)

        run.root = tmp_path / name
        run("sync", remote)
        return run

    return make


@pytest.fixture
def devices(device):
    return device("laptop"), device("desktop")


@pytest.fixture
def clone(remote, tmp_path):
    """Makes a working copy of the remote as it then is."""

    def make():
        git(tmp_path, "clone", "-q", remote, tmp_path / "clone")
        return tmp_path / "clone"

    return make
