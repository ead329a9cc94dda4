"""Where one host keeps its transcripts, and what reads them."""

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from khipu.sessions.dialect import Dialect

if TYPE_CHECKING:
    from khipu.sessions.transcripts.reader import Transcript


@dataclass(frozen=True)
class Source:
    host: str
    product: str
    folder: Path
    #: Globs, from the folder.
    patterns: tuple[str, ...]
    #: `module:Class`. Hooks load the hosts at every call, and never need a reader.
    reader: str
    dialect: Dialect

    def files(self) -> list[Path]:
        return sorted({file for pattern in self.patterns for file in self.folder.glob(pattern)})

    def may_have_written(self, file: Path) -> bool:
        """By its ending, since a copy may lie anywhere and have any name."""
        return any(file.suffix.lower() == Path(pattern).suffix for pattern in self.patterns)

    def transcripts(self, file: Path) -> "Iterator[Transcript]":
        reader: type[Transcript] = pkgutil.resolve_name(self.reader)
        return reader.within(file, self.dialect)
