"""Quality and abstention on labelled sets: a folder each, with memories.jsonl and queries.jsonl."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from bench import common
from bench.baselines import PlainFts5, Substrings
from khipu import Store

SMALL_TALK = Path(__file__).with_name("small_talk.txt").read_text("utf-8").splitlines()
FOREIGN_QUERIES = 300


class Group:
    """One store."""

    def __init__(self, dataset, name, scratch):
        self.dataset, self.root = dataset, scratch / f"{dataset}-{name}"
        self.records, self.queries, self.negatives = [], [], {}

    def open(self):
        if not self.root.exists():
            # Lines of one conversation share their time.
            common.import_records(
                self.root, [r | {"session": r.get("created")} for r in self.records]
            )
        return Store(self.root, self.root.parent)


def load(data, scratch):
    groups = {}
    for folder in sorted(file.parent for file in data.glob("*/queries.jsonl")):
        for record in common.read_lines(folder / "memories.jsonl"):
            key = folder.name, record["group"]
            groups.setdefault(key, Group(*key, scratch)).records.append(record)
        for query in common.read_lines(folder / "queries.jsonl"):
            groups[folder.name, query["group"]].queries.append(query)
    chance = random.Random(1)
    for group in groups.values():
        share = FOREIGN_QUERIES // sum(other.dataset == group.dataset for other in groups.values())
        group.negatives["small talk"] = SMALL_TALK
        for kind, same in (("other sets", False), ("same set", True)):
            others = [
                g
                for g in groups.values()
                if g is not group and (g.dataset == group.dataset) == same
            ]
            pool = [query["query"] for other in others for query in other.queries]
            group.negatives[kind] = chance.sample(pool, min(share, len(pool)))
    return list(groups.values())


def quality(groups, open_ranker):
    """Recall at 5 and 10, and the reciprocal rank within the first 10, by set."""
    scores = defaultdict(list)
    for group in groups:
        search = open_ranker(group)
        for query in group.queries:
            found, wanted = search(query["query"]), set(query["relevant"])
            rank = next((at for at, name in enumerate(found, 1) if name in wanted), None)
            shares = [len(wanted.intersection(found[:cut])) / len(wanted) for cut in (5, 10)]
            scores[group.dataset].append((*shares, 1 / rank if rank else 0))
    return [
        " / ".join(f"{fmean(column):.3f}" for column in zip(*rows, strict=True))
        for rows in scores.values()
    ]


def abstention(groups, stores):
    kept, false = defaultdict(list), defaultdict(list)
    for group in groups:
        store = stores[group]
        for query in group.queries:
            wanted = set(query["relevant"])
            if wanted.intersection(hit.memory.id for hit in store.search(query["query"], 3)):
                kept[group.dataset].append(
                    any(hit.memory.id in wanted for hit in store.recall(query["query"]))
                )
        for kind, prompts in group.negatives.items():
            false[kind] += [bool(store.recall(prompt)) for prompt in prompts]
    keeps = [fmean(values) for values in kept.values()]
    pooled = fmean(value for values in false.values() for value in values)
    return [f"{share:.1%}" for share in (*keeps, fmean(keeps), *map(fmean, false.values()), pooled)]


def run(data, scratch, with_model):
    groups = load(data, scratch)
    names = list(dict.fromkeys(group.dataset for group in groups))
    rows = [
        ("Substring count (the vault)", *quality(groups, lambda g: Substrings(g.records).search)),
        ("Plain FTS5", *quality(groups, lambda g: PlainFts5(g.records).search)),
    ]
    gates = []
    for label, on in [("Khipu without a model", False), ("Khipu with the model", True)][
        : 1 + with_model
    ]:
        with common.semantic(on):
            stores = {group: group.open() for group in groups}

            def ranker(group, stores=stores):
                return lambda text: [hit.memory.id for hit in stores[group].search(text, 10)]

            rows.append((label, *quality(groups, ranker)))
            gates.append((label, *abstention(groups, stores)))
            for store in stores.values():
                store.close()
    common.table("Quality: recall@5 / recall@10 / MRR@10", ("", *names), rows)
    falses = [f"False: {kind}" for kind in (*groups[0].negatives, "pooled")]
    common.table(
        "The relevance gate", ("", *(f"Keeps: {n}" for n in (*names, "mean")), *falses), gates
    )
