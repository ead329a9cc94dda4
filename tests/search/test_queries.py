import pytest

from khipu.search import index
from tests.support.disk import fill


def found(hits):
    return [hit.memory.body for hit in hits]


@pytest.mark.parametrize(
    "query",
    ["a:b", 'say "hi', "(x", "AND", "don't", "src/a.py", "*", "NEAR(", "-rf", "C++", "%", "🎉"],
)
def test_any_query_is_text_and_finds_its_literal(store, khipu, query):
    store.add("Something else entirely.")
    store.add(body := f"Look: {query} here")
    assert found(store.search(query)) == [body]
    assert khipu("search", query)[0]["body"] == body
    store.recall(query)


@pytest.mark.parametrize("query", ["", "  ", "\x00", "\ud800", '"', "_"])
def test_an_empty_or_odd_query_finds_nothing(store, query):
    store.add("text")
    assert store.search(query) == store.recall(query) == []


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ("Nginx反向代理超时要改成120秒", "超时"),
        ("Nginx反向代理超时要改成120秒", "nginx代理为什么老是超时"),
        ("It runs behind pgbouncer.", "pgbouncer"),
        ("Redis evicts by LRU here", "could you remind me how our redis decides what to drop?"),
        ("Deployments are rolled out on Fridays.", "when do we deploy, is it friday?"),
        ("Call getUserName, not fetch_login.", "getusername"),
        ("Call getUserName, not fetch_login.", "fetch_login"),
        ("The parser is src/app/parse_args.py", "parse_args.py"),
        ("ＡＰＩ密钥放在保险库", "api 密钥"),
        ("The café opens early", "cafe"),
    ],
)
@pytest.mark.parametrize("others", [0, 300])
def test_found_and_recalled_in_a_store_of_one_or_of_many(store, root, project, body, query, others):
    if others:
        fill(
            root,
            project,
            [{"body": f"Service {n} 的日志 is written to volume {n % 7}."} for n in range(others)],
        )
    store.add(body)
    assert found(store.search(query))[0] == found(store.recall(query))[0] == body


def test_short_terms_find_their_own_note_only(store):
    notes = {
        "CI": "CI runs nightly",
        "DB": "The DB is sharded",
        "S3": "Assets live in S3",
        "C#": "C# is pinned",
        "C++": "C++ needs clang",
    }
    for body in notes.values():
        store.add(body)
    assert {term: found(store.search(term)) for term in notes} == {t: [b] for t, b in notes.items()}


@pytest.mark.parametrize(
    "prompt",
    [
        "ok",
        "thanks, continue",
        "好的，继续",
        "what is the capital of Peru?",
        "写一首关于秋天的诗",
        "can you make it work now?",
        "write a haiku about running a marathon in the rain",
    ],
)
def test_small_talk_and_unrelated_prompts_recall_nothing(store, prompt):
    store.add(
        "The tests run with `make test`; continue on failure with -k. It is ok to work offline."
    )
    store.add("发布之前先继续跑一遍集成测试，写好变更记录。")
    assert store.recall(prompt) == []


def test_in_a_small_store_half_of_a_short_question_is_enough(store):
    store.add(body := "Staging is on 8443.")
    assert found(store.recall("which port is staging on?")) == [body]


def test_a_question_buried_in_a_long_log_is_recalled(store):
    store.add(body := "Staging listens on port 8443.")
    store.add("Workers restart nightly.")
    log = [
        f"2026-03-02 09:{n % 60:02} INFO request id={n:x}{n * 7919:x} handled in {n} ms"
        for n in range(40_000)
    ]
    log.insert(20_000, "By the way, which port does staging listen on?")
    assert found(store.recall("\n".join(log))) == [body]


def test_a_scope_is_searched_even_when_other_scopes_hold_the_rare_words(store, root, tmp_path):
    fill(root, tmp_path, [{"body": f"redis cache {n}"} for n in range(300)])
    store.add(body := "redis is not used here")
    assert found(store.search("redis cache")) == [body]


def test_importance_breaks_a_tie_but_never_buries_a_better_match(store):
    store.add(high := "deploy with helm", importance="high")
    store.add("deploy with rsync")
    store.add(exact := "deploy staging database", importance="low", scope="global")
    assert found(store.search("deploy"))[0] == high
    assert found(store.search("deploy staging database"))[0] == exact


def test_search_adds_context_from_a_session_and_recall_does_not(store, root, project):
    lines = [
        "Which database should the billing service use?",
        "Postgres, definitely.",
        "Lunch was late.",
    ]
    fill(
        root,
        project,
        [{"body": line, "session": "s1"} for line in lines] + [{"body": "Tea.", "session": "s2"}],
    )
    assert found(store.search("billing service database")) == lines[:2]
    assert found(store.recall("billing service database")) == lines[:1]


@pytest.mark.parametrize(
    "when", ["on 3 March 2026", "March 3rd, 2026", "2026-03-03", "2026年3月", "in March 2026"]
)
def test_a_date_in_the_query_finds_that_time(store, root, project, when):
    fill(
        root,
        project,
        [
            {"body": f"Outage in region {name}", "created": day}
            for name, day in [("east", "2026-03-04"), ("west", "2026-08-04")]
        ],
    )
    assert found(store.search(f"outage {when}"))[0] == "Outage in region east"


def test_explain_says_why(khipu):
    khipu("add", "Staging listens on port 8443.")
    assert "match 1.00 (stage)" in khipu("search", "staging", "--explain")[0]["why"]
    assert "let through" in khipu.text("recall", "staging port", "--explain")
    assert "held back" in khipu.text(
        "recall", "sherry or port with stilton cheese and walnuts", "--explain"
    )


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Error: listen EADDRINUSE: address already in use :::3100\n  at Server.setup", "Port"),
        ("when does the nightly job run", "DAG"),
    ],
)
def test_an_error_code_or_one_telling_word_recalls(store, prompt, title):
    store.add("If the dev server says EADDRINUSE, an old nodemon is still running.", "Port")
    store.add("The nightly DAG runs at 02:00.", "DAG")
    store.add("Background jobs use a Postgres table.", "Queue")
    assert title in [hit.memory.title for hit in store.recall(prompt)]


def test_a_wordy_question_recalls_what_its_key_word_would(store, root, project):
    wanted = {
        "can you tell me again how our nginx picks where to send things?": [
            "Nginx balances by least connections here."
        ],
        "which machine am I supposed to be on when I kick off ansible?": [
            "Ansible playbooks run from the bastion."
        ],
        "我想再确认一下，咱们灰度的时候到底是怎么挑人的？": ["灰度发布按用户尾号分流。"],
        "can you tell me again how you would pick where to send things?": [],
        "can you tell me how I should balance the wheel of a bicycle?": [],
        "do you know of a good book about the bastion of a medieval castle?": [],
        "1. yes\n2. not yet": [],
    }
    fillers = [f"Service {n} writes its log to volume {n % 7}." for n in range(120)]
    notes = [*fillers, *(body for bodies in wanted.values() for body in bodies)]
    fill(root, project, [{"body": body} for body in notes])
    assert {prompt: found(store.recall(prompt)) for prompt in wanted} == wanted


def test_without_fts5_the_advice_is_another_python(khipu, monkeypatch):
    monkeypatch.setattr(index, "_SCHEMA", index._SCHEMA.replace("USING fts5", "USING absent"))
    refusal = khipu.run("search", "anything")
    assert refusal.status == 1
    assert "without FTS5" in refusal.err and "--managed-python" in refusal.err
    assert "Delete" not in refusal.err
