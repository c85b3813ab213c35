import click

from okstra.cli.output import say, say_wrapped

_HOW_TO_CALL = {"claude": "In Claude Code, type /okstra-run", "codex": "In Codex, type $okstra-run"}


@click.command("install", epilog="Example: okstra install --host claude")
@click.option("--host", "hosts", type=click.Choice(list(_HOW_TO_CALL)), multiple=True, help="Only for this agent.")
@click.option("--uninstall", is_flag=True, help="Remove the skills.")
def command(hosts: tuple[str, ...], uninstall: bool) -> None:
    """Add okstra's skills to Claude Code and Codex.

    They go into ~/.claude/skills and ~/.agents/skills. Run it again after an upgrade. A file that you have edited is
    neither overwritten nor removed.
    """
    import shutil

    from okstra.hosts import skills

    chosen = list(dict.fromkeys(hosts or _HOW_TO_CALL))
    changes = (skills.uninstall if uninstall else skills.install)(chosen)
    for path, result in changes:
        say(f"{result:10} {path}", tone="warn" if result == "kept" else "neutral")
    if any(change.result == "kept" for change in changes):
        say()
        say_wrapped("A file is kept if you edited it." + ("" if uninstall else " Delete it to get okstra's version."))
    if not uninstall:
        say("".join(f"\n{_HOW_TO_CALL[host]} and your question." for host in chosen))
        if not shutil.which("okstra"):
            say("The skills run `okstra`, which is not on your PATH yet.", tone="warn")
