"""Prints the rows that a command lists, as lines or as JSON."""

import json
from collections.abc import Callable
from typing import Any

import click

from onmyradar.cli.startup import print_safely

Row = dict[str, Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")


def print_listing(
    rows: list[Row], line: Callable[[Row], str], *, as_json: bool, empty: str
) -> None:
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif rows or empty:
        print_safely("\n".join(map(line, rows)) or empty)
