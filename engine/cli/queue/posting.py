"""The options of `tieout decide post`, and the rule that it offers."""

from collections.abc import Sequence
from decimal import Decimal

from click import option

from engine import rules, workflow
from engine.cli.printing import print_done, say, warn
from engine.errors import UsageError
from engine.workflow import accounts, setup

to_option = option("--to", metavar="ACCOUNT", help="For post: the account, by its code or its name.")
splits_option = option(
    "--split",
    "splits",
    multiple=True,
    metavar="ACCOUNT=PCT",
    help="For post: a share, in place of --to. Repeatable.",
)
tax_option = option("--tax", metavar="PCT", help="For post: the rate of the tax inside the amount.")
tax_code_option = option("--tax-code", help="For post: the ledger's name for that rate.")
dimensions_option = option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="NAME=VALUE",
    help="For post: such as location=Leeds. Repeatable.",
)
save_rule_option = option("--save-rule", is_flag=True, help="For post: save the rule that is on offer.")


def posting_from(
    to: str | None,
    splits: Sequence[str],
    tax: str | None,
    tax_code: str | None,
    dimensions: Sequence[str],
) -> "rules.Document | None":
    named = [_pair(each, "--dimension NAME=VALUE", each.find("=")) for each in dimensions]
    if len({name.casefold() for name, _ in named}) < len(named):
        raise UsageError("A dimension is given twice. Give each one value.")
    shares = [_pair(each, "--split ACCOUNT=PCT", each.rfind("=")) for each in splits]
    posting = {
        "account": to and to.strip(),
        "splits": [{"account": account, "pct": _pct("--split", pct)} for account, pct in shares],
        "tax_pct": tax and _pct("--tax", tax),
        "tax_code": tax_code,
        "dimensions": dict(named),
    }
    return {key: value for key, value in posting.items() if value} or None


def offer_rule(caller: "workflow.Caller", run: str, save: bool, as_json: bool) -> None:
    """After a posting. Beside JSON it goes to stderr."""
    tell = warn if as_json else say
    if (offer := accounts.rule_offer(caller, run)) and save:
        tell(f"{offer.sentence} {_saved(accounts.accept_rule_offer(caller, run))}")
    elif offer:
        tell(f"{offer.sentence} To save it: `tieout decide {run} post --save-rule`.")
    elif save:
        warn(accounts.NO_OFFER)


def save_offered_rule(caller: "workflow.Caller", run: str, as_json: bool) -> None:
    saved = accounts.accept_rule_offer(caller, run)
    document = {"rule_set": saved.name, "version": saved.version, "rule": saved.body["postings"][-1]}
    print_done(_saved(saved), document, as_json)


def _saved(saved: "setup.Saved") -> str:
    return (
        f"Saved the rule {saved.body['postings'][-1]['name']!r} in version {saved.version} of the stored "
        f"rule set {saved.name}. It takes rows from that rule set's next run on."
    )


def _pair(text: str, usage: str, at: int) -> tuple[str, str]:
    if at < 0 or not all(pair := (text[:at].strip(), text[at + 1 :].strip())):
        raise UsageError(f"Write {usage}, and not {text!r}.")
    return pair


def _pct(flag: str, typed: str) -> int | float:
    pct: Decimal = setup.typed_number(f"{flag}, in %", typed)
    return rules.json_number(pct)
