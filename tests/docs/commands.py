"""The command line's reference, made from what `--help` is made from."""

from functools import cache
from inspect import cleandoc

import click

from engine.cli.app import COMMANDS, tieout
from tests.docs.markdown import table

SHARED = ("--db", "--tenant", "--actor", "--json")
VALUES = {"integer": "N", "float": "N", "Path": "PATH"}


@cache
def commands():
    """Every command and group by its whole name, each group before its commands."""

    def under(group, path):
        for name in group.list_commands(None) if isinstance(group, click.Group) else ():
            yield f"{path} {name}", (command := group.get_command(None, name))
            yield from under(command, f"{path} {name}")

    found = dict(under(tieout, "tieout"))
    return dict(sorted(found.items()))


def command_list():
    lines = [
        (heading, ", ".join(f"[`{name}`](#tieout-{name})" for name in sorted(names)))
        for heading, names in COMMANDS.items()
    ]
    return table(["for", "commands"], lines)


def command_details():
    return "\n\n".join(part for name, command in commands().items() for part in _section(name, command))


def shared_options():
    shared = [each for each in commands()["tieout run"].params if each.opts[0] in SHARED]
    return table(["option", "meaning"], map(_line, shared))


def _section(name, command):
    yield f"{'#' * (name.count(' ') + 2)} {name}"
    yield cleandoc(command.help or "")
    # Arguments come first, in the order in which they are given.
    own = sorted((each for each in command.params if each.opts[0] not in SHARED), key=_is_option)
    if own:
        yield table(["takes", "meaning"], map(_line, own))


def _is_option(parameter):
    return parameter.param_type_name == "option"


def _line(parameter):
    notes = [parameter.help, _is_option(parameter) and parameter.required and "Required."]
    if getattr(parameter, "show_default", False):
        notes.append(f"Default: `{parameter.default}`.")
    return f"`{_as_typed(parameter)}`", " ".join(filter(None, notes))


def _as_typed(parameter):
    choices = "|".join(getattr(parameter.type, "choices", ()))
    if not _is_option(parameter):
        name = (parameter.metavar or choices or parameter.name.upper()) + "..." * (parameter.nargs == -1)
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    value = parameter.metavar or choices or VALUES.get(parameter.type.name.partition(" ")[0], "TEXT")
    return names if parameter.is_flag else f"{names} {value}"
