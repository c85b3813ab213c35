"""The real command tree, for holding help, docs and promises against it."""

import re
import shlex
from itertools import takewhile

import click

from okstra.cli.root import okstra

_SHELL = re.compile(r"[|&;<>()]+")


def every_command(context=None):
    """A context for each command and subcommand, in the order of their names."""
    context = context or root()
    for name in context.command.list_commands(context):
        child = click.Context(context.command.get_command(context, name), parent=context, info_name=name)
        yield child
        if isinstance(child.command, click.Group):
            yield from every_command(child)


def root():
    return click.Context(okstra, info_name="okstra", terminal_width=78, **okstra.context_settings)


def flags_of(command):
    return [
        flag for each in command.params if isinstance(each, click.Option) for flag in each.opts + each.secondary_opts
    ]


def invocations(line):
    """The arguments of each `okstra` in a line of shell."""
    for start in re.finditer(r"(?:^|[|&;(]\s*|^\$ )okstra(?= )", line):
        words = shlex.shlex(line[start.end() :], posix=True, punctuation_chars=True)
        words.whitespace_split = True
        yield list(takewhile(lambda word: not _SHELL.fullmatch(word), words))


def parse(args, *, whole=True):
    """Raises click's own error unless the commands, flags and choices exist. Nothing is run.

    A mention in prose need not be `whole`: it may lack what is required, or end with a flag's bare name.
    """
    context = root()
    while isinstance(context.command, click.Group) and args and not args[0].startswith("-"):
        name, *args = args
        if not (command := context.command.get_command(context, name)):
            raise click.UsageError(f"There is no command {name}.")
        context = click.Context(command, parent=context, info_name=name)
    try:
        values, rest, _ = context.command.make_parser(context).parse_args(list(args))
    except click.BadOptionUsage:
        if whole:
            raise
        return context
    if rest:
        raise click.UsageError(f"Left over: {rest}")
    for each in context.command.params:
        _check(each, values.get(each.name), context, whole)
    return context


def _check(parameter, value, context, whole):
    if isinstance(value, str) and not (value.isupper() or isinstance(parameter.type, click.Path | click.File)):
        parameter.type.convert(value, parameter, context)
    if whole and parameter.required and not isinstance(value, str | list | tuple):
        raise click.MissingParameter(ctx=context, param=parameter)
