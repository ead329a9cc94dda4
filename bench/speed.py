"""Latency, growth and memory. Every ratio is of medians from the same run."""

import itertools
import json
import random
import subprocess
import sys
import time
from functools import partial

from bench import bridge, common, faces, teams
from bench.baselines import PlainFts5
from khipu import Store

FUNCTION_WORDS = "the to and a I of it you that is in for my with so what was on have this".split()  # noqa: SIM905
SAMPLES = 60


class Corpus:
    """Passages of about 22 words. A memory joins three, and a long prompt about 200 words."""

    def __init__(self, data):
        self._chance = chance = random.Random(7)
        if data and (data / "locomo").is_dir():
            self.name = "locomo turns"
            self._passages = [
                m["body"] for m in common.read_lines(data / "locomo" / "memories.jsonl")
            ]
            questions = [q["query"] for q in common.read_lines(data / "locomo" / "queries.jsonl")]
        else:
            self.name = "generated text"
            made_up = (
                "".join(chance.choices("bcdfgklmnprstvz", k=3)).replace("", "o")[1:]
                + str(n % 7 or "")
                for n in range(8000)
            )
            words = [*FUNCTION_WORDS, *made_up]
            zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
            self._passages = [
                " ".join(chance.choices(words, cum_weights=zipf, k=22)) + "." for _ in range(3000)
            ]
            questions = [" ".join(p.split()[:10]) + "?" for p in self._passages]
        self.questions = chance.sample(questions, SAMPLES)
        self.prompts = [" ".join(self.text(14).split()[:200]) for _ in range(SAMPLES // 2)]

    def text(self, passages=3):
        return " ".join(self._chance.sample(self._passages, passages))

    def records(self, count):
        return [{"id": f"m{number}", "body": self.text()} for number in range(count)]


def measure(corpus, root, count):
    records = corpus.records(count)
    figures = {"import": common.import_records(root, records)}
    plain = PlainFts5(records)
    with Store(root, root.parent) as store:
        for _ in range(3):  # until the watcher has taken over from the scans
            store.search("warm up")
            time.sleep(1.1)
        store.search("warm up")
        figures["search"], figures["plain question"] = common.medians_in_turn(
            (store.search, plain.search), corpus.questions
        )
        figures["recall"], figures["plain prompt"] = common.medians_in_turn(
            (store.recall, plain.search), corpus.prompts
        )
        figures["write"] = common.median_ms(store.add, [corpus.text() for _ in range(SAMPLES)])
        (root / "global").mkdir(exist_ok=True)
        figures["hand edit"] = common.median_ms(lambda n: _until_seen(store, root, n), range(5))
    return figures


def _until_seen(store, root, number):
    (root / "global" / f"dropped{number}.md").write_text(f"droppedin{number}")
    while not store.search(f"droppedin{number}"):
        time.sleep(0.02)


def cold_ratio(root, arguments, stdin=b""):
    return start_ratio([*common.KHIPU, "--store", root, "-C", root.parent, *arguments], stdin)


def start_ratio(command, stdin):
    """Milliseconds for a new process, and as a multiple of an empty Python's."""

    def start(words, _):
        subprocess.run(words, input=stdin, stdout=subprocess.PIPE, check=True)

    starts = [partial(start, words) for words in ([sys.executable, "-c", "pass"], command)]
    bare, ours = common.medians_in_turn(starts, range(21))
    return f"{ours:.0f} ms, {ours / bare:.1f} × `python -c pass`"


def run(data, scratch, with_model, sizes):
    corpus = Corpus(data)
    with common.semantic(False):
        by_size = {size: measure(corpus, scratch / f"speed-{size}", size) for size in sizes}
        small, usual = (scratch / f"speed-{size}" for size in sizes[:2])
        others = [
            (
                f"A cold `khipu recall`, {sizes[0]:,} memories",
                cold_ratio(small, ["recall", corpus.questions[0]]),
            ),
            (
                f"A prompt's hook, {sizes[0]:,} memories",
                cold_ratio(small, ["hook"], _hook_event(small, corpus)),
            ),
            (
                f"`khipu maintain`, {sizes[1]:,}",
                f"{common.seconds(lambda: common.khipu(usual, 'maintain')):.1f} s",
            ),
            (
                f"Peak memory of the bridge, {sizes[1]:,}",
                bridge.peak(usual, corpus.questions + corpus.prompts),
            ),
        ]
        others += [
            (
                f"`Store.recall`, {size:,} memories and {teams.NOTES:,} team notes",
                teams.recall_ratio(corpus, scratch / f"team-{size}", size),
            )
            for size in sizes[:2]
        ]
        others += faces.run(usual, corpus, sizes[1])
    if with_model:
        others += _with_model(corpus, usual, sizes[1])
    cells = {
        "`khipu import`": lambda f: f"{f['import']:.1f} s",
        "`Store.search`, a question": lambda f: _ratio(f["search"], f["plain question"]),
        "`Store.recall`, 200 words": lambda f: _ratio(f["recall"], f["plain prompt"]),
        "`Store.add`": lambda f: (
            f"{f['write']:.1f} ms ({f['write'] / by_size[sizes[0]]['write']:.2f} × the first)"
        ),
        "A hand edit is seen after": lambda f: f"{f['hand edit']:.0f} ms",
    }
    rows = [(name, *map(cell, by_size.values())) for name, cell in cells.items()]
    common.table(
        f"Speed without a model, on {corpus.name}", ("Memories", *(f"{n:,}" for n in sizes)), rows
    )
    common.table("Start-up, upkeep and memory", ("", "Measured"), others)


def _hook_event(root, corpus):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(root.parent)}
    return json.dumps(event | {"prompt": corpus.questions[0]}).encode()


def _with_model(corpus, root, count):
    with common.semantic(True), Store(root, root.parent) as store:
        embedding = common.seconds(lambda: store.search("warm up"))
        return [
            ("Embedding", f"{count / embedding:.0f} memories a second"),
            (
                "`Store.search` with the model",
                f"{common.median_ms(store.search, corpus.questions):.0f} ms",
            ),
            (
                "`Store.recall` with the model, 200 words",
                f"{common.median_ms(store.recall, corpus.prompts):.0f} ms",
            ),
            (
                "Peak memory of the bridge with the model",
                bridge.peak(root, corpus.questions + corpus.prompts, settle=8),
            ),
        ]


def _ratio(ours, plain):
    return f"{ours:.1f} ms ({ours / plain:.2f} × FTS5's {plain:.1f})"
