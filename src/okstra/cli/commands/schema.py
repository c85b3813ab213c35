import click

from okstra.cli.output import say_json


@click.command("schema", epilog="Example: okstra schema record")
@click.argument("name", type=click.Choice(["record", "run-manifest", "task-manifest", "response"]), default="record")
def command(name: str) -> None:
    """Print the JSON Schema of the record or a manifest."""
    from okstra.run.reports import json_schema

    say_json(json_schema(name))
