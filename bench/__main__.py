"""`make bench [DATA=folder] [PARTS="quality speed"]`."""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

import khipu
from bench import board, bridge, common, evidence, hooks, learning, retrieval, speed
from khipu.hosts import shell_callers
from khipu.search.semantic import model

PARTS = ("quality", "speed", "hooks", "trust", "turns", "learn", "board")

parser = argparse.ArgumentParser("bench")
parser.add_argument("--data", type=Path, help="a folder of labelled sets; see docs/benchmarks.md")
parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100, 1000])
parser.add_argument("--events", type=int, default=10_000, help="how many the server is sent")
parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
options = parser.parse_args()
if options.data and not any(options.data.glob("*/queries.jsonl")):
    parser.error(f"{options.data} has no folder with queries.jsonl and memories.jsonl")
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")

for name in shell_callers.marks():  # it fills its stores as a person would
    os.environ.pop(name, None)
# As pip does when it installs. Else a start may be timed with the compiler in it.
compileall.compile_dir(khipu.__path__[0], quiet=1)
obstacle = model.obstacle()
print(
    f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}. {obstacle}"
)
with tempfile.TemporaryDirectory(prefix="khipu-bench-") as temporary:
    scratch, parts = Path(temporary), options.parts or PARTS
    if "quality" in parts and options.data:
        retrieval.run(options.data, scratch, not obstacle)
    if "trust" in parts:
        evidence.run(scratch)
    if "speed" in parts:
        speed.run(options.data, scratch, not obstacle, options.sizes)
    if "hooks" in parts:
        with common.semantic(False):
            hooks.run(speed.Corpus(options.data), scratch, options.events)
    if "turns" in parts:
        with common.semantic(False):
            bridge.endure(speed.Corpus(options.data), scratch / "turns")
    if "learn" in parts:
        learning.run(scratch, options.megabytes)
    if "board" in parts:
        board.run(speed.Corpus(options.data), scratch / "board")
