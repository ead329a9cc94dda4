"""Tells the files that Khipu wrote into a host's home from the person's, whatever their names."""

import re
from pathlib import Path

from khipu.memory import digest

#: The paths that a template is filled with.
_FILLED = re.compile(r'(?<=addsitedir\().*|(?<=hermes\.register\(context, ).*|(?<=^\{ "hook": ).*')
#: The marks of what the releases wrote that kept no record.
_UNRECORDED = """
    2d53626a3136f50c 34cc065c15f8903f 36412c4713135f00 511b8522fd1455d3 55ebf00bec0784a8
    5e93561a050fcc3f 5f8fe47ddd164b44 6566829ce8110613 6becf678b9f66ecf 6ffcf63a3e6e1369
    8b5aaa9da392bb65 9df8ed2938415ee4 a795968f919479c6 c178038e2c53fb38 c3d9d0f8474b5531
    d2ab0413ab6eaae9 f10c889d628d25a0
"""


def record_of(backups: Path, data: bytes) -> Path:
    """An empty file there says that Khipu has written those bytes."""
    return backups / "written" / _mark(data)


def is_own(backups: Path, data: bytes | None, current: bytes) -> bool:
    """Or absent, or empty, so that nothing of the person's is in it."""
    if not data:
        return True
    return (
        _mark(data) in (_mark(current), *_UNRECORDED.split()) or record_of(backups, data).exists()
    )


def _mark(data: bytes) -> str:
    return digest(_FILLED.sub("", data.decode("utf-8", "replace").replace("\r\n", "\n")))
