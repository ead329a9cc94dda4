"""Syncing when a conversation starts or ends, in a process of its own, which nothing waits for."""

import subprocess
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from khipu.errors import KhipuError

if TYPE_CHECKING:
    from khipu.operations.workspace import Workspace


def sync_if_wanted(workspace: "Workspace") -> None:
    with suppress(KhipuError):
        if workspace.settings.auto_sync and workspace.settings.sync_remote:
            detach(workspace, "sync")


def detach(workspace: "Workspace", *arguments: str) -> None:
    """Run a `khipu` command that outlives this process. Its failures reach `doctor`."""
    run_module("khipu", "--store", str(workspace.root), *arguments)


def run_module(module: str, *arguments: str) -> None:
    command = [sys.executable, "-X", "utf8", "-P", "-m", module, *arguments]
    nothing = subprocess.DEVNULL
    with suppress(OSError):
        process = subprocess.Popen(
            command,
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=process.wait, daemon=True).start()
