"""The forks that the real hosts write count once, and lose their copy with its origin."""

import pytest

from tests.support import other_hosts
from tests.support.disk import files_holding

pytestmark = pytest.mark.real_host
#: Each puts into a host's command line what makes it fork that session.
FORKING = {
    "claude": lambda command, session: [*command, "--resume", session, "--fork-session"],
    "codex": lambda command, session: [*command[:-1], "fork", session, command[-1]],
    "opencode": lambda command, session: [*command, "--session", session, "--fork"],
    "pi": lambda command, session: [*command, "--fork", session],
    "qwen": lambda command, session: [*command, "--resume", session, "--fork-session"],
}


@pytest.mark.parametrize("host", FORKING)
def test_a_real_fork(khipu, found, home, project, root, monkeypatch, host):
    talk, run = getattr(other_hosts, host), other_hosts._run
    if host == "codex":  # its turn requires the server
        khipu("install", host)
    talk(project, "Why is the walrus late?", "The walrus overslept.")
    first = ("--store", home / "first")
    khipu(*first, "learn", "--yes")
    (parent,) = (hit["session"] for hit in khipu(*first, "past", "overslept"))
    monkeypatch.setattr(
        other_hosts, "_run", lambda command, *rest: run(FORKING[host](command, parent), *rest)
    )
    assert "overslept" in talk(project, "Feed the penguin.", "The penguin is fed.")[-1]
    if host == "claude":  # it marks no copy, and the parent now has the later talk
        monkeypatch.setattr(
            other_hosts, "_run", lambda command, *rest: run([*command, "--resume", parent], *rest)
        )
        talk(project, "Wake the walrus.")
    khipu("learn", "--yes")
    (fork,) = found("penguin")
    assert found("overslept") == [parent] != [fork]
    khipu("past", "--forget", parent)
    assert files_holding(root, "walrus") == [] and found("penguin") == [fork]
