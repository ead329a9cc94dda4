import compileall
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import khipu as package
from khipu import Store
from khipu.hosts import shell_callers
from khipu.hosts.descriptions import HOSTS
from khipu.operations.workspace import Workspace
from tests.support.command import Command
from tests.support.repositories import new_repository
from tests.support.talk import Talk

pytest.register_assert_rewrite("tests.support.masking", "tests.support.soundness")

_SETTINGS = ("KHIPU_", "GIT_", "XDG_", "LOCALAPPDATA", *(f"{name.upper()}_" for name in HOSTS))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own files. The name has a space and Chinese in it on purpose."""
    folder = tmp_path / "家 home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(_SETTINGS):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(folder)  # a relative path must never land in the checkout
    return folder


@pytest.fixture
def root(home):
    return home / ".dsh" / "khipu"


@pytest.fixture(scope="session")
def _made_once():
    return {}


@pytest.fixture
def project(tmp_path, tmp_path_factory, _made_once):
    """A copy, since three starts of git are most of a test's time on Windows."""
    if "project" not in _made_once:
        _made_once["project"] = new_repository(tmp_path_factory.mktemp("once") / "api")
    return shutil.copytree(_made_once["project"], tmp_path / "work" / "api")


@pytest.fixture(autouse=os.name == "nt")
def _skip_without_links(tmp_path, monkeypatch):
    """Windows wants a privilege for one. Wine reports success and makes none."""
    link = Path.symlink_to

    def link_or_skip(path, target):
        with suppress(OSError):
            link(path, target)
        if not path.is_symlink() and not path.name.endswith("current"):  # pytest's own
            pytest.skip("this system makes no symbolic links")

    monkeypatch.setattr(Path, "symlink_to", link_or_skip)


@pytest.fixture
def store(root, project):
    with Store(root, project) as opened:
        yield opened


@pytest.fixture
def workspace(root):
    with Workspace(root) as opened:
        yield opened


@pytest.fixture
def talk(workspace, project):
    return Talk(workspace, project)


@pytest.fixture
def khipu(project, capsys, monkeypatch):
    return Command(project, capsys, monkeypatch)


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by some days."""
    from khipu import clock

    def move(days):
        now = clock.seconds
        monkeypatch.setattr(clock, "seconds", lambda: now() + days * clock.DAY)

    return move


def pytest_configure(config):
    for name in shell_callers.marks():  # the tests act as a person, even if an agent runs them
        os.environ.pop(name, None)
    # As pip does when it installs. Else a hook may spend its four seconds in the compiler.
    compileall.compile_dir(package.__path__[0], quiet=1)
    config.addinivalue_line("markers", "other_host: needs what `make test-hosts` installs")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Before `-m` selects: `make test` must not meet a program that it has not installed."""
    for item in items:
        if item.get_closest_marker("real_host") and "other_hosts" in vars(item.module):
            item.add_marker("other_host")


def pytest_runtest_setup(item):
    if (
        item.get_closest_marker("real_host")
        and sys.platform == "linux"
        and not shutil.which("bwrap")
    ):
        pytest.skip("the host's shell tool needs bubblewrap")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    in_ci = os.environ.get("CI") == "true" and sys.platform == "linux"
    if report.skipped and in_ci and item.get_closest_marker("real_host"):
        report.outcome = "failed"
        report.longrepr = f"A real-host test may not be skipped in CI: {report.longrepr[-1]}"
    return report
