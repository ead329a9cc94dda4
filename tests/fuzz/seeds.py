"""Where the fuzzer starts: sample files, and the texts that other tests are written with."""

import ast
import re
from pathlib import Path

TESTS = Path(__file__).parents[1]
SAMPLES = TESTS / "samples"
SOURCE = TESTS.parent / "src" / "khipu"


def files(folder, pattern="*"):
    found = sorted(path for path in folder.rglob(pattern) if path.is_file())
    return [path for path in found if path.name != "expected.json"]


def texts(*modules):
    trees = (ast.parse((TESTS / name).read_bytes()) for name in modules)
    values = (n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant))
    return list(dict.fromkeys(v for v in values if isinstance(v, str) and 8 < len(v) < 2000))


def words(*patterns):
    """A pattern's branches give the fuzzer no sign, so it is handed the words in these files."""
    sources = (file.read_text("utf-8") for glob in patterns for file in SOURCE.glob(glob))
    quoted = (text for source in sources for text in re.findall(r'"[^"]*"', source))
    found = (
        word for text in quoted for word in re.findall(r"(?<![\\\w])[\w-][\w :=-]{1,18}", text)
    )
    return sorted(set(found))


def joined(*parts):
    return "\0".join(parts).encode("utf-8", "replace")


def parts(data, count):
    """The texts that `joined` was given. Bytes that are no UTF-8 become lone surrogates."""
    found = data.decode("utf-8", "surrogateescape").split("\0", count - 1)
    return found + [""] * (count - len(found))
