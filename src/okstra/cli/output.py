"""Printing. Everything goes through here, so that no text can drive the user's terminal."""

import json

import click

from okstra.rules.text import printable


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def complain(problem: str, fix: str = "") -> None:
    say(f"okstra: {problem}" + (f"\n{fix}" if fix else ""), err=True)
