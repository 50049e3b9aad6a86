"""`tieout profile`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from click import command, option

from engine.cli.inputs import parse_amount
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_json, print_table
from engine.errors import UsageError
from engine.workflow import setup

_LISTS = ("labels", "write_off_limits")


@command()
@option("--business-name", help="The name on reports.")
@option("--business-type", help="Such as retail or hospital.")
@option("--business-group", help="The group that it belongs to.")
@option(
    "--label", multiple=True, metavar="WORD=LABEL", help="Your word for a source, stage, role or location."
)
@option("--write-off-limit", type=parse_amount, metavar="AMOUNT", help="The most for any one item.")
@option(
    "--limit-in",
    multiple=True,
    metavar="CODE=AMOUNT",
    help="One currency's own write-off limit. CODE= takes it away.",
)
@option("--retention-days", type=int, help="How long a workbook stays in the store.")
@option(
    "--overdue-notes/--no-overdue-notes",
    default=None,
    help="Preparing needs a comment on every overdue item.",
)
@json_option
@with_store
def profile(
    store: StoreOptions,
    business_name: str | None,
    business_type: str | None,
    business_group: str | None,
    label: Sequence[str],
    write_off_limit: Decimal | None,
    limit_in: Sequence[str],
    retention_days: int | None,
    overdue_notes: bool | None,
    as_json: bool,
) -> None:
    """Show the business's profile, labels and policies, after changing those that are given."""
    caller = store.caller()
    current = setup.load_profile(caller)
    given: dict[str, Any] = {
        "business_name": business_name,
        "business_type": business_type,
        "business_group": business_group,
        "labels": _relabelled(current.labels, label) if label else None,
        "write_off_limit": write_off_limit,
        "write_off_limits": _limits(current.write_off_limits, limit_in) if limit_in else None,
        "retention_days": retention_days,
        "overdue_notes": overdue_notes,
    }
    if changes := {name: value for name, value in given.items() if value is not None}:
        setup.save_profile(caller, current := replace(current, **changes))
    settings = [(name.replace("_", " "), getattr(current, name)) for name in given if name not in _LISTS]
    settings += [(f"write off limit in {code}", each) for code, each in current.write_off_limits.items()]
    labels = [(f"label for {word}", text) for word, text in current.labels.items()]
    print_json(current) if as_json else print_table(("Setting", "Value"), settings + labels)


def _limits(limits: Mapping[str, Decimal], given: Sequence[str]) -> dict[str, Decimal]:
    changed = {code: str(each) for code, each in limits.items()}
    for code, equals, text in (each.partition("=") for each in given):
        if not equals:
            raise UsageError("--limit-in takes CODE=AMOUNT, such as JPY=15000.")
        changed[code.upper()] = text
    return {code: parse_amount(text) for code, text in changed.items() if text}


def _relabelled(labels: Mapping[str, str], given: Sequence[str]) -> dict[str, str]:
    """An empty label takes the word's label away."""
    changed = dict(labels)
    for word, equals, text in (each.partition("=") for each in given):
        if not (word and equals):
            raise UsageError("--label takes WORD=LABEL, such as location=Store.")
        changed[word] = text
    return {word: text for word, text in changed.items() if text}
