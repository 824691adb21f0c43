"""Says where today's interface would break a program that was written against a recorded one."""

import ast
from importlib import import_module
from pkgutil import resolve_name

from tests.interface import record


def breaks_in(title, recorded):
    if title in record.SECTIONS:
        return section_breaks(recorded, record.SECTIONS[title]())
    return module_breaks(recorded, import_module(title))


def section_breaks(recorded, today):
    found = [f"{key} is gone" for key in recorded if key not in today]
    for key, facts in today.items():
        if recorded.get(key) and not _takes_the_same_input(recorded[key], facts):
            found.append(f"{key} was `{recorded[key]}` and is `{facts}`")
        elif key not in recorded and "required" in facts.split() and key.rpartition(" ")[0] in recorded:
            found.append(f"{key} is new and required")
    return found


def _takes_the_same_input(old, new):
    old_shape, old_need, *old_choices = old.replace("|", " ").split()
    new_shape, new_need, *new_choices = new.replace("|", " ").split()
    has_fewer_choices = new_choices and not (old_choices and set(old_choices) <= set(new_choices))
    return old_shape == new_shape and new_need in (old_need, "optional") and not has_fewer_choices


def module_breaks(recorded, module):
    found = []
    for key, old in recorded.items():
        name, _, base = key.partition(" extends ")
        try:
            thing = record.look_up(module, name)
        except AttributeError:
            found.append(f"{name} is gone")
            continue
        if base and not issubclass(thing, resolve_name(base)):
            found.append(f"{name} no longer extends {base}")
        elif not base and not _takes_the_same_calls(old, record.describe(thing)):
            found.append(f"{name} was `{old}` and is `{record.describe(thing)}`")
    return found


def _takes_the_same_calls(old, new):
    if old == "value" and new.startswith("class"):  # A type alias became a class.
        return True
    if old.partition("(")[0] != new.partition("(")[0]:
        return False
    if "(" not in old:
        return True
    if "(" not in new:
        return False
    before = _Parameters(old)
    now = _Parameters(new)
    return (
        now.by_position[: len(before.by_position)] == before.by_position
        and before.by_name <= now.by_name
        and now.required <= before.required
        and before.takes_any_name <= now.takes_any_name
    )


class _Parameters:
    def __init__(self, description):
        signature = description[description.index("(") :]
        parsed = ast.parse(f"def f{signature}: pass").body[0].args
        positional = [each.arg for each in parsed.posonlyargs + parsed.args]
        keywords = zip(parsed.kwonlyargs, parsed.kw_defaults, strict=True)
        self.by_position = [*positional, "*"] if parsed.vararg else positional
        self.by_name = {each.arg for each in parsed.args + parsed.kwonlyargs}
        self.required = set(positional[: len(positional) - len(parsed.defaults)])
        self.required |= {each.arg for each, default in keywords if default is None}
        self.takes_any_name = parsed.kwarg is not None
