"""A literal is masked whatever signs it holds, and a note loses only what is sure."""

import random
import string

import pytest

from khipu import secrets

CASED, SIGNED, WORD = "MadeUp" + "Moss2718", "Made" + "Up!2718", "madeup" + "moss"
RANDOM, GROUPS = "Fk3Xq8" + "Zr1Vn6Tb9Wm2Hs5Lc7", "qzvk fdtr " + "mabv xcds"


def short(text):
    return ascii(text[:30])


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD='{}' ./seed.sh",
        'export DB_PASSWORD="{}"',
        '{"password": "{}"}',
        "connect(password='{}')",
        "tool --password '{}'",
        "mysql \\\n  -h db \\\r\n-p'{}' shop",
        "curl -u 'me:{}' localhost",
        "SECRET_KEY='{}'",
    ],
    ids=short,
)
def test_a_quoted_password_is_masked_whatever_signs_it_holds(form):
    chance, alphabet = random.Random(0), string.ascii_letters + string.digits + "!@#$%^&*"
    generated = ["".join(chance.choices(alphabet, k=16)) for _ in range(200)]
    chosen = ["k9$Md2Upx", "$m4deUpM0ss", "%Moss2718", "Moss(27)up!", "<Moss27&up", "up=Moss;27"]
    masked = {secrets.mask(form.replace("{}", value)) for value in generated + chosen}
    assert masked == {form.replace("{}", secrets.MASK)}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("DB_PASSWORD='{}'", "$madeupmoss"),
        ("DB_PASSWORD='{}'", "made up!"),
        ('{"password": "{}", "a": 1}', 'Made\\"Up27'),
        ("DB_PASSWORD=${DB_PASSWORD:-{}} ./seed.sh", CASED),
        ('DB_PASSWORD="${1:-{}}"', WORD),
        ("postgres://app:${DB_PASSWORD:={}}@db/shop", WORD),
        ("password: ${SHOP_DB:{}}", CASED),
        ("process.env.DB_PASSWORD || '{}'", CASED),
        ("tool --password \\\n  {}", CASED),
        ("sudo -E mysql -uroot -p{} shop", WORD),
        ("用户名/密码：admin/{}", CASED),
        ("用户名 admin 密码 {} 端口 22", CASED),
        ("Username and password: me@mail.invalid / {}", "27182818"),
        ("| 用户 | 密码 |\n|---|---|\n| a | {} |\n| b | `{}` |\n\n| c | Shop2024x |", CASED),
        (" id | user | password\r\n---+---+---\r\n 1 | Ann2024x | {}\r\n", SIGNED),
        ("email,password,team\na@mail.invalid,{},Shop2024x", CASED),
        ('echo "{}" | gh secret set DEPLOY', RANDOM),
        ("page.getByRole('textbox', { name: 'Password' }).fill('{}')", CASED),
        ("page.fill('input[name=\"password\"]', '{}')", CASED),
        ("SMTP_PASSWORD={}\nSMTP_PORT=587", GROUPS),
        ("The app password is {}.", GROUPS),
        ("[![Badge](https://ci.invalid/b.svg?token={})](https://ci.invalid)", RANDOM),
    ],
    ids=short,
)
def test_a_structure_makes_a_secret_sure(text, value):
    masked = text.replace("{}", secrets.MASK)
    assert secrets.mask(text.replace("{}", value)) == masked
    assert secrets.kinds_found(masked) == []


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The secret is {} in Secrets Manager.", "ProdDbCreds2024"),
        ("The token is {}.", "ShopCoin2024"),
        ("The password is {} encrypted.", "Jasypt3"),
        ("密码是{}编码", "utf8mb4"),
        ("缓存的 key 是 {}", RANDOM),
        ('dotnet user-secrets set "Shop:Db" "{}"', CASED),
        ("gh secret set DEPLOY -b {}", CASED),
        ("| Service | API key |\n|---|---|\n| maps | {} |", RANDOM),
        ("| User | Password |\n|---|---|\n| ann | {} |", WORD),
    ],
    ids=short,
)
def test_what_may_be_a_name_stays_in_a_note_and_goes_from_a_session(text, value, store):
    typed = text.replace("{}", value)
    assert store.add(typed).body == typed
    assert secrets.hide(typed).text == text.replace("{}", secrets.MASK)


@pytest.mark.parametrize(
    "line",
    ['"{}": "{}",', '{} = "{}"', "  {}: {}", '  {} "{}"', "gem '{}', '{}'", "{}={}", "{} is {}."],
)
def test_a_dependency_keeps_its_version(line):
    packages = ("next-auth", "generate-password", "registry-auth-token", "cookie-secret", "ssh-key")
    versions = (
        *("^4.24.5", "~4.24", ">=2.0,<3.0", "~> 0.0.9", "^5.0.0-beta.25", "2.0.0rc1", "latest"),
        *("^1.0 || ^2.0", "workspace:^1.2.0", "npm:@auth/core@^0.37.2", "acme/auth#v2.1"),
        *("4.24.5(next@14.1.0)", "v0.0.0-20210101120000-3f2a1c9d8e7b", "1.1.1.RELEASE"),
    )
    texts = [line.format(package, version) for package in packages for version in versions]
    assert [text for text in texts if secrets.hide(text).text != text] == []


@pytest.mark.parametrize(
    "text",
    [
        "'password' => 'required|string|min:6', \"password\": \"min=8,max=64\"",
        'password: "^(?=.*[A-Z])(?=.*\\d).{8,}$", password: "varchar(255)", password: "#pin"',
        "test_S3UploadRetries3TimesOn500Error and it_Returns401When2FAIsMissingOnV2Api",
        "find /var -name mysql -print; find /var/lib/mysql -user mysql -print0",
        "gcc -o mysql -pthread a.c; go test ./internal/mysql -parallel 4",
        "The token is 0x" + "A0b86991c6" * 4 + " (USDC).",
        "Token: 128k/request\nToken: 200k-context\nPassword: 8-64chars",
        "The password is sent over http only.",
        "DB_PASSWORD='${{ secrets.DB1 }}' DB_PASSWORD='$DB_PASS' DB_PASSWORD=\"${creds[1]}\"",
        "${DB_PASSWORD:?must be set} ${DB_PASSWORD:-$OTHER} ${DB_PASSWORD:+isset} ${TOKEN:0:8}",
        'columns = ["password", "email2"]',
        "| Model | Token |\n|---|---|\n| a | 128000 |",
        "gh secret set DEPLOY --repo acme/shop2; docker secret create db ./db1.txt",
    ],
    ids=short,
)
def test_ordinary_text_stays_everywhere(text):
    assert secrets.hide(text).text == text


def test_a_lock_file_keeps_its_checksums():
    text = "SPEC CHECKSUMS:\n  AppAuth: {0}\n  JWT: {0}\n".format("501c04eda8" * 4)
    assert secrets.mask(text) == text


def test_a_likely_secret_stays_only_where_a_person_typed_it_and_they_are_told(khipu):
    text = "The secret is ProdDbCreds2024 in Secrets Manager."
    assert "may hold a secret" in khipu.text("add", text) and khipu("list")[0]["body"] == text
    written = khipu("--agent", "add", text, "--scope", "global")
    assert written["body"] == "The secret is [secret] in Secrets Manager."
    assert "Abc12345" not in khipu("add", "The password is Abc12345 in staging.")["body"]
