import json

import pytest

from okstra.model.secrets import is_secret, may_be_secret, secrets_in_variable, without_keys, without_secrets


@pytest.mark.parametrize(
    "name",
    [
        *("OPENAI_API_KEY", "MYAPIKEY", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN", "npm_config__authToken", "PGPASSWORD"),
        *("MYSQL_PWD", "DB_PASS", "GITHUB_PAT", "SOME_CREDENTIALS", "GPG_PASSPHRASE", "KEYCLOAK_ADMIN_PW"),
        *("AZURE_OPENAI_KEY", "STRIPE_KEY", "RAILS_MASTER_KEY", "SECRET_KEY_BASE", "OPENAI_API_KEY_2", "APIKEY2"),
    ],
)
def test_a_secret_is_withheld_and_redacted(name):
    assert may_be_secret(name) and is_secret(name)


@pytest.mark.parametrize("name", ["SONAR_PROJECT_KEY", "OAUTH_TOKEN_URL", "SSH_AUTH_SOCK", "CACHE_KEY", "SECRETVALUE"])
def test_what_only_may_be_one_is_withheld_and_not_redacted(name):
    assert may_be_secret(name) and not is_secret(name)


@pytest.mark.parametrize(
    "name", ["PATH", "PWD", "OLDPWD", "AUTHOR", "BYPASS", "TOKENIZERS_PARALLELISM", "PYTHON_KEYRING_BACKEND"]
)
def test_a_name_that_only_resembles_one_is_neither(name):
    assert not may_be_secret(name) and not is_secret(name)


NOISE = "aB3dE6gH9" * 4


@pytest.mark.parametrize(
    "form",
    [
        *("https://hooks.slack.com/services/{}", "https://discord.com/api/webhooks/{}", "sk-ant-{}", "ghp_{}"),
        *("https://acme.webhook.office.com/webhookb2/{}", "github_pat_{}", "glpat-{}", "sk_live_{}", "npm_{}"),
    ],
)
def test_a_key_goes_from_code_and_from_json_and_what_shows_its_kind_stays(form):
    for spelled in (str, json.dumps):
        line, clean = (spelled(f'KEY = "{form}"\n{form}\n'.replace("{}", each)) for each in (NOISE, "[redacted]"))
        assert without_keys(line) == without_keys(clean) == clean


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        *(("postgres://app:{}@db/shop", each) for each in ("pw", "p@ss!1", "a/b#c", "12345", "it's", "$ecret")),
        ("['redis://:{}@cache:6379','me@example.com']", "pw"),
        ("app:{}@tcp(db:3306)/shop", "pw"),
        ("Server=db;Pwd={};", "pw"),
        ("host=db password={} dbname=shop", "pw"),
        ("jdbc:postgresql://db/shop?password={}&ssl=true", "pw"),
        ("{'PASSWORD': '{}', 'PORT': 1}", "pw"),
        ("DEPLOY_TOKEN={}", "pw"),
        ("ALERT_WEBHOOK_URL=https://chat.example/{}", "hooks/1a"),
        ("Authorization: Bearer {}", NOISE),
        ("-----BEGIN PRIVATE KEY-----{}-----END PRIVATE KEY-----", f"\n{NOISE}\n{NOISE}\n"),
    ],
)
def test_a_password_goes_from_output(form, secret):
    assert without_secrets(form.replace("{}", secret), {}) == form.replace("{}", "[redacted]")


@pytest.mark.parametrize(
    "line",
    [
        *('url = f"postgres://{user}:{password}@{host}/shop"', "connect(user=user, password=password)"),
        *("http://localhost:8080/@scope/name", "ssh://git@host:22/a", "PWD=/home/me", "AKIAIOSFODNN7EXAMPLE"),
        *(f"task-{NOISE}", "https://hooks.slack.com/services/{path}", "test failed: postgres is down"),
    ],
)
def test_what_only_resembles_a_secret_stays(line):
    assert without_secrets(line, {"A": "postgres://postgres:postgres@db", "B": "mysql://me:test@db"}) == line


def test_a_password_of_the_environment_goes_even_where_it_is_printed_alone():
    variables = {"DATABASE_URL": "postgres://app:p%40ss1@db/shop", "DB_PASS": "hunter2"}
    assert without_secrets("p@ss1, hunter2, hunter22", variables) == "[redacted], [redacted], hunter22"


@pytest.mark.parametrize(
    ("name", "value", "secrets"),
    [
        ("DATABASE_URL", "postgres://app:hunter2@db/shop", ["app:hunter2"]),
        ("DATABASE_URL", "postgres://postgres:postgres@db/shop", []),
        ("ALERT_WEBHOOK", "https://chat.example/hooks/1a", ["https://chat.example/hooks/1a"]),
        ("WEBHOOK_URL", "http://localhost:8000/hook", []),
        ("DOCS_URL", "https://docs.example/a/long/way/to/the/page", []),
    ],
)
def test_the_secret_part_of_an_address(name, value, secrets):
    assert secrets_in_variable(name, value) == secrets
