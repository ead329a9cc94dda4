"""The fuzzer's targets on their seeds and on a few seeded changes of each."""

import random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_keeps_its_promises_on_changed_input(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance, target = random.Random(1), TARGETS[name](tmp_path)
    assert target.seeds
    for seed in target.seeds:
        target(seed)
        for _ in range(8):
            at = chance.choice((1, chance.randrange(len(seed) + 1)))
            target(seed[:at] + chance.randbytes(2) + seed[at + 2 :])
