"""The board, with what it needs to know of the hosts."""

from khipu.board.state import Board
from khipu.hosts import diagnosis
from khipu.hosts.descriptions import HOSTS, transcript_sources
from khipu.operations.workspace import Workspace


def create(workspace: Workspace, directory: str) -> Board:
    return Board(
        workspace,
        directory,
        examine=lambda: diagnosis.examine(str(workspace.root)),
        sources=transcript_sources,
        hosts={name: host.product for name, host in HOSTS.items()},
    )
