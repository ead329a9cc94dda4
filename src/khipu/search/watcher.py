"""Tells a long-lived process which notes may have changed, so that it need not scan per query."""

import atexit
import os
import threading
from pathlib import Path

from khipu.files import layout


class Watcher:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._must_scan = True
        self._stop = threading.Event()
        self._folders: dict[Path, int] = {}
        self._ready = False
        self._thread = threading.Thread(target=self._run, name="khipu-watcher", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # the interpreter must not end inside the native watcher

    @property
    def ready(self) -> bool:
        """False while it starts, and where the system offers no watching."""
        return self._ready and self._folders == self._present()

    def take(self) -> set[str] | None:
        """The notes touched since the last call; None if only a scan can tell."""
        with self._lock:
            paths, self._paths = self._paths, set()
            must_scan, self._must_scan = self._must_scan, False
        return None if must_scan else paths

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stop.set()
        self._thread.join(5)

    def _present(self) -> dict[Path, int]:
        folders = [self._root / name for name in layout.NOTE_FOLDERS]
        try:
            return {folder: folder.stat().st_ino for folder in folders if folder.is_dir()}
        except OSError:
            return {}

    def _run(self) -> None:
        while not self._stop.is_set():
            self._folders = self._present()
            try:
                self._watch()
            except (OSError, RuntimeError):  # such as the limit of inotify: timed scans stand in
                self._stop.wait(30)
            self._ready = False
            self._stop.wait(0.2)

    def _watch(self) -> None:
        if not self._folders:
            return
        import watchfiles

        for changes in watchfiles.watch(
            *self._folders,
            watch_filter=None,
            debounce=300,
            stop_event=self._stop,
            rust_timeout=250,
            yield_on_timeout=True,
            raise_interrupt=False,
            ignore_permission_denied=True,
        ):
            with self._lock:
                for _, path in changes:
                    self._note(Path(os.path.relpath(path, self._root)).as_posix())
                self._must_scan |= not self._ready or len(self._paths) > 5000
            self._ready = True
            if self._folders != self._present():
                return

    def _note(self, relative: str) -> None:
        if layout.is_note(relative) and layout.can_be_listed(relative):
            self._paths.add(relative)
        elif "/." not in relative and not os.path.isfile(self._root / relative):
            self._must_scan = True  # perhaps a folder, which moves its notes without an event each
