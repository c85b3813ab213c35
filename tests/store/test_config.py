import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def repository(world):
    world.commit({"a": ""})


def test_set_keeps_comments_and_get_reads_the_value_back(world):
    world.write({".okstra/config.toml": "# ours\nmax_rounds = 1 # few\n"})

    world.okstra("config", "set", "max-rounds", "3")
    world.okstra("config", "set", "plan-verification", "off")
    world.okstra("config", "set", "codex-model", "5.10")

    assert (world.root / ".okstra/config.toml").read_text().startswith("# ours\nmax_rounds = 3 # few\n")
    assert world.okstra("config", "get", "max-rounds").stdout == "3\n"
    assert world.json("config", "show", "--scope", "project") == {
        "codex-model": "5.10",
        "max-rounds": 3,
        "plan-verification": False,
    }
    assert world.git("status", "--porcelain", "-uall") == "?? .okstra/config.toml"


def test_what_only_the_user_may_set_goes_to_their_own_file(world):
    world.okstra("config", "set", "providers.bot.command", '["python3", "bot.py"]')
    world.okstra("config", "set", "providers.bot.env.TOKEN", "s3cret")

    assert "[providers.bot]" in (world.okstra_home / "config.toml").read_text()
    assert "s3cret" not in world.okstra("config", "show").stdout
    assert "--scope global" in world.okstra("config", "set", "sandbox", "false", "--scope", "project", code=2).stderr


def test_a_providers_setting_that_is_off_is_shown(world):
    world.okstra("config", "set", "providers.bot.reads-files", "false")

    assert world.json("config", "show")["providers.bot.reads-files"] is False


def test_the_users_file_is_private_and_no_file_loses_its_permissions(world):
    world.write({".okstra/config.toml": ""})
    (shared := world.root / ".okstra/config.toml").chmod(0o660)
    (own := world.okstra_home / "config.toml").unlink(missing_ok=True)

    for setting in (("providers.bot.env.TOKEN", "s3cret"), ("max-rounds", "3")):
        world.okstra("config", "set", *setting)
    world.okstra("config", "unset", "providers.bot.env.TOKEN")

    assert [path.stat().st_mode & 0o777 for path in (own, shared)] == [0o600, 0o660]


def test_a_wrong_value_is_refused_and_a_wrong_key_can_be_removed(world):
    assert "greater than or equal to 1" in world.okstra("config", "set", "jobs", "0", code=2).stderr
    assert not (world.root / ".okstra").exists()
    world.write({".okstra/config.toml": "jbos = 2\n"})

    world.okstra("config", "unset", "jbos")

    assert world.json("config", "show", "--scope", "project") == {}
