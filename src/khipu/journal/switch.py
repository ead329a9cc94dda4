"""The switch that a person turns on before the journal is written from a browser."""

from dataclasses import dataclass
from pathlib import Path

from khipu.config import Settings
from khipu.journal import roots
from khipu.journal.errors import JournalError
from khipu.journal.writer import Writer, require_writable


@dataclass
class WriteSwitch:
    """It is off at every start."""

    on: bool = False

    def turn(self, settings: Settings, *, on: bool) -> None:
        if on:
            require_writable(settings)
        self.on = on

    def require_on(self, settings: Settings) -> None:
        require_writable(settings)
        if not self.on:
            raise JournalError(
                "write-locked", "The write switch is off. Turn it on, then try again."
            )

    def writer(self, store: Path, settings: Settings, expect: str, shown: str = "") -> Writer:
        """`shown` is the archive that the person had before them. Their yes was for no other."""
        root = roots.require(settings)
        if shown and shown != str(root):
            self.on = False
            raise JournalError(
                "other-archive",
                f"The page showed {shown}, but the archive is now {root}. Nothing was written.",
            )
        self.require_on(settings)
        return Writer(root, store, settings, expect=expect)
