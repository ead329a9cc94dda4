"""Each way out of the device or the project, and what it may carry."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khipu.privacy import excerpts
from tests.support.disk import delete_folder, files_holding, write
from tests.support.hooks import Hooked
from tests.support.repositories import commit, git, new_repository

KEY = "ab_9fK3mQ7xLp2Zr8Tn4Vw6Yc1Hd5Js0GbE"


@pytest.fixture
def sent(khipu, tmp_path):
    """Syncs, and gives all that the remote and an export hold."""
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")

    def send():
        khipu("sync", tmp_path / "remote.git")
        return git(tmp_path / "remote.git", "log", "-p", "--all") + khipu.text("export")

    return send


def test_a_lesson_keeps_its_error_and_its_commands_and_nothing_else(talk, sent):
    talk.ran("echo okapi; psql -c 'table staff'", "zebra\npsql: error: PGHOST is not set", 2)
    talk.ran("cat <<EOF > list\nnarwhal\nEOF\nPGHOST=db1 psql -c 'table staff'", "Marta | quetzal")
    talk.end_turn()
    text = sent()
    assert "PGHOST=db1" in text and "PGHOST is not set" in text
    assert [
        word for word in ("okapi", "zebra", "narwhal", "quetzal", "Marta") if word in text
    ] == []


@pytest.mark.parametrize(
    ("output", "body", "kept"),
    [
        (
            "user quetzal\nquetzal | port 8443 | okapi",
            "`./dev.sh` uses port 8443.",
            "… | port 8443 | …",
        ),
        ("客户 quetzal，监听端口 8443", "`./dev.sh` 监听端口 8443。", "…，监听端口 8443"),
        ("quetzal ok\n12 passed in 3s", "`./dev.sh` runs the checks.", "12 passed …"),
        ("quetzal", "`./dev.sh` starts the backend.", None),
    ],
)
def test_a_receipt_keeps_only_what_shows_the_memory(talk, khipu, sent, output, body, kept):
    talk.ran("export CLIENT=okapi; ./dev.sh", output)
    talk.write("Dev", body, "ran ./dev.sh")
    (memory,) = khipu("export")
    assert memory["trust"] == "verified"
    assert (memory["receipt"]["command"], memory["receipt"].get("output")) == ("./dev.sh", kept)
    assert "quetzal" not in (text := sent()) and "okapi" not in text


def test_a_request_to_remember_keeps_no_other_part_of_the_message(talk, sent):
    talk.say("The pay of quetzal is late. Remember that deploys wait for Friday.")
    talk.end_turn()
    assert "deploys wait for Friday" in (text := sent()) and "quetzal" not in text


def test_versions_and_uses_are_masked_before_they_are_sent(khipu, root, sent):
    name = khipu("add", "The login is PLACEHOLDER today.", "--title", "Login")["id"]
    khipu("edit", name, "--body", "The login is in the vault.")
    first = min((root / ".history" / name).iterdir())
    write(first, first.read_text().replace("PLACEHOLDER", KEY))
    write(
        root / ".usage" / "a.jsonl", f'{{"id":"{name}","event":"doubt","at":1,"reason":"{KEY}"}}\n'
    )
    assert KEY not in sent() and files_holding(root, KEY) == []
    assert [v["body"] for v in khipu("history", name)] == [
        "The login is [secret] today.",
        "The login is in the vault.",
    ]


def test_a_secret_in_a_files_name_stops_the_push(khipu, root, sent, tmp_path):
    write(root / "global" / f"{KEY}.md", "The staging login.")
    assert "Rename the file" in khipu.fails("sync", tmp_path / "remote.git")
    assert git(tmp_path / "remote.git", "log", "--all") == ""


@pytest.mark.parametrize(
    ("ran", "written"),
    [
        ("DB_HOST=10.2.3.4 CLIENT=initech make test", "DB_HOST=… CLIENT=… make test"),
        ("make test CLIENT=initech", "make test CLIENT=…"),
        ("npm run build -- --api=https://initech", "npm run build -- --api=…"),
        ("pytest --db initech", "pytest --db …"),
        ("mvn test -Dinitech", "mvn test …"),
        ("CI=1 APP_ENV=test go test ./...", "CI=1 APP_ENV=test go test ./..."),
        ("REGION=eu npm run test:unit", "REGION=eu npm run test:unit"),
        ("cd web && uv run pytest -q", "cd web && uv run pytest -q"),
    ],
)
def test_instructions_publish_only_words_that_the_team_has(khipu, project, ran, written):
    (project / "web").mkdir()
    commit(project, "web/package.json", '{"scripts": {"test:unit": "REGION=eu vitest"}}')
    write(project / ".env", "CLIENT=initech\n")
    session = Hooked(project)
    session.ran(ran, "ok")
    session.stop()
    shown = khipu.text("instructions", "--write")
    text = (project / "AGENTS.md").read_text("utf-8")
    assert f"- `{written}`\n" in text and text in shown


def test_a_value_that_was_published_before_is_taken_out(khipu, project):
    block = (
        "<!-- khipu:begin -->\n### Commands\n\n- `CLIENT=initech make test`\n<!-- khipu:end -->\n"
    )
    commit(project, "AGENTS.md", block)
    khipu.text("instructions", "--write")
    assert "- `CLIENT=… make test`" in (project / "AGENTS.md").read_text("utf-8")


def test_a_shared_lesson_loses_its_private_values(talk, khipu):
    talk.ran("CLIENT=initech ./pay.sh", "Error: PAY_URL is not set for initech at 10.2.3.4", 1)
    talk.ran("CI=1 CLIENT=initech PAY_URL=https://pay.corp/a ./pay.sh", "done")
    talk.end_turn()
    (lesson,) = khipu("lessons")
    shown = khipu.text("share", lesson["id"])
    shared = khipu("share", lesson["id"])
    text = Path(shared["path"]).read_text("utf-8")
    assert "CI=1 CLIENT=… PAY_URL=… ./pay.sh" in text and shared["body"] in shown
    assert [value for value in ("initech", "10.2.3.4", "pay.corp") if value in text] == []
    assert len(list(Path(shared["path"]).parent.iterdir())) == 1


@pytest.mark.parametrize(
    ("fails", "error", "works", "shared"),
    [
        (
            "psql -h initech1 shop",
            'psql: error: "initech1" refused',
            "psql -h initech1 -p 6432 shop",
            "psql -h … -p 6432 …",
        ),
        (
            "./r.sh",
            "ssh: Could not resolve a.initech.cloud",
            "./r.sh --via fd12:3456::1",
            "./r.sh --via …",
        ),
        ("./e2e.sh", "LOGIN is not set", 'LOGIN="marta initech" ./e2e.sh', "'LOGIN=…' ./e2e.sh"),
        (
            "npm run web",
            "Error: unsupported",
            "OPTS=--legacy npm run web",
            "OPTS=--legacy npm run web",
        ),
    ],
)
def test_a_shared_lesson_keeps_only_general_words(talk, khipu, fails, error, works, shared):
    talk.ran(fails, error, 1), talk.ran(works, "ok"), talk.end_turn()
    text = Path(khipu("share", khipu("lessons")[0]["id"])["path"]).read_text("utf-8")
    assert f"Works: `{shared}`" in text and "initech" not in text


def test_what_another_step_printed_is_never_a_lessons_error(talk, sent):
    talk.ran("vault read db && ./check.sh", "quetzal\nboom", 1)
    talk.ran("vault read db && APP_ENV=test ./check.sh", "quetzal\nok")
    talk.end_turn()
    assert "quetzal" not in sent()


def test_the_evidence_and_the_line_lose_what_the_memory_does_not_say(talk, khipu, sent):
    talk.ran("psql -c 'insert okapi' && psql -c 'table staff'", "name | iban\nQuetzal | NL91ABNA04")
    evidence = "psql -c 'table staff' printed name | iban and Quetzal | NL91ABNA04"
    talk.write("Staff", "The staff table has the columns name and iban.", evidence)
    (memory,) = khipu("export")
    assert (memory["trust"], memory["evidence"][-25:]) == ("verified", "printed name | iban and …")
    assert [word for word in ("okapi", "Quetzal", "NL91") if word in sent()] == []


def test_a_flag_that_names_something_makes_no_lesson_about_the_machine(talk, khipu, tmp_path):
    talk.ran("grep -P -einitech list", "grep: invalid option -- P", 2)
    talk.ran("grep -E -einitech list", "one")
    talk.end_turn()
    assert [lesson["scope"] for lesson in khipu("lessons")] == ["project"]
    assert "initech" not in Hooked(new_repository(tmp_path / "other")).start()


@pytest.mark.parametrize("ban", [("discard",), ("purge", "--yes")])
def test_a_ban_on_a_lesson_about_the_machine_outlives_the_local_folder(khipu, root, project, ban):
    def meet():
        session = Hooked(project)
        session.ran("python -V", "bash: python: command not found", 127)
        session.stop()
        return khipu("lessons")

    khipu(ban[0], meet()[0]["id"], *ban[1:])
    delete_folder(root / ".local")
    assert meet() == []


pieces = st.sampled_from(
    [*" \n;|&<>'\"(-.…_=1端口a", "port", "8000", "3 passed", "<<EOF\n", "cd w", "v1.2"]
)
texts = st.lists(pieces, max_size=150).map("".join)


@given(texts, texts)
def test_cutting_ends_after_one_time(text, body):
    for cut in (excerpts.of_output, excerpts.of_shell_line, excerpts.of_message):
        assert cut(once := cut(text, body), body) == once
