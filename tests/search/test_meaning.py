"""With the real model, which the first run downloads into the user's cache."""

import http.server
import json
import os
import subprocess
import threading
import time

import pytest

from khipu import Store
from khipu.hosts.warm import channel
from khipu.memory import digest
from khipu.search.semantic import encoder, model
from tests.support import dsh
from tests.support.command import PROGRAM, spawn
from tests.support.disk import fill, write

CACHE = model.folder().parents[1]  # read before any test moves the home folder
FACT = "Database backups run every night and are kept for thirty days."
ASKED = "数据库的备份会保留多久？"
OTHERS = [
    {"body": f"{who} owns the {what} dashboard."}
    for who in ("Ops", "QA", "Sales", "Legal", "Design")
    for what in ("latency", "billing", "signup", "search", "mobile", "refund", "email", "login")
]


@pytest.fixture
def pulled(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(CACHE))
    if model.obstacle():
        model.pull()
    return model.folder()


def test_a_question_finds_its_answer_in_another_language(pulled, khipu, root, project, monkeypatch):
    fill(root, project, [*OTHERS, {"body": FACT}])
    assert khipu("model", "status")["missing"] == 41
    with Store(root, project) as store:
        assert store.search(ASKED)[0].memory.body == FACT
        assert [hit.memory.body for hit in store.recall(ASKED)] == [FACT]
        log = "\n".join(f"INFO worker {number} heartbeat" for number in range(500))
        assert store.recall(f"{log}\n{ASKED}\n{log}")[0].memory.body == FACT
        for prompt in (
            "好的，继续",
            "thanks",
            "what is the capital of Peru?",
            "写一首关于秋天的诗",
        ):
            assert store.recall(prompt) == []
        assert "meaning 0." in khipu("search", ASKED, "--explain")[0]["why"]
        assert khipu("model", "status")["missing"] == 0
        monkeypatch.setenv("KHIPU_SEMANTIC", "off")
        assert store.search(ASKED) == []
    assert "KHIPU_SEMANTIC" in khipu.text("model", "status")


def test_a_store_of_one_works_and_vectors_are_cached_rebuilt_and_purged(
    pulled, store, khipu, root, monkeypatch
):
    memory = store.add(FACT)
    assert [hit.memory for hit in store.recall(ASKED)] == [memory]
    assert store.recall("how do I center a div?") == []
    (cache,) = (root / ".local").glob("vectors-*")
    cache.write_bytes(b"damaged" * 1000)
    assert khipu("search", ASKED) and khipu("search", ASKED)
    embedded, embed = [], encoder.Encoder.embed
    monkeypatch.setattr(
        encoder.Encoder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    assert khipu("search", ASKED) and embedded == [ASKED]
    key = digest(FACT).encode()
    assert key in cache.read_bytes()
    khipu("purge", memory.id, "--yes")
    assert key not in cache.read_bytes()


def test_a_local_folder_is_taken_and_a_broken_model_leaves_search_lexical(
    pulled, khipu, tmp_path, monkeypatch
):
    khipu("add", FACT)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert "No model has been pulled" in khipu.text("doctor")
    assert "tokenizer.json is missing" in khipu.fails("model", "pull", tmp_path)
    state = khipu("model", "pull", pulled)
    assert (state["active"], state["missing"]) == (True, 0)
    tokenizer = model.folder() / "tokenizer.json"
    for broken in (b"x" * tokenizer.stat().st_size, b""):
        write(tokenizer, broken)
        assert (khipu("search", ASKED), len(khipu("search", "backups"))) == ([], 1)
        assert "tokenizer.json is damaged" in khipu.text("doctor")


@pytest.mark.parametrize("fault", ["cut off", "wrong bytes", "not found"])
def test_a_failed_download_leaves_no_half_model(tmp_path, fault):
    class LiveIndex(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(404 if fault == "not found" else 200)
            for header in {
                "ETag": "a" * 40,
                "X-Repo-Commit": model.REVISION,
                "Content-Length": "10",
            }.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"" if fault == "cut off" else b"0123456789")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), LiveIndex) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        live_index = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "NO_PROXY": "127.0.0.1",
        }
        outcome = spawn("model", "pull", env=os.environ | live_index)
        server.shutdown()
    assert outcome.status == 1 and "Traceback" not in outcome.err
    assert "othing was kept" in outcome.err.splitlines()[-1]
    assert [path.name for path in model.folder().parent.iterdir() if path.suffix != ".lock"] == []


@pytest.mark.real_host
def test_on_the_real_host_a_chinese_prompt_recalls_an_english_fact(pulled, home, root, project):
    fill(root, project, [{"title": "Retention", "body": FACT, "created": "2026-01-01"}, *OTHERS])
    dsh.install(home / ".dsh")
    with dsh.running(home / ".dsh", project) as host:
        assert FACT not in dsh.blocks(host.turn("你好"))[0]
        deadline = time.monotonic() + 60
        while FACT not in dsh.blocks(host.turn(ASKED))[-1]:  # lexical until the model has loaded
            assert time.monotonic() < deadline
            time.sleep(0.5)


@pytest.mark.skipif(not channel.IS_AVAILABLE, reason="Windows takes the cold path")
def test_a_hook_recalls_by_meaning_beside_a_server(pulled, root, project):
    fill(root, project, [*OTHERS, {"body": FACT}])
    write(root / "khipu.toml", "maxIndexLines = 0")

    def told():
        event = {"hook_event_name": "UserPromptSubmit", "cwd": str(project), "prompt": ASKED}
        event["session_id"] = os.urandom(4).hex()
        return spawn("hook", stdin=json.dumps(event).encode()).out

    assert FACT not in told()
    with subprocess.Popen([*PROGRAM, "mcp"], stdin=subprocess.PIPE):
        deadline = time.monotonic() + 120
        while FACT not in told():
            assert time.monotonic() < deadline
            time.sleep(1)
