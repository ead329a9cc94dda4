import json

import pytest

from khipu.agent.host import HostServices
from khipu.compat import tools
from tests.support import dsh
from tests.support.disk import write
from tests.support.scripted_model import Call


def test_the_tools_follow_the_archive_and_the_setting(workspace, khipu, archive, root):
    def offered():
        return [tool.name for tool in tools.offered(workspace, HostServices(), ["journal"])]

    assert offered() == []
    khipu("journal", "adopt", archive)
    assert offered() == ["journal_read"]
    write(root / "khipu.toml", "readOnly = false")
    assert offered() == ["journal_read", "journal_append"]


def test_entries_are_recalled_only_when_a_setting_says_so(talk, khipu, archive, root):
    khipu("journal", "adopt", archive)
    prompt = "MQTT keepalive 调到多少了？"
    assert talk.say(prompt) == []
    write(root / "khipu.toml", "journalRecall = true")
    assert talk.say("写一首关于秋天的诗") == []
    assert "45" in talk.say(prompt)[0]
    assert talk.say(prompt) == []


@pytest.mark.real_host
def test_in_dsh_after_taking_over_the_boards_settings(archive, home, project, journal):
    dsh_home = home / ".dsh"
    row = {
        "id": "memory-panel",
        "name": "dsh-memory-board",
        "config": {"root": str(archive), "readOnly": False, "device": "书房"},
    }
    write(dsh_home / "cordis.patch.yml", json.dumps([{"insert": [row]}]))
    dsh.install(dsh_home, "--yes")
    with dsh.running(dsh_home, project, rows=dsh.PROBE_ROWS) as host:
        queue = write(
            dsh_home / "memory-board" / "boot-tasks.json", json.dumps({"tasks": ["装雨量计"]})
        )
        last = host.turn(
            "Go.",
            Call("journal_append", {"text": "password=FAKEpw123"}),
            Call("journal_read", {"seq": 9}),
        )
        assert "【续跑任务】\n- 装雨量计" in last.user_texts() and not queue.exists()
        assert dsh.answers(last)[-1]["entries"][0]["text"] == "password=[secret]"
        host.compact(dsh_home)
        for _ in range(2):
            assert sum("【压缩提醒】" in text for text in host.turn("And now?").user_texts()) == 1
    assert (journal("diary", 9)["device"], journal("diary", 9)["body"]) == (
        "【书房】",
        "password=FAKEpw123",
    )
