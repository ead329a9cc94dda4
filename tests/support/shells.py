"""A hook's command line, run as a host runs it."""

import os
import shutil
import subprocess

_OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}


def run_line(shell, line, stdin=b""):
    """Without a shell, the line is a list of words."""
    return subprocess.run(
        line if shell in ("cmd", None) else [shutil.which(shell), "-c", line],
        shell=shell == "cmd",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        input=stdin,
        env=os.environ | _OFFLINE,
        capture_output=True,
        timeout=120,
        check=False,
    )
