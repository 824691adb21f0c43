"""Describes the public interface of the installed `onmyradar`, one fact a line.

For a release, run this with that release's Python, and never edit the result:

    python tests/interface/record.py > tests/interface/releases/VERSION.txt
"""

import ast
import os
import re
import tempfile
from importlib import import_module
from pathlib import Path

import click
import django
from django.apps import apps
from django.urls import get_resolver

import onmyradar
from onmyradar import clients

PACKAGE = Path(onmyradar.__file__).parent
SETTING = re.compile(r"ONMYRADAR_\w+|DATABASE_URL|CLAUDE_CONFIG_DIR")


def routes(resolver=None, prefix="", namespace=""):
    found = {}
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = f"{prefix}{entry.pattern}"
        if hasattr(entry, "url_patterns"):
            found |= routes(entry, pattern, f"{entry.namespace}:" if entry.namespace else namespace)
        else:
            found[f"{namespace}{entry.name} /{pattern}"] = ""
    return found


def commands(command=None, name="onmyradar"):
    command = command or import_module("onmyradar.cli.commands").onmyradar
    found = {name: ""}
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        shape = "flag" if getattr(parameter, "is_flag", False) else "value"
        if parameter.multiple or parameter.nargs == -1:
            shape = "values"
        facts = _input(shape, parameter.required, getattr(parameter.type, "choices", ()))
        if parameter in arguments:
            found[f"{name} <{arguments.index(parameter) + 1}:{parameter.name}>"] = facts
        else:
            found |= {f"{name} {flag}": facts for flag in parameter.opts + parameter.secondary_opts}
    for inner_name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{name} {inner_name}")
    return found


def tools():
    found = {}
    for name, tool in import_module("onmyradar.mcp.registry").TOOLS.items():
        found[name] = ""
        for argument, schema in tool.schema["properties"].items():
            is_required = argument in tool.schema["required"]
            found[f"{name} {argument}"] = _input(
                schema["type"], is_required, schema.get("enum", ())
            )
    return found


def _input(shape, is_required, choices):
    return f"{shape} {'required' if is_required else 'optional'} {'|'.join(choices)}".strip()


def settings():
    """The variables that the source looks up. One that only a message mentions does not count."""
    nodes = (
        node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    )
    firsts = (node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args)
    texts = {str(first.value) for first in firsts if isinstance(first, ast.Constant)}
    texts |= {client.folder_variable for client in clients.BY_NAME.values()}
    return dict.fromkeys(filter(SETTING.fullmatch, texts), "")


def tables():
    return {model._meta.db_table: "" for model in apps.get_models(include_auto_created=True)}


SECTIONS = {section.__name__: section for section in (routes, commands, settings, tools, tables)}


def as_text(sections):
    lines = []
    for title, facts in sections.items():
        lines += [
            f"[{title}]",
            *(f"{key} = {value}" if value else key for key, value in facts.items()),
            "",
        ]
    return "\n".join(lines)


def from_text(text):
    sections = {}
    for block in text.strip().split("\n\n"):
        title, *lines = block.splitlines()
        sections[title.strip("[]")] = {
            key: value for key, _, value in (line.partition(" = ") for line in lines)
        }
    return sections


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ONMYRADAR_HOME=home, DJANGO_SETTINGS_MODULE="onmyradar.settings")
        django.setup()
        record = {title: dict(sorted(section().items())) for title, section in SECTIONS.items()}
        print(as_text(record), end="")
