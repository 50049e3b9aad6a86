"""Every command, and the one handler that turns errors into text and exit codes."""

from collections.abc import Sequence
from typing import Annotated

import typer

from engine.cli import exits
from engine.cli.audit import audit, notebook, verify
from engine.cli.changes import back_test, changes
from engine.cli.documents import commands_for
from engine.cli.explain import causes, why_not
from engine.cli.inspect import inspect
from engine.cli.jobs import jobs
from engine.cli.log import backup, check, log, purge
from engine.cli.match import match
from engine.cli.period import period
from engine.cli.positions import positions
from engine.cli.printing import print_json, say, warn
from engine.cli.profile import profile
from engine.cli.queue import attachment, decide, decisions, queue, undo
from engine.cli.report import journal, report, worksheet
from engine.cli.roll_ups import roll_ups
from engine.cli.run import run
from engine.cli.runs import demo, runs
from engine.cli.serve import serve
from engine.cli.team import members, tenants, tokens
from engine.cli.tune import chance, tune
from engine.cli.validate import validate
from engine.cli.workbench import workbench
from engine.errors import TieoutError, UsageError
from engine.version import __version__

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

app.command("app")(workbench)
app.command()(demo)
app.command()(run)
app.command()(match)
app.command()(inspect)
app.command()(validate)
app.command()(report)
app.command()(journal)
app.command()(audit)
app.command()(verify)
app.command()(notebook)
app.command()(queue)
app.command()(decide)
app.command()(undo)
app.command()(decisions)
app.command()(attachment)
app.command()(tune)
app.command()(chance)
app.command()(changes)
app.command()(back_test)
app.command()(why_not)
app.command()(causes)
app.command()(profile)
app.command()(log)
app.command()(check)
app.command()(purge)
app.command()(backup)
app.command()(serve)
app.command()(roll_ups)
app.add_typer(runs)
app.add_typer(period)
app.add_typer(worksheet)
app.add_typer(commands_for("rule_set", "rules"))
app.add_typer(commands_for("template", "templates"))
app.add_typer(commands_for("value_map", "maps"))
app.add_typer(positions)
app.add_typer(jobs)
app.add_typer(tenants)
app.add_typer(members)
app.add_typer(tokens)


@app.callback(invoke_without_command=True)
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
