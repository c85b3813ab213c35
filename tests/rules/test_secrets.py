import pytest

from okstra.rules.secrets import is_secret, may_be_secret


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
