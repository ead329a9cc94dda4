import shutil

from khipu.search.semantic import model
from tests.support.disk import write

CACHE = model.folder().parents[1]  # read before any test moves the home folder
CHATTER = "Then I checked the next file, and it looked fine as well. " * 60


def test_a_question_finds_its_session_and_the_passage(khipu, transcript, found):
    transcript().say("Which session cookie do we set?").answer("The one that the proxy reads.")
    chinese = transcript().say("登录页面白屏了").answer("原因是缓存没有失效。")
    fixed = transcript().say("Uploads time out.").answer(CHATTER)
    fixed.answer(f"{CHATTER} The proxy buffered large uploads, so I turned that off. {CHATTER}")
    fixed.call("Edit", {"file_path": "deploy/nginx.conf", "new_string": "proxy_buffering off;"})
    fixed.ran("make deploy", "EADDRINUSE on port 8443", 2)
    khipu("learn", "--yes")
    best, *_ = hits = khipu("past", "which session fixed the proxy buffering an upload?")
    assert {"session", "host", "started", "title", "excerpt", "score"} == best.keys()
    assert (best["session"], best["host"], best["title"]) == (
        fixed.id,
        "claude",
        "Uploads time out.",
    )
    assert "buffered large uploads" in best["excerpt"] and len(best["excerpt"]) <= 500
    assert len(hits) == 2 and len(found("proxy", "--limit", "1")) == 1
    assert found("nginx.conf") == found("EADDRINUSE") == [fixed.id]
    assert found("白屏是怎么修的？") == [chinese.id]
    assert found("how is the kumquat?") == found('" OR * NEAR(') == []
    shown = khipu.text("past", "--show", fixed.id[:8].upper())
    assert all(line in shown for line in ("You: Uploads", "Edited: deploy/", "Failed: make deploy"))


def test_bad_requests_name_the_next_step(khipu, root):
    assert "khipu learn" in khipu.text("past", "anything") and not root.exists()
    assert "one of" in khipu.fails("past") and "one of" in khipu.fails("past", "a", "--show", "b")
    assert "blank" in khipu.fails("past", " ")
    assert "No past session" in khipu.fails("past", "--show", "../x")
    assert "No past session" in khipu.fails("past", "--forget", "")


def test_the_model_gets_past_sessions_only_when_it_asks(khipu, transcript, talk):
    earlier = transcript().say("Why is the walrus slow?").answer("Its cache was cold.")
    own = transcript().say("Why is the walrus slow again?")
    khipu("learn", "--yes")
    talk.session = own.id
    assert "cache" not in "".join(talk.say("Why is the walrus slow?"))
    assert talk.call("search", query="walrus")["results"] == []
    (hit,) = talk.call("search", query="walrus cache", past=True)["results"]
    assert hit["session"] == earlier.id


def test_digests_outlive_the_transcript_and_the_index(khipu, transcript, found, root, home):
    session = transcript().say("Feed the walrus.")
    khipu("learn", "--yes")
    shutil.rmtree(home / ".claude")
    shutil.rmtree(root / ".local")
    khipu("learn", "--yes")
    assert found("walrus") == [session.id]
    (index,) = root.glob(".local/past-*.sqlite")
    write(index, b"damaged" * 1000)
    (digest,) = root.glob(".past/????????????????.jsonl")
    write(digest, digest.read_bytes() + b'{"kind": "agent", "text": 7}\n{"kind": "pers')
    assert found("walrus") == [session.id]
    digest.unlink()
    assert found("walrus") == []


def test_the_model_finds_a_session_in_another_language(khipu, transcript, found, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(CACHE))
    if model.obstacle():
        model.pull()
    backup = transcript().say("The nightly database backup keeps failing.")
    transcript().say("Make the CSV export faster.")
    khipu("learn", "--yes")
    assert found("数据库备份为什么失败？") == [backup.id] and found("上海明天的天气") == []
    monkeypatch.setenv("KHIPU_SEMANTIC", "off")
    assert found("数据库备份为什么失败？") == []


def test_a_hit_shows_more_than_its_title_and_keeps_its_lines(khipu, transcript):
    asked = transcript().say("Fix the upload timeout.").answer("The timeout was\nthe proxy's.")
    asked.answer(CHATTER)
    khipu("learn", "--yes")
    assert "  > The timeout was\n  > the proxy's." in khipu.text("past", "fix the upload timeout")


def test_projects_of_one_name_are_told_apart_by_learn(khipu, transcript, tmp_path):
    folders = [tmp_path / parent / "app" for parent in ("old", "new")]
    for folder in folders:
        transcript(folder).say("Hello there.").answer("Hello.")
    report = khipu.text("learn", "--yes").lower()
    assert all(str(folder).lower() in report for folder in folders)
