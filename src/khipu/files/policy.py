"""L0: what the model is told about keeping memory. The store's copy is the user's to edit."""

from pathlib import Path

from khipu import secrets
from khipu.errors import InvalidInput, KhipuError, decode
from khipu.files import guarded
from khipu.memory import tidy_body

FILE = "policy.md"
MAX_BYTES = 16 * 1024


def default() -> str:
    return tidy_body(Path(__file__).with_name(FILE).read_text("utf-8"))


def read(root: Path) -> str:
    return secrets.mask(as_written(root)) or default()


def in_force(root: Path) -> str:
    try:
        return read(root)
    except KhipuError:  # `doctor` names the fault
        return default()


def as_written(root: Path) -> str:
    return parse(guarded.read(root / FILE, MAX_BYTES) or b"", root / FILE)


def parse(data: bytes, source: Path | str) -> str:
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"{source} is over the limit of 16 KiB. Shorten it.")
    return tidy_body(decode(data, source))
