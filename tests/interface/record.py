"""Describes the public interface of the installed `onmyradar`, one fact a line.

For a release, run this with that release's Python, and never edit the result:

    python tests/interface/record.py > tests/interface/releases/VERSION.txt
"""

import ast
import inspect
import os
import re
import tempfile
from dataclasses import is_dataclass
from enum import Enum
from functools import partial, reduce
from importlib import import_module
from pathlib import Path

import click
import django
from django.apps import apps
from django.urls import get_resolver
from pydantic import BaseModel

import onmyradar

PACKAGE = Path(onmyradar.__file__).parent
NOT_PUBLIC = {"web", "cli", "migrations", "__main__"}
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
            found[f"{name} {argument}"] = _input(schema["type"], is_required, schema.get("enum", ()))
    return found


def _input(shape, is_required, choices):
    return f"{shape} {'required' if is_required else 'optional'} {'|'.join(choices)}".strip()


def settings():
    """The variables that the source looks up. One that only a message mentions does not count."""
    nodes = (node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    firsts = (node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args)
    texts = {str(first.value) for first in firsts if isinstance(first, ast.Constant)}
    return dict.fromkeys(filter(SETTING.fullmatch, texts), "")


def tables():
    return {model._meta.db_table: "" for model in apps.get_models(include_auto_created=True)}


SECTIONS = {section.__name__: section for section in (routes, commands, settings, tools, tables)}


def public_modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        if not NOT_PUBLIC.intersection(parts):
            yield import_module(".".join(parts).removesuffix(".__init__"))


def defined_names(module):
    """What a module defines, not what it imports. A class's members follow it, as `Class.member`."""
    return list(_names_in(ast.parse(Path(module.__file__).read_bytes()).body, module))


def _names_in(statements, holder):
    for statement in statements:
        for name in _bound_by(statement):
            if name.startswith("_") or name == "Meta" or _is_field(holder, name):
                continue
            yield name
            if isinstance(statement, ast.ClassDef):
                yield from (f"{name}.{member}" for member in _names_in(statement.body, getattr(holder, name)))


def _bound_by(statement):
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        targets = getattr(statement, "targets", None) or [statement.target]
        return [name.id for name in names if any(name in ast.walk(target) for target in targets)]
    return []


def _is_field(holder, name):
    """Migrations answer for a model's fields, and the constructor for a dataclass's or pydantic's."""
    if hasattr(holder, "_meta"):
        return name in {field.name for field in (*holder._meta.fields, *holder._meta.many_to_many)}
    if _is_pydantic(holder):
        return name in holder.model_fields
    return is_dataclass(holder) and name in holder.__dataclass_fields__


def _is_pydantic(thing):
    return inspect.isclass(thing) and issubclass(thing, BaseModel)


def look_up(module, name):
    return reduce(getattr, name.split("."), module)


def describe(thing):
    """`value` stands for a constant or a property."""
    if inspect.isclass(thing):
        return f"class{_signature(thing)}" if _has_own_constructor(thing) else "class"
    if isinstance(thing, partial) or (callable(thing) and inspect.isroutine(inspect.unwrap(thing))):
        return f"{'async ' if inspect.iscoroutinefunction(thing) else ''}def{_signature(thing)}"
    return "value"


def _has_own_constructor(cls):
    if issubclass(cls, Enum) or getattr(cls, "_is_protocol", False):
        return False
    if _is_pydantic(cls):
        return True
    ours = [base for base in cls.__mro__ if base.__module__.startswith("onmyradar")]
    return any({"__init__", "__new__"} & set(vars(base)) for base in ours)


def _signature(function):
    bare = [
        inspect.Parameter(each.name, each.kind, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def names(module):
    found = {}
    for name in defined_names(module):
        thing = look_up(module, name)
        found[name] = describe(thing)
        # Callers rely on a base, for its methods and in `except`.
        for base in thing.__bases__ if inspect.isclass(thing) else ():
            is_ours = base.__module__.startswith("onmyradar") and not base.__name__.startswith("_")
            if is_ours or issubclass(base, Exception):
                found[f"{name} extends {base.__module__}:{base.__qualname__}"] = ""
    return found


def as_text(sections):
    lines = []
    for title, facts in sections.items():
        lines += [f"[{title}]", *(f"{key} = {value}" if value else key for key, value in facts.items()), ""]
    return "\n".join(lines)


def from_text(text):
    sections = {}
    for block in text.strip().split("\n\n"):
        title, *lines = block.splitlines()
        sections[title.strip("[]")] = {key: value for key, _, value in (line.partition(" = ") for line in lines)}
    return sections


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ONMYRADAR_HOME=home, DJANGO_SETTINGS_MODULE="onmyradar.settings")
        django.setup()
        record = {title: dict(sorted(section().items())) for title, section in SECTIONS.items()}
        record |= {module.__name__: found for module in public_modules() if (found := names(module))}
        print(as_text(record), end="")
