"""`python -m scripts.screenshots [FOLDER]`: the README's pictures; with FOLDER, every page."""

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from khipu.hosts import shell_callers
from tests.support import browser, sample_week
from tests.support.repositories import new_repository

CHECKOUT = Path(__file__).parents[1]
IN_THE_DOCS = [("home", "light"), ("review", "dark"), ("live", "dark")]


def main(folder):
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        for name in shell_callers.marks():
            os.environ.pop(name, None)
        os.environ.update(HOME=temporary, DSH_HOME=str(top / ".dsh"), KHIPU_HOME=str(top / "store"))
        project = new_repository(top / "shop-api")
        shutil.copytree(CHECKOUT / "tests/samples/journal/archive", top / ".dsh" / "memory")
        pages = sample_week.live(top / "store", project)
        shots = [(name, theme, "en", 1100) for name, theme in IN_THE_DOCS]
        if folder:
            shots = itertools.product(pages, ("light", "dark"), ("en", "zh"), (1100, 390))
        with browser.standalone(project) as url, browser.chromium() as chromium:
            page = chromium.new_page()
            page.goto(url)
            for name, theme, language, width in shots:
                page.set_viewport_size({"width": width, "height": 760})
                page.emulate_media(color_scheme=theme)
                page.set_extra_http_headers({"khipu-lang": language})
                page.goto(url.partition("?")[0] + pages[name])
                browser.settled(page)
                if folder:
                    file = folder / f"{name}-{theme}-{language}-{width}.png"
                    page.screenshot(path=file, full_page=True)
                else:
                    page.screenshot(path=CHECKOUT / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
