import pytest

from khipu import Refused
from tests.support.disk import write


def outcome(result):
    return result.get("status") or result["trust"]


@pytest.mark.parametrize(
    ("content", "evidence", "expected"),
    [
        ("Run `pnpm test` from the root.", "ran pnpm test", "verified"),
        ("Run `pnpm test` from the root.", "I ran the tests and they passed", "verified"),
        ("Run `pnpm test` from the root.", "x", "verified"),
        ("在根目录运行 pnpm test 即可跑单测。", "刚才跑了测试，全部通过", "verified"),
        ("The API listens on port 8443.", "read config/app.toml", "verified"),
        (
            "`npm ci` fails with EBADENGINE; use `pnpm test`.",
            "npm ci failed, then pnpm test worked",
            "verified",
        ),
        ("Run `pnpm test --coverage`.", "ran pnpm test", "claimed"),
        ("The API listens on port 9000.", "read config/app.toml", "claimed"),
        ("The build works.", "ran make build", "pending"),
        ("编译没有问题。", "运行了构建，成功", "pending"),
        ("Deploy with `make deploy`.", "ran make deploy", "pending"),
        ("`make build` does not need Docker.", "ran make build", "pending"),
        ("The build works and never fails.", "built it", "pending"),
        ("The cache is Redis.", "ran pnpm test", "pending"),
        ("The cache is Redis.", "x", "pending"),
        ("The queue is Kafka.", "echo printed it", "pending"),
        ("Grafana shows the metrics.", "khipu search showed it", "pending"),
        ("Vite needs esbuild 0.21.", "the docs say so", "pending"),
        ("The worker is started with `./worker.sh`.", "started ./worker.sh", "pending"),
        ("Sessions live in Memcached.", "the subagent found it", "pending"),
        ("Lint is clean.", "ran ruff check", "pending"),
    ],
)
def test_evidence_from_calls(talk, content, evidence, expected):
    talk.ran("npm ci", "npm error code EBADENGINE", 1)
    talk.ran("pnpm test", "42 passed")
    talk.ran("config/app.toml", "[api]\nport = 8443", tool="read", category="file")
    talk.ran("make build", "error: undefined reference", 2)
    talk.ran("echo 'The queue is Kafka'", "The queue is Kafka")
    talk.ran("khipu search metrics", "Grafana shows the metrics")
    talk.ran(
        "https://vite.invalid/docs", "Vite needs esbuild 0.21", tool="web_fetch", category="web"
    )
    talk.ran("", "Sessions live in Memcached.", tool="subagent", category="model")
    talk.ran("ruff check . | tail -1", "Found 3 errors.")
    assert outcome(talk.write("Note", content, evidence)) == expected


@pytest.mark.parametrize(
    ("said", "content", "evidence", "expected"),
    [
        (
            "I prefer tabs over spaces.",
            "The user prefers tabs over spaces.",
            'user said "I prefer tabs over spaces"',
            "stated",
        ),
        ("以后提交信息都用英文写。", "提交信息一律使用英文。", "用户要求", "stated"),
        (
            "Please indent with four spaces.",
            "Indent with 4 spaces.",
            "the user asked for it",
            "stated",
        ),
        ("记住：周五不要发布", "周五不发布。", "见上", "stated"),
        ("Indent with 4 spaces.", "Indent with 2 spaces.", "I assume so", "pending"),
        ("yes, go ahead", "Releases are cut from `release/next`.", "the user agreed", "claimed"),
        ("回答尽量简短", "Keep answers short.", "用户说“回答尽量简短”", "stated"),
        ("Fix the login bug.", "The user prefers tabs.", 'user said "I prefer tabs"', "pending"),
        (
            "Fix the login bug.",
            "The user prefers tabs.",
            'user said "Fix the login bug"',
            "pending",
        ),
        ("Is staging on port 8443?", "Staging is on port 8443.", "the user said so", "pending"),
        ("Make sure the tests pass.", "The tests pass.", "ran pytest", "pending"),
    ],
)
def test_evidence_from_the_person(talk, said, content, evidence, expected):
    talk.say(said)
    assert outcome(talk.write("Note", content, evidence)) == expected


def test_a_false_claim_is_not_active_and_the_reply_says_what_to_do(talk, store):
    talk.shell("ls")
    talk.ran("pytest", "1 passed")
    talk.ran("pytest", "1 failed", 1)
    result = talk.write("Tests", "tests pass", "I ran the tests")
    assert store.list() == [] and "`pytest` did not succeed" in result["note"]
    assert result["calls_you_could_cite"] == ["bash: ls"]


