"""Every command, and the one handler that turns errors into text and exit codes."""

from collections.abc import Sequence
from contextlib import nullcontext
from pkgutil import resolve_name

import click
from click.exceptions import NoArgsIsHelpError

from engine.cli import exits
from engine.cli.printing import ask_for_password, print_json, warn
from engine.errors import PasswordNeededError, TieoutError, UsageError
from engine.version import __version__
from engine.workflow import setup

PASSWORD_TRIES = 3

# Under each heading of --help: a command or group, and where in engine.cli it is.
COMMANDS = {
    "Reconcile": {
        "app": "team.workbench:workbench",
        "demo": "runs.stored:demo",
        "run": "runs.run:run",
        "match": "runs.match:match",
        "inspect": "setup.inspect:inspect",
        "validate": "setup.documents:validate",
        "runs": "runs.stored:group",
    },
    "Work the exceptions": {
        "queue": "queue.decide:list_queue",
        "suggestions": "queue.suggestions:suggestions",
        "why": "queue.suggestions:why",
        "why-not": "queue.explain:why_not",
        "causes": "queue.explain:causes",
        "decide": "queue.decide:decide",
        "undo": "queue.decide:undo",
        "decisions": "queue.decide:decisions",
        "attachment": "queue.decide:attachment",
        "worksheet": "close.report:worksheet",
    },
    "Tune": {
        "tune": "queue.tune:tune",
        "chance": "queue.tune:chance",
        "learn": "queue.learn:learn",
        "changes": "queue.changes:changes",
        "back-test": "queue.changes:back_test",
    },
    "Report and audit": {
        "statement": "close.statement:statement",
        "aging": "close.aging:aging",
        "report": "close.report:report",
        "journal": "close.journal:journal",
        "period": "close.period:period",
        "accounts": "close.accounts:group",
        "audit": "close.audit:audit",
        "verify": "close.audit:verify",
        "notebook": "close.audit:notebook",
        "log": "close.log:log",
    },
    "The store": {
        "rules": "setup.documents:rule_sets",
        "templates": "setup.documents:templates",
        "maps": "setup.documents:maps",
        "queries": "setup.queries:group",
        "chart": "setup.chart:chart",
        "rates": "setup.rates:rates",
        "profile": "setup.profile:profile",
        "roll-ups": "setup.documents:roll_ups",
        "check": "close.log:check",
        "rekey": "close.log:rekey",
        "backup": "close.log:backup",
        "purge": "close.log:purge",
    },
    "A team": {
        "tenants": "team.people:tenants",
        "members": "team.people:members",
        "tokens": "team.people:tokens",
        "jobs": "team.jobs:group",
        "positions": "team.positions:group",
        "serve": "team.serve:serve",
    },
}
_PLACES = {name: place for commands in COMMANDS.values() for name, place in commands.items()}


class Commands(click.Group):
    """Loads only the command that is wanted, since loading the rest would slow every start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in _PLACES else _PLACES:  # A slip is told the nearest of all.
            self.add_command(resolve_name(f"engine.cli.{_PLACES[name]}"), name)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            found = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(heading):
                formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in found if each])


@click.group(cls=Commands, invoke_without_command=True, context_settings={"max_content_width": 110})
@click.version_option(__version__, message="tieout %(version)s", help="Show the version.")
@click.pass_context
def tieout(context: click.Context) -> None:
    """Reconcile files by rules. Every row that does not match gets a reason."""
    if context.invoked_subcommand is None:
        print(context.get_help())


def invoke(arguments: Sequence[str]) -> int:
    """Runs one command line and gives its exit code."""
    try:
        return _asking_for_passwords(arguments) or exits.DONE
    except click.Abort:
        warn("Interrupted.")
        return exits.INTERRUPTED
    except NoArgsIsHelpError as listing:
        warn(listing.format_message())
        return exits.BAD_INPUT
    except click.ClickException as error:
        return _refuse(UsageError(f"{error.format_message()} See --help."), arguments)
    except TieoutError as error:
        return _refuse(error, arguments)


def _asking_for_passwords(arguments: Sequence[str]) -> int | None:
    """A locked file stops a command before it stores a run. At a terminal it starts again, unlocked."""
    typed: list[tuple[str, str]] = []
    while True:
        try:
            with setup.using_passwords([password for _, password in typed]) if typed else nullcontext():
                code: int | None = tieout.main(arguments, prog_name="tieout", standalone_mode=False)
                return code
        except PasswordNeededError as locked:
            tries = sum(file == locked.file for file, _ in typed)
            if tries == PASSWORD_TRIES or not (password := ask_for_password(locked.file, is_again=tries > 0)):
                raise
            typed.append((locked.file, password))


def _refuse(error: TieoutError, arguments: Sequence[str]) -> int:
    # The arguments are searched as given, since a usage error means that they were never parsed.
    if "--json" in arguments:
        print_json({"error": {"code": error.code, "message": str(error)}})
    else:
        warn(f"{error.code}: {error}")
    return exits.BAD_INPUT
