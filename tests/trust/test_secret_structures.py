"""Structure gives a secret away, nearness does not, and a person's text is never guessed at."""

import pytest

from khipu import secrets
from tests.support.disk import files_holding, write
from tests.support.masking import assert_only_it_is_masked

PLAIN, CASED, SIGNED = "made_up" + "_moss_27", "MadeUp" + "Moss2718", "Made" + "Up!2718"
WORD, HEX = "madeup" + "moss", "0d" * 4 + "c71e5a93b4f2688d1a7e03b5"
RANDOM = "Fk3Xq8" + "Zr1Vn6Tb9Wm2Hs5Lc7Pd4Gy0Ju"

HEADERS = [
    ('curl -H "apikey: {}" localhost', PLAIN),
    ("curl --header 'Token: {}' localhost", WORD),
    ("curl -H 'PRIVATE-TOKEN:{}' localhost", PLAIN),
    ("curl -H 'X-Auth: {}' localhost", PLAIN),
    ("curl -H 'Secret: {}' localhost", PLAIN),
    ("curl -H 'X-Signature: {}' localhost", CASED),
    ("curl -H 'Authorization: Bearer {}' localhost", "made-up-moss"),
    ("GET / HTTP/1.1\r\nX-Api-Key: {}\r\nAccept: */*", PLAIN),
    ("get(url, headers={'Token': '{}'})", PLAIN),
    ('request.Header.Set("X-Api-Key", "{}")', PLAIN),
    ("请求头加上 Token: {} 就行", PLAIN),
    ("curl -b 'lang=en; sid={}' localhost", PLAIN),
]
PAIRS = [
    ('{"name": "apiKey", "value": "{}"}', HEX),
    ('{\\"key\\":\\"x-api-key\\",\\"value\\":\\"{}\\"}', PLAIN),
    ('{\n  "name": "password",\n  "hidden": true,\n  "value": "{}"\n}', WORD),
    ("- value: {}\n  name: API_TOKEN", CASED),
    ("- name: SMTP_PASS\r\n  value: {}\r\n- name: PORT", WORD),
    ('variable {\n  name  = "client_secret"\n  value = "{}"\n}', PLAIN),
    ("Name=DB_PASSWORD,Value={}", CASED),
    ("aws ssm put-parameter --name /shop/db/password --type SecureString --value {}", CASED),
    ("<name>password</name>\n<value>{}</value>", WORD),
    ('<input name="password" type="password" value="{}">', WORD),
    ("curl -d 'user=me&password={}&next=home' localhost", WORD),
    ("curl --data-urlencode 'token={}' localhost", PLAIN),
    ('form-data; name="password"\r\n\r\n{}\r\n--boundary', WORD),
    ("api_key: {}\nregion: eu", PLAIN),
    ('{"secret": "{}"}', PLAIN),
]
NAMES = [
    ("User.create!(password_confirmation: '{}')", CASED),
    ('{"passwordConfirm": "{}", "age": 3}', PLAIN),
    ("user%5Bpassword_confirmation%5D={}&x=1", CASED),
    ("password2={}", CASED),
    ("SHOP_AUTH={} make", PLAIN),
    ("SHOP_AUTH={} make", CASED),
    ("BASIC_AUTH=me:{} make", WORD),
    ("PGPASS={} npm run build", WORD),
    ("DB_PASSWORD={}", "Made.up7"),
    ("DB_PASSWORD_REPLICA={}", SIGNED),
    ("API_KEY_MAPS={}", HEX),
    ("MAPS_KEY={}", CASED),
    ("HOOK_SECRET={}", PLAIN),
    ("AZURE_PAT={}", HEX),
    ('SHOP_AUTH="Basic {}"', "bWU6bWFk" + "ZXVw"),
]
BELOW = [
    ("后台显示 Verification Token\n{}", RANDOM),
    ("Password\r\n{}\r\nSign in", CASED),
    ("Here is the token for staging:\n\n```\n{}\n```", HEX),
    ("密码如下：\n{}", PLAIN),
    ("password: |\n  {}\nport: 1", WORD),
    ("password:\n  {}\nport: 1", PLAIN),
]
URLS = [
    ("postgres://app:{}@db.invalid/shop", "made/up"),
    ("postgres://app:{}@db/shop", "27/Made"),
    ("postgres://app:{}@db/shop", "s3/made=="),
    ("postgres://app:{}@db/shop?user=a@b", "m@de/Up7"),
    ("git+https://me:{}@git.invalid/a/b@v1", "m@de@up"),
    ("smtp://me@mail.invalid:{}@mail.invalid:587", CASED),
    ("redis://:{}@${CACHE_HOST}", "/Made+up7="),
]
ELSEWHERE = [
    ("mysql -u root -p{} shop", "27182818"),
    ("ldapsearch -a never -w {}", WORD),
    ("unzip -p -P {} bundle", WORD),
    ("Set the router's password to {}.", CASED),
    ("Use the new token, `{}`, for the shop.", HEX),
    ("密码已经改为 {}", CASED),
    ("测试账号 admin / {}", CASED),
    ("password={} and so {} it is", CASED),
]


