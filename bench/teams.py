"""What a team's notes add to the time of a recall."""

import time

from bench import common
from khipu import Store

NOTES = 1000


def recall_ratio(corpus, root, count):
    """Two stores have the same memories, and one has the notes beside them."""
    checkout, records = root / "checkout", corpus.records(count)
    (checkout / ".khipu").mkdir(parents=True)
    for number in range(NOTES):
        (checkout / ".khipu" / f"note{number}.md").write_text(corpus.text(), encoding="utf-8")
    places = {"alone": root / "alone", "team": checkout}
    for name, folder in places.items():
        folder.mkdir(exist_ok=True)
        common.import_records(folder / f"store-{name}", records)
    with (
        Store(places["alone"] / "store-alone", places["alone"]) as alone,
        Store(checkout / "store-team", checkout) as team,
    ):
        for _ in range(4):  # until the watchers have taken over from the scans
            time.sleep(1.1)
            alone.search("warm up")
            team.search("warm up")
        without, beside = common.medians_in_turn((alone.recall, team.recall), corpus.prompts * 3)
    return f"{beside:.1f} ms, {beside / without:.2f} × without them"