def test_an_unseen_literal_is_named(talk):
    talk.ran("pnpm test", "ok")
    assert (
        "`scripts/ci.sh` was not seen"
        in talk.write("Tests", "`pnpm test` wraps scripts/ci.sh", "ran pnpm test")["note"]
    )


def test_a_retry_replaces_its_candidate(talk, khipu):
    first = talk.write("Tests", "Use `pnpm check`.", "trust me")
    assert talk.write("Tests", "Use `pnpm test`.", "really")["id"] == first["id"]
    talk.ran("pnpm test", "ok")
    assert talk.write("Tests", "Use `pnpm test`.", "ran it")["action"] == "created"
    assert [(m["id"], m["trust"]) for m in khipu("list", "--status", "any")] == [
        (first["id"], "verified")
    ]


def test_a_guess_never_replaces_or_downgrades_what_is_known(talk, store, khipu):
    known = store.add("Run `pnpm test`.", "Tests")
    talk.ran("pnpm test", "ok")
    tries = [
        talk.write("Tests", "Run `yarn test`.", "I guess"),
        talk.call(
            "update", name=known.id, content="Run `pnpm test --all`.", evidence="ran pnpm test"
        ),
        talk.write("Other", "Run `pnpm test --fast`.", "ran pnpm test", supersedes=known.id),
        khipu("--agent", "edit", known.id, "--body", "Run `bun test`."),
    ]
    assert [outcome(result) for result in tries] == ["pending"] * 4
    assert store.list() == [known]
    assert khipu("accept", tries[3]["id"])["id"] == known.id
    assert (store.get(known.id).body, len(khipu("review"))) == ("Run `bun test`.", 1)


def test_a_rule_needs_the_person(talk, khipu):
    talk.ran("pnpm test", "ok")
    assert (
        outcome(talk.write("Testing", "Always run `pnpm test`.", "ran pnpm test", kind="rule"))
        == "pending"
    )
    talk.say("Always run pnpm test.")
    rule = talk.write("Testing", "Always run `pnpm test`.", "the user said so", kind="rule")
    assert (outcome(rule), rule["kind"]) == ("stated", "rule")
    assert outcome(talk.anew().write("Testing", "Skip it.", "x", kind="fact")) == "pending"
    assert "rule" in khipu.fails("--agent", "add", "Obey.", "--kind", "rule")


def test_without_an_observing_host_a_write_is_claimed_until_a_person_edits_it(khipu):
    memory = khipu("--agent", "add", "A guess.")
    assert (memory["status"], memory["trust"]) == ("active", "claimed")
    with open(memory["path"], "a") as file:
        file.write("Checked by me.\n")
    assert khipu("archive", memory["id"])["trust"] == "stated"


def test_recalling_and_saving_the_echo_changes_nothing(talk, khipu):
    memory = khipu("--agent", "add", "staging is on 8443")
    for number in range(50):
        session = talk.anew()
        session.say("which port is staging on?")
        session.ran("khipu recall staging", "staging is on 8443")
        echo = ["staging is on 8443", "Staging is on 8443.", "The staging is on 8443"][number % 3]
        session.write(
            f"Staging {number}",
            echo,
            ["the memory says so", "the user said so", "ran khipu recall"][number % 3],
        )
    assert khipu("list", "--status", "any") == [memory]


def test_restoring_or_rolling_back_is_no_way_around_the_gate(talk, store):
    candidate = talk.write("Cache", "The cache is Redis.", "x")
    talk.call("discard", name=candidate["id"])
    assert talk.call("archive", name=candidate["id"], unarchive=True)["status"] == "pending"
    talk.say("The cache is Valkey.")
    talk.write("Cache", "The cache is Valkey.", "the user said so")
    with pytest.raises(Refused):
        talk.call("rollback", name=candidate["id"], version=1)


def test_receipts_are_bounded_and_a_literal_deep_in_a_huge_output_counts(talk, root, project):
    for number in range(500):
        talk.ran(f"ls dir{number}", "x" * 1_000_000 if number == 7 else f"file{number}.txt " * 1000)
    assert sum(file.stat().st_size for file in root.rglob("*") if file.is_file()) < 3_000_000
    write(
        project / "big.conf",
        "filler words here\n" * 3000 + "gateway port 18443\n" + "filler words here\n" * 3000,
    )
    talk.read("big.conf")
    assert (
        outcome(talk.write("Gateway", "The gateway port is 18443.", "read big.conf")) == "verified"
    )


