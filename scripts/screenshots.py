"""`python -m scripts.screenshots [FOLDER]`: the README's two pictures; with FOLDER, every page."""

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from khipu import Store, clock
from khipu.operations.workspace import Workspace
from tests.support import browser
from tests.support.disk import write
from tests.support.repositories import new_repository
from tests.support.talk import Talk

CHECKOUT = Path(__file__).parents[1]
PAGES = {
    "memories": "",
    "memory": "memory?id=Test command",
    "review": "review",
    "context": "context?prompt=how do I run the tests?",
    "overview": "overview",
} | {
    f"journal-{tab}": f"journal?q=水泵&tab={tab}"
    for tab in ("overview", "diary", "status", "events", "search")
}


def live_a_week(root, project):
    now = clock.seconds
    with Workspace(root) as workspace, Store(root, project) as store:
        talk = Talk(workspace, project)
        clock.seconds = lambda: now() - 6 * clock.DAY
        store.add("Postgres is on port 5433.", "Local database", tags=["database"])
        store.add("Never force-push a shared branch.", "Force pushes", "rule", scope="global")
        store.add(
            "回答先给结论，再给理由；提交信息用英文。", "回复风格", tags=["偏好"], scope="global"
        )
        clock.seconds = lambda: now() - 3 * clock.DAY
        seed = write(project / "scripts" / "seed.sh", "")
        talk.ran("./scripts/seed.sh", "loaded 40 sample orders")
        talk.write(
            "Sample data",
            "`./scripts/seed.sh` loads 40 sample orders.",
            "ran it",
            tags=["database"],
        )
        seed.unlink()
        for command in ("npm test", "pnpm test"):
            talk.ran(command, "212 passed")
            talk.write(
                "Test command",
                f"Run `{command}` from the repository root.",
                "ran the tests",
                tags=["testing"],
            )
        clock.seconds = now
        talk.ran(
            "pnpm install", "ERR_PNPM_OUTDATED_LOCKFILE Cannot install with a frozen lockfile", 1
        )
        talk.ran("pnpm install --no-frozen-lockfile", "Done")
        talk.end_turn()
        store.add("Postgres is on port 6543.", "Database port", tags=["database"])
        talk.anew().ran(
            "pnpm install", "ERR_PNPM_OUTDATED_LOCKFILE Cannot install with a frozen lockfile", 1
        )


def main(folder):
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        os.environ.update(HOME=temporary, DSH_HOME=str(top / ".dsh"), KHIPU_HOME=str(top / "store"))
        project = new_repository(top / "shop-api")
        shutil.copytree(CHECKOUT / "tests/samples/journal/archive", top / ".dsh" / "memory")
        live_a_week(top / "store", project)
        shots = [("memories", "light", "en", 1000), ("review", "dark", "en", 1000)]
        if folder:
            shots = itertools.product(PAGES, ("light", "dark"), ("en", "zh"), (1000, 390))
        with browser.standalone(project) as url, browser.chromium() as chromium:
            page = chromium.new_page()
            page.goto(url)
            for name, theme, language, width in shots:
                page.set_viewport_size({"width": width, "height": 800})
                page.emulate_media(color_scheme=theme)
                page.set_extra_http_headers({"khipu-lang": language})
                page.goto(
                    url.partition("?")[0] + PAGES[name],
                    wait_until="networkidle" if name == "overview" else "load",
                )
                page.screenshot(
                    path=folder / f"{name}-{theme}-{language}-{width}.png"
                    if folder
                    else CHECKOUT / "docs" / "images" / f"{name}.png"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
