"""A `command` provider that follows a script, and logs each call. See `scripted.py` for the steps."""

import fcntl
import json
import os
import re
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path


def logged_turn(log, call):
    """Log the call, and count how often this worker has had that kind before."""
    with log.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        turn = sum(line.startswith(json.dumps({"worker": call["worker"], "call": call["call"]})[:-1]) for line in file)
        file.write(json.dumps(call) + "\n")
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
        for path in (Path(folder, name) for name in sorted(names) if name != ".git"):
            lines = path.read_bytes().decode(errors="replace").split("\n") if path.is_file() else []
            for number, line in enumerate(lines, 1):
                if re.search(r"\w\W+\w", line) and "".join(line.split()) not in shown:
                    yield {"path": str(path), "line": number, "quote": line.strip()[:200]}
                    break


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
    items = json.loads(Path(items_file).read_bytes())["items"] if items_file else []
    prompt = sys.stdin.buffer.read().decode()
    call = {"worker": os.environ["OKSTRA_WORKER"], "call": os.environ["OKSTRA_CALL"], "prompt": prompt, "items": items}
    turn = logged_turn(log, call | {"cwd": str(Path.cwd()), "env": dict(os.environ), "pid": os.getpid()})
    step = pick(json.loads(script.read_bytes())[call["call"]], turn, prompt)
    if "shell" in step:
        subprocess.run(step["shell"], shell=True, check=False)
    time.sleep(step.get("sleep", 0))
    answer = answer_of(step, items)
    if call["call"] in ("analyse", "critic") and isinstance(answer, dict):
        answer = {"examined": list(islice(unshown_lines(prompt), 5))} | answer
    sys.stdout.buffer.write((step.get("text", "") if answer is None else json.dumps(answer)).encode())
    sys.stderr.buffer.write(step.get("stderr", "").encode())
    sys.stdout.flush()
    sys.stderr.flush()
    log.with_name(f"{os.getpid()}.finished").touch()
    os._exit(step.get("exit", 0))  # at once, or a signal could still find it alive after it has "finished"


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