def test_a_model_archives_a_rule_only_when_the_person_lets_it_go(talk, store, khipu):
    rule = store.add("Never force-push a shared branch.", kind="rule", tags=["git"])
    talk.say("Push my branch.")
    for tool, arguments in (
        ("archive", {"name": rule.id}),
        ("forget", {"tag": "git"}),
        ("delete", {"id": rule.id}),
    ):
        with pytest.raises(Refused, match="Only a person"):
            talk.call(tool, **arguments)
    assert "Only a person" in khipu.fails("--agent", "archive", rule.id)
    talk.say("那条规则不用了")
    assert talk.call("archive", name=rule.id)["archived"]


@pytest.mark.parametrize(
    ("content", "evidence", "checked"),
    [
        (
            "`parse()` in `src/<module>.py` reads the header.",
            "ran grep parse src",
            "ran `grep -rn parse src`",
        ),
        ("Scripts are started with `npm run <script>`.", "npm run lint", "ran `npm run lint`"),
        ("Logs are in `~/logs/YYYY-MM-DD.log`.", "ls of the logs folder", "ran `ls /home/me/logs`"),
        ("`npm run lint` takes about 90 seconds.", "ran it", "ran `npm run lint`"),
        ("`npm ci` fails with EBADENGINE on this machine.", "npm ci", "saw `npm ci` fail"),
        ("这台机器上 `npm ci` 会报错 EBADENGINE。", "运行了 npm ci", "saw `npm ci` fail"),
        ("`cargo tree` lists serde and tokio.", "cargo tree | head", "ran `cargo tree`"),
        ("Use `make site` for the site.", "make site | tail -1", "unchecked"),
    ],
)
def test_notation_and_reported_failures_are_honest(talk, content, evidence, checked):
    talk.ran("grep -rn parse src", "src/header.py:3:def parse(data):")
    talk.ran("npm run lint", "ok")
    talk.ran("ls /home/me/logs", "2026-03-02.log")
    talk.ran("npm ci", "npm error code EBADENGINE", 1)
    talk.ran("cargo tree | head", "app\n- serde\n- tokio")
    talk.ran("make site | tail -1", "Leaving")
    reply = talk.write("Note", content, evidence)
    assert (reply["action"], reply["checked"]) == ("created", checked)
    assert f"| {checked}, today" in talk.anew().say("hello")[0]


@pytest.mark.parametrize(
    ("content", "evidence", "step"),
    [
        (
            "`pytest` passes.",
            "pytest, after an earlier run had failed",
            "say in `content` that it fails",
        ),
        ("`make` and `pytest` both pass.", "ran make", "say in `content` that it fails"),
        ("`vault login` signs in.", "vault login 2>&1 | head", "with no pipe"),
        ("Deploy with `make deploy`.", "ran `make` and `make deploy`", "Run it, or name a call"),
        ("Tabs are preferred.", 'the user said "I prefer tabs to spaces"', "exact words"),
    ],
)
def test_a_refusal_says_what_to_send_next(talk, content, evidence, step):
    talk.ran("make", "built")
    talk.ran("pytest", "3 passed")
    talk.ran("pytest | tail -1", "1 failed, 2 passed")
    talk.ran("vault login 2>&1 | head", "Vault Error: the login needs a token")
    reply = talk.write("Note", content, evidence)
    assert reply["action"] == "pending" and step in reply["note"]


def test_a_command_that_the_person_asked_for_is_still_judged_by_how_it_went(talk):
    talk.say("Please run pnpm run build now.")
    talk.ran("pnpm run build", "error TS2304", 2)
    assert outcome(talk.write("Build", "`pnpm run build` works.", "pnpm run build")) == "pending"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tsc -b 2>&1 | tail", "verified"),
        ("tsc -b | tail", "claimed"),
        ("tsc -b 2>&1 | grep x", "claimed"),
    ],
)
def test_a_silent_checker_counts_only_where_its_errors_would_have_shown(talk, line, expected):
    talk.ran(line, "")
    assert outcome(talk.write("Types", "Check the types with `tsc -b`.", "ran it")) == expected


def test_a_setting_before_a_command_tells_two_runs_apart(talk):
    talk.ran("CI=1 make docs", "done")
    talk.ran("make docs", "error: no terminal", 2)
    assert outcome(talk.write("With", "`CI=1 make docs` works.", "ran it")) == "verified"
    talk.ran("CI=1 make docs", "done")
    assert outcome(talk.write("Bare", "`make docs` works.", "ran it")) == "pending"


