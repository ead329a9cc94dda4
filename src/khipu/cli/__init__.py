"""The `khipu` command."""

import io
import os
import sys


def main() -> None:
    if sys.getfilesystemencoding().lower() != "utf-8" and not sys.flags.utf8_mode:
        # Under a legacy locale, arguments and file names could not hold Chinese.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "khipu", *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    from khipu.cli.app import run

    sys.exit(run(sys.argv[1:]))
