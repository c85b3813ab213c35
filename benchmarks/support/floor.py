"""The least that a run must do, with none of okstra's code: the floor under its figures.

It loads the same libraries, asks git what is uncommitted, keeps a copy of the code, looks that over after each batch of
calls, and writes each call's files and journal lines. It checks nothing, has no watchdog, and draws no report.
"""

import asyncio
import gc
import os
import subprocess
from pathlib import Path

gc.disable()

import click  # noqa: E402
import jinja2  # noqa: E402
import pydantic  # noqa: E402

FOLDER = Path.home() / "floor"
IN_COPY = {**os.environ, "GIT_INDEX_FILE": str(FOLDER / "index"), "GIT_WORK_TREE": str(FOLDER / "copy")}
AGENT = ["sh", "-c", """cat >/dev/null; echo '{"title": "Weight is None"}'"""]
PROMPT = jinja2.Template("{{ question * 100 }}")


class Answer(pydantic.BaseModel):
    title: str


def git_at_once(*commands, env=IN_COPY):
    running = [subprocess.Popen(["git", *words.split()], env=env, stdout=subprocess.DEVNULL) for words in commands]
    assert not any(process.wait() for process in running)


def look_over():
    git_at_once("update-index --refresh", "ls-files --others --directory")


async def call(pace, name, journal):
    prompt, log = FOLDER / f"{name}.md", FOLDER / f"{name}.log"
    prompt.write_text(PROMPT.render(question="Why does checkout fail? "))
    (FOLDER / f"{name}.schema").write_text("{}")
    journal.write(f"{name} begun\n".encode())
    with prompt.open() as stdin, log.open("w") as stdout, (FOLDER / f"{name}.stderr").open("w") as stderr:
        await (await asyncio.create_subprocess_exec(pace, *AGENT, stdin=stdin, stdout=stdout, stderr=stderr)).wait()
    answer = Answer.model_validate_json(log.read_bytes()).model_dump_json()
    for kind in ("result", "audit"):
        (FOLDER / f"{name}.{kind}").write_text(answer)
    journal.write(f"{answer}\n".encode())
    os.fsync(journal.fileno())


async def run(pace, workers):
    with (FOLDER / "journal").open("ab", buffering=0) as journal:
        for step, calls in enumerate((workers, 1, workers, 1)):
            await asyncio.gather(*(call(pace, f"{step}-{number}", journal) for number in range(calls)))
            look_over()


@click.command()
@click.argument("pace")
@click.argument("workers", type=int)
def main(pace, workers):
    git_at_once("--no-optional-locks status --porcelain --untracked-files=all", env=os.environ)
    if FOLDER.exists():
        look_over()
    else:
        (FOLDER / "copy").mkdir(parents=True)
        git_at_once("read-tree --reset -u HEAD")
    asyncio.run(run(pace, workers))
    gc.freeze()


main()
