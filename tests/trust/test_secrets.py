import random
import string

import pytest

from khipu import secrets
from tests.support.disk import files_holding, fill, write
from tests.support.masking import assert_only_it_is_masked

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


def generated(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


CHOSEN = "Made" + "Up!" + "2718"
WORD = "madeup" + "lantern"
HEX = generated(32, "0123456789abcdef")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The job clones with {}.", "glpat" + "-" + generated(20)),
        ("A provider that no list has: {}", "zzq" + "_" + generated(36)),
        ("One that says what it is: {}", "acme_api" + "_" + HEX),
        ("The temporary id {} ends tonight.", "AS" + "IA" + generated(16, "ABCDEFGH234567")),
        ("https://{}@errors.invalid/7", HEX),
        ("Log in to the dashboard as admin with {}.", "Made" + "Up" + "Word4821"),
        ("用 {} 登录跳板机", "Made" + "Up" + "Word!77"),
        ("machine a.invalid\n  login me\n  password {}", "madeup" + "lantern"),
        ("地图的 API key 是 {}", HEX),
        ("app:{}@tcp(db.invalid:3306)/shop", CHOSEN),
        ("https://chat.invalid/api/webhooks/12/{}", generated(40)),
        ("https://maps.invalid/v1?key={}&zoom=3", HEX),
        ("Cookie: theme=dark; sid={}; lang=en", generated(26)),
        ("-H 'X-Subscription-Key: {}'", HEX),
        ("Proxy-Authorization: Basic {}", generated(22) + "=="),
        ("machine a.invalid login me password {}", WORD),
        ("sshpass -p {} ssh pi@a.invalid", CHOSEN),
        ("redis-cli -h a.invalid -a {} ping", WORD),
        ("unheard-of-client -u me -p '{}'", CHOSEN),
        ("echo {} | docker login --password-stdin", WORD),
        ("CREATE USER a IDENTIFIED BY '{}';", WORD),
        ("broker:\r\n  password: {}\r\n  port: 1883", WORD),
        ("- name: DB_PASSWORD\n  value: {}", CHOSEN),
        ('{\\"pass\\": \\"{}\\"}', CHOSEN),
        ("<password>{}</password>", WORD),
        ('source.setPassword("{}");', CHOSEN),
        ("get(url, auth=('me', '{}'))", CHOSEN),
        ("BACKUP_PASSWORD='{}'", "made up lantern moss"),
        ("API_TOKEN={} make", generated(5000)),
        ("İİİ PASSWORD={}", CHOSEN),
        ("The password of the old router was changed to {}.", CHOSEN),
        ("The sudo password's {}, I think.", CHOSEN),
        ("CREATE LOGIN a WITH PASSWORD = N'{}'", CHOSEN),
        ("unheard-of-client -u me,{} a.invalid", CHOSEN),
        ("Use {} as the VPN password.", CHOSEN),
        ("Log in as admin / {}.", CHOSEN),
        ("The Wi-Fi key is {}.", CHOSEN),
        ("测试环境的账号密码是 admin/{}，别外传", CHOSEN),
        ("邮箱授权码 {}", WORD),
        ("Das Passwort für den Drucker ist {}.", CHOSEN),
        ("La contraseña del servidor es {}", CHOSEN),
        ("管理画面のパスワードは{}です。", CHOSEN),
        ("Пароль от стенда: {}", CHOSEN),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_the_secret_goes_and_nothing_beside_it(text, value):
    assert_only_it_is_masked(text, value)


@pytest.mark.parametrize(
    "text",
    [
        "Client(api_key=key, password=pwd, token=lexer.next_token)",
        "password: SecretStr | None, private_key: Ed25519PrivateKey",
        "username, password = split",
        "The login bug is AUTHN-4821, with Error4010. BigRelease4821 has the fix.",
        "The password prompt hangs on Server2019, see Ticket #4821.",
        f"The sheet is {generated(44)}; it failed with req_{generated(30)}.",
        "docker run --name mysql -u app -p3307:3306 -p 53:53/udp; mysql -h db -P3307 -p shop",
        "amqp://user:password@host and redis://:${CACHE_PASSWORD}@host",
        "tlsSecret: wildcard-cert-2025, id-token: write, POSTGRES_PASSWORD_FILE=/run/secrets/pg",
        '"password": "Mot de passe", "token": "Jeton", "unk_token": "[UNK]"',
        "The password is SHA-256 hashed, and the token is 32-byte random data.",
        "The password is case-sensitive. The wrong-password error is E1042.",
        "Nodes are identified by their name. Use Bearer tokens/cookies.",
        "--- PASS: TestLogin2FA (0.01s) in PWD=/home/app2",
        "密钥是AES-256的，令牌为OAuth2.0签发，密码改成PBKDF2存储，密码至少8位。",
        f"cache_key={HEX}, session_id: {HEX}, the key's fingerprint is {HEX}",
        f"toolu_01{generated(22)} failed for cus_{generated(14)}, sha512-{generated(86)}==",
        f"ssh-ed25519 AAAAC3Nza{generated(59)} and https://docs.invalid/d/ab_{generated(40)}/edit",
        "The secret is arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf.",
        "npm_config_cache_folder, hf_hub_download_timeout and sk-fading-circle-2-large",
        "A key begins with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_what_only_resembles_a_secret_is_left_alone(text):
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
    khipu("edit", "db", "--tag", "ops")
    khipu("archive", "db")
    assert files_holding(root, FAKE) == ["global/db.md"]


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
