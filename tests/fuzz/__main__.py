"""`python -m tests.fuzz TARGET SECONDS`. An input that fails is left in the current folder."""

import os
import sys
import tempfile
from pathlib import Path

import atheris

name, seconds = sys.argv[1:3]
scratch = Path(tempfile.mkdtemp(prefix="khipu-fuzz-"))
os.environ |= {"HOME": str(scratch), "DSH_HOME": str(scratch / ".dsh"), "KHIPU_SEMANTIC": "off"}

# Much of Khipu is imported where it is first used, so the whole run is inside.
with atheris.instrument_imports(include=["khipu"]):
    from tests.fuzz.targets import TARGETS

    target = TARGETS[name](scratch)
    (corpus := scratch / "corpus").mkdir()
    for number, seed in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(seed)
    flags = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=6000", "-print_final_stats=1"]
    if words := getattr(target, "words", ()):
        spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
        (scratch / "words").write_text("".join(f'"{word}"\n' for word in spelled))
        flags.append(f"-dict={scratch / 'words'}")
    atheris.Setup([sys.argv[0], *flags, f"-artifact_prefix={Path.cwd()}/", str(corpus)], target)
    os.chdir(scratch)
    atheris.Fuzz()