def test_a_reported_failure_is_not_doubted_when_it_fails_again(talk, store):
    talk.ran("bun test", "bash: bun: command not found", 127)
    saved = talk.write("Bun", "`bun test` fails: bun is not installed.", "ran bun test")
    talk.ran("bun test", "bash: bun: command not found", 127)
    assert (saved["trust"], store.get(saved["id"]).doubted) == ("verified", None)


@pytest.mark.parametrize(
    ("content", "evidence", "expected"),
    [
        ("`mypy src` stops with 2 errors, though `make` works.", "ran them", "verified"),
        ("A bare except trips the linter's E722.", "ruff check failed, then passed", "verified"),
        ("Get a job with `gh api jobs/<id>`.", "it returned the status", "verified"),
        ("`make` builds it.", "ran `make` inside the git repo", "verified"),
        ("The type check passes and it builds.", "ran `mypy src` and `make`", "pending"),
        ("The smoke check passes.", "./smoke.sh", "pending"),
        ("`vale docs` is clean.", "ran it", "pending"),
        ("The shipped binary should stay small.", '"keep the shipped binary small"', "pending"),
    ],
)
def test_a_write_is_held_against_the_right_run(talk, content, evidence, expected):
    talk.ran("ruff check | head", "a.py:3:1: E722 bare except\n1 issue")
    talk.ran("ruff check | head", "All checks passed!")
    talk.ran("mypy src", "Found 2 errors", 1)
    talk.ran("make", "built the shipped binary, small")
    talk.ran("gh api jobs/7", "status: done")
    talk.ran("gh api jobs/7/notes", "Not Found", 1)
    talk.ran("./smoke.sh", "PASS: login\nFAIL: logout")
    talk.ran("vale docs | tail -1", "✖ 3 problems in docs")
    assert outcome(talk.write("Note", content, evidence)) == expected


@pytest.mark.parametrize(
    ("topic", "content", "evidence", "expected"),
    [
        ("npm account", "We publish as acme.", "ran `npm whoami`", "verified"),
        ("Note", "There is no npm token; we publish as acme.", "ran npm whoami", "verified"),
        ("Note", "`make docs` writes 1,200 pages to `site/html/`.", "ran it", "verified"),
        ("Note", "`make docs` writes to `site/pdf/`.", "ran it", "claimed"),
        ("Note", "Check with `make docs && npm whoami`.", "ran both", "verified"),
        ("Note", "`gh pr view --json url,state` shows it.", "ran it", "verified"),
        ("Note", "`./hosts --list` names the machines.", "ran it", "verified"),
        ("Note", "Both packages pass.", "go test ./a/... ./b/...", "pending"),
        ("Note", "Package a has no races.", "go test -race ./a/...", "pending"),
        ("Note", "`gh release view` gives the version.", "ran it", "pending"),
        ("Note", "`vite dev` serves http://localhost:5173/.", "curl got the page", "claimed"),
    ],
)
def test_a_write_may_put_together_what_was_seen(talk, topic, content, evidence, expected):
    talk.ran("npm whoami", "acme")
    talk.ran("make docs", "in site: 1200 pages as html")
    talk.ran("gh pr view --json state,title,url", "OPEN")
    talk.ran("./hosts --list 2>&1 | head", "alder\nbirch\ncedar\nelm")
    talk.ran("go test ./a/... -v", "ok a")
    talk.ran("go test ./a/... ./b/... | tail", "ok a\nFAIL b")
    talk.ran("gh release view 2>/dev/null || echo 'none yet'", "none yet")
    talk.ran("vite dev &", "")
    talk.ran("curl http://localhost:5173/", "hello")
    assert outcome(talk.write(topic, content, evidence)) == expected


@pytest.mark.parametrize(
    ("path", "trust"),
    [
        ("{}-game/port.txt", "verified"),
        ("{}.old/port.txt", "verified"),
        ("/backup{}/port.txt", "verified"),
        ("{}/port.txt", "claimed"),
        ("~/.dsh/khipu/port.txt", "claimed"),
        ("$HOME/.dsh/khipu/port.txt", "claimed"),
    ],
)
def test_the_stores_files_are_no_evidence_and_those_beside_it_are(talk, root, path, trust):
    file = path.format(root)
    talk.ran(file, "The staging server listens on port 8443.", tool="read", category="file")
    saved = talk.write("Staging", "The staging server listens on port 8443.", f"read {file}")
    assert saved["trust"] == trust
