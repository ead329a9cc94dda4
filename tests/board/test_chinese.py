"""A new wording without its Chinese fails here. Add it to `src/khipu/language/zh/`."""

import re

from khipu.agent import command
from khipu.language import Words, chinese
from khipu.reasons import Cause
from tests.support import wording
from tests.support.pages import Page

#: Names, and the link back to English.
NAMES = {"Khipu", "DSH", "Python", "English", "api", "main", "dsh", "khipu", "git"}
t = Words("zh")


def english_in(texts):
    without_paths = (
        re.sub(r"`.*?`|\S*[/\\].*?(?=[。，；（ ]\S*[一-鿿]|$)", "", text) for text in texts
    )
    words = {word for text in without_paths for word in re.findall(r"\b[A-Za-z]{3,}\b", text)}
    return words - NAMES


def test_every_wording_in_the_source_has_its_chinese():
    of_pages = wording.of_pages() | {cause.value for cause in Cause if cause is not Cause.OTHER}
    of_messages = wording.of_messages()
    assert len(of_pages) > 200 and len(of_messages) > 200
    assert of_pages - chinese("pages").keys() == set()
    assert {text: at for text, at in of_messages.items() if text not in chinese("messages")} == {}


def test_every_translation_is_found_and_keeps_its_details():
    def details_of(english):
        count = english.count("{}") or len(set(re.findall(r"{\d}", english)))
        return [f"甲{number}" for number in range(count)]

    for english, translation in (chinese("pages") | chinese("messages")).items():
        details = details_of(english)
        assert all(detail in translation.format(*details) for detail in details), english
    for english, translation in chinese("messages").items():
        details = details_of(english)
        assert t.message(english.format(*details)) == translation.format(*details)


def test_a_message_within_a_message_is_translated_and_foreign_words_stay():
    error = "Cannot reach a. b (fatal: no route). The store is intact. Something new."
    assert t.message(f"The last sync failed: {error} (Last seen 2026-03-02T09:20Z.)") == (
        "上次同步失败：无法连接 a. b（fatal: no route）。记忆库完好无损。"
        "Something new. （最近一次出现于 2026-03-02T09:20Z。）"
    )


def test_no_page_and_no_refusal_has_english_left(client, khipu, talk, archive, project):
    older, newer = (
        khipu("add", f"数据库端口是 {port}", "--tag", "库")["id"] for port in (5433, 6543)
    )
    khipu("add", "不要强推", "--hold", "--on-command", "推送*", "--until", "2099-01-01")
    khipu("edit", older, "--title", "端口", "--importance", "high")
    talk.say("数据库端口是多少")
    talk.write("缓存", "缓存放在内存里", "猜的")
    client.headers["khipu-lang"] = "zh"
    pages = [
        "",
        "overview",
        "use",
        "memories",
        "review",
        "sessions",
        "learn",
        "learning",
        "settings",
    ]
    pages += ["findings", f"memory?id={older}", f"live?session={talk.session}", "journal"]
    pages += ["context?prompt=数据库端口是多少", "journal?tab=search&q=罗勒", "nowhere"]
    replies = [client.get(f"/{address}") for address in pages]
    for action, form in [
        ("add", {"body": " "}),
        ("add", {"body": "文", "title": "端口"}),
        ("edit", {"id": older, "until": "某天"}),
        ("edit", {"id": older, "kind": "fact", "hold": "on"}),
        ("edit", {"id": older, "commands": "甲 && 乙"}),
        ("edit", {"id": older, "body": "文", "revision": "0"}),
        ("batch", {"action": "archive"}),
        ("journal", {"action": "append", "body": "文"}),
        ("sync", {}),
    ]:
        replies.append(client.post(f"/{action}", data=form))
        assert replies[-1].status_code >= 400
    replies.append(client.post("/act", data={"id": newer, "action": "archive"}))
    # An id may be all letters, and "full" is a word of the sample diary.
    ids = {*talk.conversation.workspace.catalog.ids(), older, newer, "full"}
    left = {str(reply.url): english_in(Page(reply).prose) - ids for reply in replies}
    assert {url: words for url, words in left.items() if words} == {}
    for tab in ("diary", "status"):
        labels = Page(client.get("/journal", params={"tab": tab})).prose
        assert not re.search(
            "last_updated|diary_count|mood.base|unfinished|user.mood", "".join(labels)
        )
    assert english_in([command.run(talk.conversation, "", t)]) - ids == set()
