import pytest

from tests.support import dsh
from tests.support.dsh import answers, blocks

pytestmark = pytest.mark.real_host


def test_after_a_change_of_mind_a_new_session_gets_only_the_new_rule(home, project):
    dsh.install(home / ".dsh")
    changed = "We've moved to pnpm, use that from now on."
    with dsh.running(home / ".dsh", project) as host:
        first = dsh.write("Packages", "Always use yarn.", "the user said so", kind="rule")
        host.turn("Always use yarn.", first)

        host.open()
        second = dsh.write("Packages", "Use pnpm.", "the user asked for it", kind="rule")
        request = host.turn(changed, second)
        assert "Always use yarn." in blocks(request)[0]
        assert "earlier words" in answers(request)[-1]["note"]

        host.open()
        (opening,) = blocks(host.turn("Add a dependency."))
    assert f"rule, you said, today\n{changed}" in opening and "yarn" not in opening.lower()