@pytest.mark.parametrize(
    ("text", "value"),
    [*HEADERS, *PAIRS, *NAMES, *BELOW, *URLS, *ELSEWHERE],
    ids=lambda text: ascii(text[:30]),
)
def test_a_structure_gives_its_value_away(text, value):
    assert_only_it_is_masked(text, value)


@pytest.mark.parametrize(
    "text",
    [
        "The password check lives in AuthService1234.",
        "The password check is AuthService1234, and the login form is LoginForm2024.",
        "The password is sent to AuthService1234. Hand the password to AuthService1234.",
        "The owner of the password is PlatformTeam2024.",
        "The password is AuthService1234's concern. 令牌是 AuthService1234 签发的。",
        "Authentication is AuthService1234.\nauth: AuthService1234\nAPI keys: KeyStore2024",
        "Password validation: AuthService1234",
        "AuthService1234 is the password checker. We authenticate with AuthService1234.",
        "The user pages are AuthService1234 / LoginForm2024.",
        "Pass the token, AuthService1234 checks it. The password (AuthService1234 has it) is long.",
        "密码校验逻辑是 AuthService1234。密码用 AuthService1234 加密。用 AuthService1234 登录。",
        "密码由 AuthService1234 校验，修改密码的接口为 ChangePwd2024。",
        "unzip -p bundle; zip -a notes; 7z a -w scratch; ldapsearch -a never -p ldapport",
        "mysql -p3306; mysql -u app -p shop; mosquitto_pub -p default; redis-cli -p cacheport",
        "docker run -u app -w BuildDir2024 shop; echo shopname | eslint --stdin",
        "MAIL_AUTH=plain PROXY_AUTH=kerberos X_AUTH=oauth2 SSH_ASKPASS=ksshaskpass",
        "SHOP_AUTH=client-cert CLIENT_AUTH=required OPENAI_API_KEY=not-needed",
        "TLS_SECRET=wildcard-cert-2025 PULL_SECRET=regcred SECRET_NAME=db_login_2",
        f"TOKEN_ID={HEX} KEY_FINGERPRINT={HEX} REDIS_KEY=user_1042 MAX_TOKEN=128000",
        "curl -H 'Token: <yours>' -H 'X-Api-Key: $KEY' -H 'X-Cache-Key: shop_page_27'",
        '[{"name": "password", "required": true}, {"name": "host", "value": "shop01db"}]',
        "- name: API_TOKEN\n  valueFrom: {}\n- name: HOST\n  value: shop01db",
        "- name: HOST\n  value: shop01db\n- name: API_TOKEN\n  valueFrom: {}",
        "- name: Rotate the token\n  value: shop01db",
        "Enter the password:\nSorry, try again.",
        "return self._password\n\n    @property",
        f"Refresh an expired token\n{HEX}{HEX[:8]}",
        "credential: X509Credential, token: CachedX509Token, auth = basic2Login34",
        "urn:ietf:params:oauth:token-type:saml2",
        "http://localhost:3000/@fs/a, ssh://git@git.invalid:team/a@v1, http://host:port/@me",
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_nearness_gives_nothing_away(text):
    assert secrets.hide(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        f"Use the newly made key, `{HEX}`, for it.",
        f"The purge job runs with {RANDOM}.",
        f"The password {CASED} stores is hashed.",
        f"修改密码 {CASED} 接口已上线",
        f"重置密码用 {CASED}。",
    ],
)
def test_what_is_only_likely_goes_from_a_session_and_stays_in_a_note(text, khipu):
    assert secrets.MASK in secrets.hide(text).text
    assert khipu("add", text)["body"] == text
    assert "holds a secret" not in khipu.run("doctor").out


def test_a_title_does_not_keep_what_the_body_gives_away(khipu, root):
    reply = khipu.text("add", f"The password is {CASED}.", "--title", f"Log in: {CASED}")
    assert "A secret was masked" in reply and files_holding(root, CASED) == []


@pytest.mark.parametrize(
    "typed",
    [f"password: {CASED}", f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----"],
)
def test_an_edit_of_another_line_leaves_a_typed_secret_in_its_file(store, root, typed):
    file = root / "global" / "db.md"
    write(file, f"It is on port 1.\n{typed}\nAsk Ann.\n")
    shown = store.get("db").body
    assert store.update("db", body=shown.replace("port 1", "port 2")).body.count(secrets.MASK) == 1
    assert f"It is on port 2.\n{typed}\nAsk Ann." in file.read_text("utf-8")
    assert files_holding(root, CASED) + files_holding(root, RANDOM) == ["global/db.md"]
    store.update("db", body="It is on port 2.")
    assert files_holding(root, CASED) + files_holding(root, RANDOM) == []
