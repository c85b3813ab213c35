"""Which set-up commands the user has agreed to. It is kept in their home, where no repository can write."""

from pathlib import Path

from okstra.rules.text import digest
from okstra.store.files import write_file
from okstra.store.layout import okstra_home


def is_trusted(root: Path, command: str) -> bool:
    return _token(root, command).exists()


def trust(root: Path, command: str) -> None:
    write_file(_token(root, command), f"{root}\n{command}\n")


def _token(root: Path, command: str) -> Path:
    return okstra_home() / "trusted" / digest(f"{root}\0{command}")
