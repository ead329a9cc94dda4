import pytest

from tests.support.hooks import Hooked
from tests.support.transcripts import stumble
from tests.sync.devices import settle


@pytest.mark.parametrize("was_synced", [False, True])
def test_a_ban_wins_over_a_device_that_has_met_the_lesson_since(
    devices, project, monkeypatch, later, was_synced
):
    def meet(device):
        monkeypatch.setenv("KHIPU_HOME", str(device.root))
        stumble(Hooked(project)).stop()

    laptop, desktop = devices
    meet(laptop)
    if was_synced:
        settle(laptop, desktop)
    laptop("discard", laptop("lessons")[0]["id"])
    later(1)
    meet(desktop)
    assert len(desktop("lessons")) == 1
    settle(laptop, desktop)
    meet(desktop)
    assert laptop("lessons") == desktop("lessons") == []
