"""What a team's notes add to the time of a recall."""

import statistics
import time

from bench import common
from khipu import Store

NOTES = 1000


def recall_ratio(corpus, root, count):
    """Two stores with the same memories take turns, so that the machine's load hits both alike."""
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
        pairs = [
            [common.seconds(lambda s=store, p=prompt: s.recall(p)) for store in (alone, team)]
            for prompt in corpus.prompts * 3
        ]
    without, beside = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    return f"{beside:.1f} ms, {beside / without:.2f} × without them"
