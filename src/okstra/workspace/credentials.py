"""Telling a file that holds credentials, by its customary name or by the format of a private key."""

import fnmatch
import os
import re

_HEAD_BYTES = 32_000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_NAMES = _any_of(
    *(".env", ".env[._-]*", "*.env", "*.env.local", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars", ".dev.vars.*"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "ssh_host_*_key"),
    *("*.p12", "*.pfx", "*.p8", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.keytab"),
    *(".netrc", "_netrc", ".pgpass", ".my.cnf", ".pypirc", ".git-credentials", ".htpasswd", ".s3cfg", ".boto"),
    *(".vault-token", ".vault[_-]pass*", ".dockercfg", "kubeconfig", "*.kubeconfig", ".secrets", "*.secret"),
    *("credentials", "credentials.json", ".credentials.json", "credentials.toml", "client_secret*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "*.tfstate", "*.tfvars", "*.tfvars.json"),
)
_PLACES = ("/.kube/config", "/.docker/config.json")
_TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema|j2|d\.ts|md)($|\.)", re.I)
_BACKUP = re.compile(r"(~|\.(bak|backup|old|orig|save|sw[op]))$")
_KEY_OR_CERTIFICATE = _any_of("*.pem", "*.key")
_PUBLIC = re.compile(rb"-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE|PARAMETERS)|^(ssh|ecdsa)-\S+ AAAA")
# A header alone is no key, since code that parses keys has one. In JSON, a line break is spelt `\n`.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w-]+: [^\n]*\n\s*)*[A-Za-z0-9+/]{40}"
    rb"|AGE-SECRET-KEY-1[0-9A-Z]{58}|\APuTTY-User-Key-File-|\A\0GITCRYPTKEY"
)
_REGISTRY_SETTINGS = (".npmrc", ".yarnrc.yml")
_REGISTRY_LOGIN = re.compile(rb"""(_auth|_authToken|_password|npmAuthToken|npmAuthIdent)\s*[=:]\s*["']?[^$\s"']""")


def holds_credentials(file: str) -> bool:
    """Templates, such as `.env.example`, public keys and certificates do not."""
    name, head = _BACKUP.sub("", file.rpartition("/")[2]), _head(file)
    if _PRIVATE_KEY.search(head):
        return True
    if _TEMPLATE.search(name):
        return False
    if _KEY_OR_CERTIFICATE.match(name):
        return b"PRIVATE KEY" in head or not _PUBLIC.search(head)
    if name in _REGISTRY_SETTINGS:
        return bool(_REGISTRY_LOGIN.search(head))
    return bool(_NAMES.match(name)) or file.endswith(_PLACES)


def _head(file: str) -> bytes:
    """Empty for a link, of which git stores only the target's name, and for a file that cannot be read."""
    try:
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as content:
            return content.read(_HEAD_BYTES) or b""
    except OSError:
        return b""
