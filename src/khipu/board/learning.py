"""A `learn` that runs beside the requests, which watch its progress."""

import threading

from khipu.errors import KhipuError
from khipu.operations.past import learning
from khipu.operations.past.finding import Plan
from khipu.operations.past.learning import Report
from khipu.operations.workspace import Workspace


class Learning:
    """One at a time. If the board stops midway, the next goes on from there."""

    def __init__(self) -> None:
        self._running = threading.Lock()
        self.percent = 0
        #: Of the last that has ended.
        self.report: Report | None = None

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def start(self, workspace: Workspace, plan: Plan) -> None:
        if self._running.acquire(blocking=False):
            self.percent, self.report = 0, None
            threading.Thread(target=self._run, args=(workspace, plan), daemon=True).start()

    def _run(self, workspace: Workspace, plan: Plan) -> None:
        try:
            self.report = learning.learn(workspace, plan, self._advance)
        except KhipuError as error:
            self.report = Report(problems=[str(error)])
        except Exception as error:  # noqa: BLE001 - nobody waits for it, so the page is told
            self.report = Report(problems=[f"Khipu failed: {error!r}. Run `khipu doctor`."])
        finally:
            self._running.release()

    def _advance(self, _: str, done: int, total: int) -> None:
        self.percent = 100 * done // max(1, total)
