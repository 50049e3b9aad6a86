"""Every command, and the one handler that turns errors into text and exit codes."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from engine.cli import exits
from engine.cli.printing import print_json, say, warn
from engine.errors import TieoutError, UsageError
from engine.version import __version__

# Each command or group in the order of --help, with the module of engine.cli that has it and its name there.
COMMANDS = {
    "app": ("workbench", "workbench"),
    "demo": ("runs", "demo"),
    "run": ("run", "run"),
    "match": ("match", "match"),
    "inspect": ("inspect", "inspect"),
    "validate": ("validate", "validate"),
    "report": ("report", "report"),
    "journal": ("report", "journal"),
    "audit": ("audit", "audit"),
    "verify": ("audit", "verify"),
    "notebook": ("audit", "notebook"),
    "queue": ("queue", "queue"),
    "decide": ("queue", "decide"),
    "undo": ("queue", "undo"),
    "decisions": ("queue", "decisions"),
    "attachment": ("queue", "attachment"),
    "tune": ("tune", "tune"),
    "chance": ("tune", "chance"),
    "changes": ("changes", "changes"),
    "back-test": ("changes", "back_test"),
    "why-not": ("explain", "why_not"),
    "causes": ("explain", "causes"),
    "profile": ("profile", "profile"),
    "log": ("log", "log"),
    "check": ("log", "check"),
    "purge": ("log", "purge"),
    "backup": ("log", "backup"),
    "serve": ("serve", "serve"),
    "roll-ups": ("roll_ups", "roll_ups"),
    "runs": ("runs", "runs"),
    "period": ("period", "period"),
    "worksheet": ("report", "worksheet"),
    "rules": ("documents", "rules"),
    "templates": ("documents", "templates"),
    "maps": ("documents", "maps"),
    "positions": ("positions", "positions"),
    "jobs": ("jobs", "jobs"),
    "tenants": ("team", "tenants"),
    "members": ("team", "members"),
    "tokens": ("team", "tokens"),
}


def application(wanted: str = "") -> typer.Typer:
    """With only the wanted command if there is one, since loading the rest would slow every start."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(tieout)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, attribute = COMMANDS[name]
        command = getattr(import_module(f"engine.cli.{module}"), attribute)
        app.add_typer(command) if isinstance(command, typer.Typer) else app.command(name)(command)
    return app


def tieout(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Reconcile files by rules. Every row that does not match gets a reason."""
    if version:
        say(f"tieout {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def invoke(arguments: Sequence[str]) -> int:
    """Runs one command line and gives its exit code."""
    app = application(*arguments[:1])
    try:
        code: int = app(arguments, prog_name="tieout", standalone_mode=False) or exits.DONE
    except typer.TyperException as error:
        return _refuse(UsageError(f"{error.format_message()} See --help."), arguments)
    except TieoutError as error:
        return _refuse(error, arguments)
    if code == exits.INTERRUPTED:
        warn("Interrupted.")
    return code


def _refuse(error: TieoutError, arguments: Sequence[str]) -> int:
    # The arguments are searched as given, since a usage error means that they were never parsed.
    if "--json" in arguments:
        print_json({"error": {"code": error.code, "message": str(error)}})
    else:
        warn(f"{error.code}: {error}")
    return exits.BAD_INPUT
