"""A hook's command line, run as a host runs it."""

import os
import shutil
import subprocess
from tempfile import TemporaryFile

_OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}


def run_line(shell, line, stdin=b""):
    """Without a shell, the line is a list of words."""
    # No pipes: the desktop that Wine starts for PowerShell would hold them open.
    with TemporaryFile() as out, TemporaryFile() as err:
        done = subprocess.run(
            line if shell in ("cmd", None) else [shutil.which(shell), "-c", line],
            shell=shell == "cmd",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            input=stdin,
            env=os.environ | _OFFLINE,
            stdout=out,
            stderr=err,
            timeout=120,
            check=False,
        )
        out.seek(0)
        err.seek(0)
        done.stdout, done.stderr = out.read(), err.read()
    return done
