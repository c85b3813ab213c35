"""Telling a file that holds credentials, by its customary name or by the format of a private key."""

import fnmatch
import os
import re

HEAD_BYTES = 32_000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_NAMES = _any_of(
    *(".env", ".env[._0-9-]*", "*.env", "*.env.local", "*.env.txt", ".envrc", ".envrc.*", ".flaskenv"),
    *(".dev.vars", ".dev.vars.*"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "ssh_host_*_key"),
    *("*.p12", "*.pfx", "*.p8", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.keytab"),
    *(".netrc", "_netrc", ".pgpass", ".my.cnf", ".pypirc", ".git-credentials", ".htpasswd", ".s3cfg", ".boto"),
    *(".vault-token", ".vault[_-]pass*", ".dockercfg", "kubeconfig", "*.kubeconfig", ".secrets", "*.secret"),
    *("credentials", "credentials.json", ".credentials.json", "credentials.toml", "client_secret*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "*.tfstate", "*.tfvars", "*.tfvars.json"),
    *("secrets.*.json", "secrets.*.toml", "secrets.*.yaml", "secrets.*.yml", "local.settings.json"),
)
_PLACES = ("/.kube/config", "/.docker/config.json")
_TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema|j2|d\.ts|md)($|\.)", re.I)
# What editors, merge tools, browsers and file managers add to the name of a copy.
_MARKS_OF_A_COPY = re.compile(
    r"^#|(#|~|\.~\d+~|[._-](bak|backup|old|orig|save|copy)\d*|\.(sw[op]|rej|tmp))+$"
    r"|( (- )?copy| \d+| ?\(\d+\))+(?=\.|$)",
    re.IGNORECASE,
)
_KEY_OR_CERTIFICATE = _any_of("*.pem", "*.key")
_PUBLIC = re.compile(rb"-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE|PARAMETERS)|^(ssh|ecdsa)-\S+ AAAA")
# A header alone is no key, since code that parses keys has one. In JSON, a line break is spelt `\n`.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w-]+: [^\n]*\n\s*)*[A-Za-z0-9+/]{40}"
    rb"|AGE-SECRET-KEY-1[0-9A-Z]{58}|\APuTTY-User-Key-File-|\A\0GITCRYPTKEY"
)
# Translations have these names too, so the keys decide.
_SIGN_IN_FILES = ("auth.json", "token.json", "tokens.json", "oauth_creds.json")
_SIGN_IN = re.compile(rb'"(http-basic|bearer|auths|\w+-(oauth|token)|(access|refresh|id)_token|\w+_API_KEY)"\s*:')
_REGISTRY_SETTINGS = (".npmrc", ".yarnrc.yml")
_REGISTRY_LOGIN = re.compile(rb"""(_auth|_authToken|_password|npmAuthToken|npmAuthIdent)\s*[=:]\s*["']?[^$\s"']""")


def holds_credentials(file: str, staged: bytes | None = None) -> bool:
    """Whether the file holds credentials. Templates such as `.env.example`, public keys and certificates do not.

    `staged` is how it begins in the index, to judge that in place of what is on disk.
    """
    head = _head(file) if staged is None else staged
    return bool(_PRIVATE_KEY.search(head)) or any(_named_for_credentials(each, head) for each in with_originals(file))


def with_originals(path: str) -> set[str]:
    """The path, and those that it may be a copy of: `.env copy`, `id_rsa (1)`, `db.conf~`, `.db.conf.swp`."""
    folder, slash, name = path.rpartition("/")
    original = _MARKS_OF_A_COPY.sub("", name)
    names = {name, original, original.removeprefix(".") if name.endswith((".swp", ".swo")) else name}
    return {path} | {folder + slash + each for each in names if each.strip(".")}


def _named_for_credentials(file: str, head: bytes) -> bool:
    name = file.rpartition("/")[2]
    if _TEMPLATE.search(name):
        return False
    if _KEY_OR_CERTIFICATE.match(name):
        return b"PRIVATE KEY" in head or not _PUBLIC.search(head)
    if name in _SIGN_IN_FILES:
        return bool(_SIGN_IN.search(head))
    if name in _REGISTRY_SETTINGS:
        return bool(_REGISTRY_LOGIN.search(head))
    return bool(_NAMES.match(name)) or file.endswith(_PLACES)


def _head(file: str) -> bytes:
    """The start of a file; empty if it cannot be read, or is a link, of which git stores only the target's name."""
    try:
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as content:
            return content.read(HEAD_BYTES) or b""
    except OSError:
        return b""
