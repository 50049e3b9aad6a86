"""The arguments that name a rule set, its files and its date."""

import os
from collections.abc import Sequence
from datetime import date
from decimal import Decimal, InvalidOperation
from pathlib import Path

from click import BadParameter, argument, option

from engine import rules
from engine.cli.options import StoreOptions
from engine.errors import UsageError
from engine.workflow import setup


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadParameter(f"{text!r} is not a date like 2026-03-31.") from None


def parse_amount(text: str) -> Decimal:
    try:
        if (amount := Decimal(text)).is_finite() and abs(amount.adjusted()) < 20:
            return amount
    except InvalidOperation:
        pass
    raise BadParameter(f"{text!r} is not an amount like 25.00.")


rule_set_name_argument = argument(
    "name", metavar="RULESET", help="A rule set's file, or a stored one's name."
)
run_id_argument = argument("run", metavar="RUN", help="A run's id, the start of it, or 'latest'.")
files_option = option(
    "--file", "files", multiple=True, metavar="SOURCE=PATH", help="A source's file. Repeat it for each."
)
day_option = option(
    "--date", "day", type=parse_day, metavar="YYYY-MM-DD", help="The date that the run is for."
)
queries_option = option(
    "--query", multiple=True, metavar="SOURCE=NAME", help="A saved query that gives a source its rows."
)
first_day_option = option(
    "--from",
    "first_day",
    type=parse_day,
    metavar="YYYY-MM-DD",
    help="A query's first day. Left out, a run goes on from the last, and anything else from the 1st.",
)
dates_apart_option = option(
    "--dates-apart", is_flag=True, help="The files have no dates in common, and do belong together."
)


balance_option = option(
    "--balance",
    multiple=True,
    metavar="SOURCE=AMOUNT",
    help="A closing balance, such as books=7334.75 or 'books=EUR 120.00'. SOURCE=none takes one back.",
)
opening_option = option(
    "--opening",
    multiple=True,
    metavar="SOURCE=PATH",
    help="The items that were outstanding before the account's first run.",
)


rates_option = option(
    "--rates",
    type=Path,
    metavar="FILE",
    help="Exchange rates, in place of the stored table's. See `rates import`.",
)


def source_paths(files: Sequence[str], flag: str = "--file") -> dict[str, list[Path]]:
    given = _by_source(files, f"{flag} takes SOURCE=PATH, such as bank=statement.csv")
    # A shell leaves a ~ alone after an equals sign.
    return {source: [Path(os.path.expanduser(path)) for path in given[source]] for source in given}  # noqa: PTH111


def source_queries(queries: Sequence[str]) -> dict[str, str]:
    given = _by_source(queries, "--query takes SOURCE=NAME, such as books=cash-book")
    for source in (source for source, names in given.items() if len(names) > 1):
        raise UsageError(f"--query is given twice for {source}. A source has one query.")
    return {source: name for source, (name,) in given.items()}


def typed_balances(balances: Sequence[str]) -> dict[str, list[str]]:
    return _by_source(balances, "--balance takes SOURCE=AMOUNT, such as books=7334.75")


def _by_source(options: Sequence[str], usage: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for given in options:
        source, _, value = given.partition("=")
        if not (source and value):
            raise UsageError(f"{usage}, and was given {given!r}.")
        values.setdefault(source, []).append(value)
    return values


def is_path(rule_set: str) -> bool:
    return Path(rule_set).is_file() or rule_set.lower().endswith(".json")


def named_rule_set(store: StoreOptions, name: str) -> "rules.RuleSet":
    """For a file, the store is opened only if a template is neither beside it nor in the library."""
    if not is_path(name):
        return setup.stored_rule_set(store.caller(), name)

    return rules.load_rule_set(
        Path(name), lambda each: rules.library_templates().get(each) or _stored_template(store, each)
    )


def _stored_template(store: StoreOptions, name: str) -> "rules.Document | None":
    return {saved.name: saved.body for saved in setup.list_documents(store.caller(), "template")}.get(name)
