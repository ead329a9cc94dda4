"""Sync, a journal and an old plugin's store at size."""

import json
import subprocess

from bench import common
from khipu.journal import names

EVENTS = 100_000


def run(root, corpus, count):
    return [
        (f"`khipu sync` of one change, {count:,}", _sync(root)),
        (f"`khipu journal show`, {EVENTS:,} events", _journal(root, corpus)),
        (f"`khipu import` of a vault's {count:,} entries", _vault(root, corpus, count)),
    ]


def _sync(root):
    remote = root.with_name("remote.git")
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    common.khipu(root, "sync", remote)

    def one_change(number):
        common.khipu(root, "add", f"change {number}")
        return common.seconds(lambda: common.khipu(root, "sync"))

    return f"{sorted(map(one_change, range(3)))[1]:.1f} s"


def _vault(root, corpus, count):
    entries = {
        f"m-{n}": {"content": corpus.text(), "createdAt": "2026-03-02"} for n in range(count)
    }
    (file := root.with_name("dsh_memory.json")).write_text(
        json.dumps({"tables": {"entries": entries}})
    )
    return f"{common.seconds(lambda: common.khipu(root.with_name('taken'), 'import', file)):.1f} s"


def _journal(root, corpus):
    archive = root.with_name("journal")
    for name in names.FILES:
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).touch()
    events = (
        {"id": f"e{n}", "ts": "2026-03-02 09:20", "kind": "diary", "content": corpus.text(1)}
        for n in range(EVENTS)
    )
    (archive / names.EVENTS).write_text("".join(json.dumps(event) + "\r\n" for event in events))
    return (
        f"{common.seconds(lambda: common.khipu(root, 'journal', '--root', archive, 'show')):.1f} s"
    )
