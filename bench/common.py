"""What the benchmarks share: stores filled as a user's would be, and tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

KHIPU = [sys.executable, "-m", "khipu"]


def read_lines(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def import_records(root, records):
    """Through the real command. Returns the seconds that it took."""
    file = root.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return seconds(lambda: khipu(root, "import", file))


def khipu(root, *arguments, stdin=b""):
    command = [*KHIPU, "--store", root, "-C", root.parent, *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_ms(work, items):
    return medians_in_turn([work], items)[0]


def medians_in_turn(works, items):
    """In milliseconds. The works take turns at each item, so that a slow spell hits all alike."""
    rounds = [[seconds(partial(work, item)) for work in works] for item in items]
    return [1000 * statistics.median(times) for times in zip(*rounds, strict=True)]


@contextmanager
def semantic(on):
    before = os.environ.get("KHIPU_SEMANTIC", "")
    os.environ["KHIPU_SEMANTIC"] = "" if on else "off"
    try:
        yield
    finally:
        os.environ["KHIPU_SEMANTIC"] = before


def table(title, columns, rows):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
