"""The `khipu` command."""

import atexit
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
#: These live long, so their garbage must not pile up.
_SERVERS = frozenset(("mcp", "dsh-bridge", "serve"))


def main(*, owns_process: bool = False) -> None:
    if sys.getfilesystemencoding().lower() != "utf-8" and not sys.flags.utf8_mode:
        # Under a legacy locale, arguments and file names could not hold Chinese.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "khipu", *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if _SERVERS.isdisjoint(sys.argv[1:]):
        _spare_collections()
    is_hook, store = _as_hook(sys.argv[1:])
    if is_hook:
        from khipu.cli import hook

        hook.main(store, _named_host(sys.argv[1:]))
        if owns_process:  # all is written, and taking Python apart would add a fifteenth
            os._exit(0)
        sys.exit(0)
    from khipu.cli.app import run

    sys.exit(run(sys.argv[1:]))


def _spare_collections() -> None:
    """Searching for garbage while modules load, and again at the exit, costs a sixth of a start."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def _as_hook(arguments: list[str]) -> tuple[bool, str | None]:
    """A hook bypasses the parser, whose exit status 2 for a bad flag would erase the prompt."""
    store, words = None, iter(arguments)
    for word in words:
        if word in ("--store", "-C", "--host"):
            value = next(words, None)
            store = value if word == "--store" else store
        elif word.startswith("--store="):
            store = word.partition("=")[2]
        elif word == "hook":
            return "--help" not in arguments, store
        elif not word.startswith("-"):
            is_flags_value = (
                arguments[0] != word and arguments[-1] == "hook" and not _is_command(word)
            )
            return is_flags_value and "--help" not in arguments, store
    return arguments[-1:] == ["hook"], store


def _named_host(arguments: list[str]) -> str | None:
    words = iter(arguments)
    for word in words:
        if word == "--host":
            return next(words, None)
        if word.startswith("--host="):
            return word.partition("=")[2]
    return None


def _is_command(word: str) -> bool:
    from khipu.cli.app import COMMANDS

    return word in " ".join(COMMANDS.values()).split()
