"""Off, in the real `dsh` and at its bridge."""

import json
import sys

import pytest

from khipu.agent.host import HostServices
from khipu.hosts.dsh.handlers import Handlers
from khipu.sync import background
from tests.support import dsh
from tests.support.disk import files_holding, write
from tests.support.dsh import bash, blocks
from tests.support.repositories import new_repository
from tests.support.scripted_model import Call

RULE = "Never push on Fridays."


def slash(words):
    return Call("slash", {"line": f"/memory {words}"})


@pytest.mark.real_host
def test_off_is_heard_while_python_is_down(khipu, home, project, root, tmp_path):
    dsh.install(dsh_home := home / ".dsh")
    khipu("add", RULE, "--scope", "global")
    khipu.text("off", at=(secret := new_repository(tmp_path / "secret")))
    record = dsh_home / "plugins/khipu/installed.json"
    write(record, json.dumps({"python": str(tmp_path / "gone")}))
    with dsh.running(dsh_home, project, rows=dsh.PROBE_ROWS) as host:
        resumed, answer = host.session.id, host.turn("Hello.", slash("off"))
        assert "off for this conversation" in dsh.answers(answer)[0]
        host.open()
        host.turn("Never heard of again: okapi.", slash(" OFF "))

    with dsh.running(dsh_home, project, rows=dsh.PROBE_ROWS) as host:
        host.turn("Hello.", slash("off"))
        write(record, json.dumps({"python": sys.executable}))
        assert "off for this conversation" in dsh.answers(host.turn("The okapi.", slash("")))[-1]
        assert blocks(host.turn("The code is okapi.", bash("echo okapi"))) == []
        host.open(resume=resumed)
        assert blocks(host.turn("The code is okapi.")) == []
        assert RULE in blocks(host.turn("Go on.", slash("on")))[0]

        host.open()
        looks = Call("bash", {"command": "ls okapi", "description": "A", "workdir": str(secret)})
        seen = blocks(host.turn("Look over there.", looks))
        assert blocks(host.turn("May I push the okapi on Fridays?")) == seen

        public = host.open()
        assert RULE in blocks(host.turn("The walrus."))[0]
    khipu.text("on", at=secret)
    assert khipu("learn", "--yes")["left_out"] == 4
    assert [hit["session"] for hit in khipu("past", "walrus")] == [public]
    assert files_holding(root, "okapi") == []


@pytest.mark.parametrize("how", ["on", "project", "everywhere", "process", "typed", "fork"])
def test_nothing_runs_in_the_background_while_off(khipu, project, root, monkeypatch, how):
    started = []
    monkeypatch.setattr(background, "run_module", lambda *words: started.append(words))
    if how in ("project", "everywhere"):
        khipu.text("off", *["--everywhere"] * (how == "everywhere"))
    monkeypatch.setenv("KHIPU", "off" * (how == "process"))
    hello = {"settings": {"autoSync": True, "syncRemote": str(root.parent / "remote.git")}}
    handlers = Handlers(None, hello | {"off": ["origin"]}, HostServices(), lambda _: None)
    about = {"cwd": str(project), "off": how == "typed", "origin": "origin" * (how == "fork")}
    handlers.started(about | {"session": "ended"})
    handlers.ended(about | {"session": "ended"})
    handlers.started(about | {"session": "headless"})
    handlers.close()
    assert [words[-1] for words in started] == ["sync"] * 4 * (how == "on")
