"""A `command` provider that follows a script, and logs each call. See `scripted.py` for the steps.

The tests start it thousands of times. Importing `json`, `re`, `pathlib` and `subprocess` would make each start cost
three times as much, so it does without them.
"""

# ruff: noqa: PTH109, PTH118, PTH120, PTH123
import _json
import fcntl
import os
import sys
import time
from itertools import islice

IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ


class PlainJson:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def load(path):
    with open(path, encoding="utf-8") as file:
        return _json.make_scanner(PlainJson)(file.read(), 0)[0]


def dumps(value):
    encode = _json.make_encoder(None, None, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0))


def logged_turn(log, call):
    """Log the call, and count how often this worker has had that kind before."""
    with open(log, "a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        turn = sum(line.startswith(dumps({"worker": call["worker"], "call": call["call"]})[:-1]) for line in file)
        file.write(dumps(call) + "\n")
    return turn


def pick(steps, turn, prompt):
    matching = [step for step in steps if "when" in step and step["when"] in prompt]
    ordered = [step for step in steps if "when" not in step]
    return matching[0] if matching else ordered[min(turn, len(ordered) - 1)]


def unshown_lines(prompt):
    """From each file in its folder, the first line of two words or more that the prompt does not show."""
    shown = "".join(prompt.split())
    for folder, folders, names in os.walk("."):
        folders[:] = sorted(set(folders) - {".git"})
        for path in filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(set(names) - {".git"}))):
            with open(path, "rb") as file:
                lines = file.read().decode(errors="replace").split("\n")
            for number, line in enumerate(lines, 1):
                words = "".join(letter if letter.isalnum() or letter == "_" else " " for letter in line).split()
                if len(words) > 1 and "".join(line.split()) not in shown:
                    yield {"path": os.path.normpath(path), "line": number, "quote": line.strip()[:200]}
                    break


def all_met(prompt):
    """In a final verification, a word on each item of the brief."""
    asked = prompt.partition("`briefItems`: one entry for each of these ids: ")[2].partition(". Judge")[0]
    ids = asked.partition(", which")[0].split(", ") if asked and "you are the last check" in prompt else []
    return {"briefItems": [{"id": name, "state": "met", "why": "It is there."} for name in ids]} if ids else {}


def answer_of(step, items):
    if "votes" in step:
        cast = [(item, vote) for item in items for words, vote in step["votes"].items() if words in item["title"]]
        return {"votes": list({item["id"]: {"id": item["id"], **vote} for item, vote in reversed(cast)}.values())}
    if "same_titles" in step:
        titles = dict.fromkeys(item["title"] for item in items)
        return {"groups": [[item["id"] for item in items if item["title"] == title] for title in titles]}
    if "translate" in step:
        return {"translations": [{"id": item["id"], "text": step["translate"].format(item["text"])} for item in items]}
    return step.get("answer")


def main(script, log):
    items_file = os.environ.get("OKSTRA_ITEMS")
    items = load(items_file)["items"] if items_file else []
    prompt = sys.stdin.buffer.read().decode()
    call = {"worker": os.environ["OKSTRA_WORKER"], "call": os.environ["OKSTRA_CALL"], "prompt": prompt, "items": items}
    turn = logged_turn(log, call | {"cwd": os.getcwd(), "env": dict(os.environ), "pid": os.getpid()})
    step = pick(load(script)[call["call"]], turn, prompt)
    if "shell" in step:
        os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", step["shell"]], os.environ, setsigdef=IGNORED_BY_PYTHON), 0)
    time.sleep(step.get("sleep", 0))
    answer = answer_of(step, items)
    if call["call"] in ("analyse", "critic") and isinstance(answer, dict):
        answer = {"examined": list(islice(unshown_lines(prompt), 5))} | all_met(prompt) | answer
    sys.stdout.buffer.write((step.get("text", "") if answer is None else dumps(answer)).encode())
    sys.stderr.buffer.write(step.get("stderr", "").encode())
    sys.stdout.flush()
    sys.stderr.flush()
    os.close(os.open(f"{os.path.dirname(log)}/{os.getpid()}.finished", os.O_CREAT))
    os._exit(step.get("exit", 0))  # at once, or a signal could still find it alive after it has "finished"


if __name__ == "__main__":
    main(*sys.argv[1:3])
