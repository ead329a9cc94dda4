"""The fuzzer's targets on their seeds and on a few seeded changes of each."""

import random

import pytest

from khipu.hosts.warm import channel
from tests.fuzz.targets import TARGETS
from tests.support.machines import SOAK

#: How many seeds `make test` tries of the targets that are slow, or have hundreds.
_FEW = {"commands": 15, "speech": 15, "transcripts": 2, "hosts": 2, "state": 1, "checkout": 3}


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_keeps_its_promises_on_changed_input(name, tmp_path, monkeypatch, request):
    if name == "hosts" and not channel.IS_AVAILABLE:
        pytest.skip("Windows has no warm channel")
    monkeypatch.chdir(tmp_path)
    chance, target = random.Random(1), TARGETS[name](tmp_path)
    request.addfinalizer(getattr(target, "close", lambda: None))
    assert target.seeds
    few = name in _FEW and not SOAK
    for seed in chance.sample(target.seeds, _FEW[name]) if few else target.seeds:
        target(seed)
        for _ in range(8):
            at = chance.choice((1, chance.randrange(len(seed) + 1)))
            target(seed[:at] + chance.randbytes(2) + seed[at + 2 :])
