"""Seeded state machines: short in `make test`, long in `make soak`."""

import os

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

SOAK = os.environ.get("SOAK") == "1"


def run_machine(machine, *, examples, steps):
    chosen = settings(
        max_examples=examples * (10 if SOAK else 1),
        stateful_step_count=steps,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=chosen)
