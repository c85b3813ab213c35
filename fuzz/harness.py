"""What the targets share. Each is run as `python fuzz/<target>.py -max_total_time=60`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import atheris

FINDS = Path(__file__).parent / "finds"


def fuzz(target: Callable[[str], None], seeds: Sequence[str], words: Sequence[str]) -> None:
    """Feed `target` mutations of the seeds, with the words spliced in. An input that breaks it is kept in finds/."""
    folder = FINDS / Path(sys.argv[0]).stem
    corpus, dictionary = folder / "corpus", folder / "words"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_text(seed)
    dictionary.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in words))
    options = [
        f"-dict={dictionary}",
        f"-artifact_prefix={folder}/",
        "-timeout=5",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([*sys.argv, *options, str(corpus)], lambda data: target(data.decode(errors="replace")))
    atheris.Fuzz()
