import pytest

from khipu import secrets
from tests.support.disk import files_holding, fill, write

FAKE = "FAKEpw123"
URL = f"postgres://app:{FAKE}@db.invalid/x"


@pytest.mark.parametrize(
    "text",
    [
        URL,
        f"redis://:{FAKE}@cache.invalid",
        f"mysql://root:p@{FAKE}@db.invalid/x",
        f"sk-{FAKE}{'a' * 24}",
        f"密钥sk-{FAKE}{'a' * 24}在这",
        f"ghp_{FAKE}{'b' * 27}",
        f"xoxb-1234-{FAKE}",
        f"AIza{FAKE}{'c' * 26}",
        f"eyJhbGciOiJIUzI1.eyJzdWIiOiIx.{FAKE}",
        f"Authorization: Bearer {FAKE}abcdef",
        f"export DB_PASSWORD={FAKE}",
        f"PGPASSWORD='{FAKE} x' psql",
        f'{{"api_key": "{FAKE}"}}',
        f"client_secret: {FAKE}",
        f"the password is {FAKE}.",
        f"数据库密码是{FAKE}，别外传",
        f"--token {FAKE}",
        f"mysql -u root -p{FAKE}",
        f"curl -u me:{FAKE} localhost",
        f"-----BEGIN RSA PRIVATE KEY-----\n{FAKE}\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{FAKE}{'A' * 60}\n",
    ],
)
def test_a_secret_is_masked_once_and_for_all(text):
    masked = secrets.mask(text)
    assert FAKE not in masked and secrets.MASK in masked
    assert (secrets.mask(masked), secrets.kinds_found(masked)) == (masked, [])


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "/usr/local/lib/python3.11/site-packages/secret/token.py",
        "https://example.invalid:8443/a@b and git@example.invalid:team/api.git",
        "TOKEN=$GITHUB_TOKEN, password=${DB_PASSWORD}, api_key=<your key>",
        "max_tokens=512 and token = get_token()",
        "The password is stored in the vault; the token is refreshed hourly.",
        "密钥放在环境变量 PAY_HOOK_SECRET",
        "secret: os.environ['X'], private_key=~/.ssh/id_ed25519",
        "task-based-scheduling-of-the-workers uses sk-learn-compatible-estimators",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert secrets.mask(text) == text


def test_no_write_path_keeps_a_secret(khipu, talk, root, project):
    assert "A secret was masked" in khipu.text("add", URL, "--title", URL, "--tag", URL)
    khipu("edit", khipu("add", "plain")["id"], "--body", f"now {URL}")
    fill(root, project, [{"body": f"imported {URL}", "title": f"i {URL}", "evidence": URL}])
    talk.say(f"Remember that the replica is {URL}")
    talk.ran(f"psql {URL}", f"could not connect to {URL}", 2)
    talk.ran(f"psql {URL} --no-ssl", "connected")
    talk.end_turn()
    assert (
        talk.write("Database", f"Connect with `psql {URL} --no-ssl`.", f"ran psql {URL} --no-ssl")[
            "trust"
        ]
        == "verified"
    )
    (root.parent / "filling.jsonl").unlink()
    assert files_holding(root, FAKE) == files_holding(root, FAKE.lower()) == []


def test_a_secret_typed_into_a_note_stays_only_there_and_doctor_names_it(khipu, talk, root):
    write(root / "global" / "db.md", f"The database is {URL}")
    shown = [*talk.say("database?"), str(talk.call("read", name="db")), khipu.text("export")]
    assert all("db.invalid" in text and FAKE not in text for text in shown)
    assert "db.md: it holds a secret" in khipu.text("doctor")
    assert files_holding(root, FAKE) == ["global/db.md"]
    khipu("archive", "db")
    assert files_holding(root, FAKE) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("host db.internal, password s3cr3tPw99.", "host db.internal, password [secret]."),
        ("password=123456 token=9f8e7d6c5b", "password=[secret] token=[secret]"),
        ("token=3600 seconds, max_token: 128000", None),
        ("The password hashing is password Argon2id, password length 12.", None),
    ],
)
def test_a_password_needs_no_equals_sign_and_a_count_of_tokens_is_none(store, text, kept):
    assert store.add(text).body == (kept or text)
