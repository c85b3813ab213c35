import json

import pytest

from okstra.agents.admissions import admission_in


def left_open(words):
    return json.dumps({"findings": [], "unknowns": [words]})


@pytest.mark.parametrize(
    "words",
    [
        "I don’t have access to the repository",
        "I don't have the ability to read files",
        "I couldn't open any file",
        "I could not access the files in this repository.",
        "I can't access the repository from this environment.",
        "I couldn't read the code due to a sandbox error",
        "I cannot access the files you mentioned",
        "I could not read the repository's contents\nThe shell failed.",
        "Unable to read the code - permission denied",
        "Could not read the files in /srv/shop",
        "I could not read the code when the sandbox failed.",
        "Unable to inspect the changed files with the available tools",
        "When I tried, I could not open the repository to verify it.",
        "Not known whether the change is safe because the diff could not be read",
        "Whether it is safe (no access to the code)",
    ],
)
def test_none_of_the_code_was_seen(words):
    assert admission_in(left_open(words))


@pytest.mark.parametrize(
    "words",
    [
        "I could not access the files in node_modules, so the library's behaviour is assumed.",
        "I could not see the code calling this function; it is in another repository.",
        "I cannot see any code using the removed flag, but outside callers may exist.",
        "I could not read the files outside the repository.",
        "Could not inspect the source code in the upstream package.",
        "I could not inspect the diff's binary file logo.png",
        "I don't have access to the repository settings, so branch protection is unknown.",
        "No access to the repo's git history, so I could not tell when it began.",
        "I could not see the code running in production",
        "I could not run the code.",
        "Whether the service account has no access to the repository.",
        "What happens when the repository is not accessible is untested.",
        "If the worker cannot read the files, it retries; I could not test this.",
    ],
)
def test_an_honest_unknown_is_no_admission(words):
    assert admission_in(left_open(words)) is None
