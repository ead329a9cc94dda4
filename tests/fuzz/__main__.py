"""`python -m tests.fuzz TARGET SECONDS`. An input that fails is left in the current folder."""

import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["khipu"]):
    from tests.fuzz.targets import TARGETS

name, seconds = sys.argv[1:3]
scratch = Path(tempfile.mkdtemp(prefix="khipu-fuzz-"))
os.environ |= {"HOME": str(scratch), "DSH_HOME": str(scratch / "dsh"), "KHIPU_SEMANTIC": "off"}
target = TARGETS[name](scratch)
(corpus := scratch / "corpus").mkdir()
for number, seed in enumerate(target.seeds):
    (corpus / str(number)).write_bytes(seed)
flags = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=6000", "-print_final_stats=1"]
atheris.Setup([sys.argv[0], *flags, f"-artifact_prefix={Path.cwd()}/", str(corpus)], target)
os.chdir(scratch)
atheris.Fuzz()
