"""`tieout match`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from click import argument, command, option

from engine import rules
from engine.cli.inputs import (
    balance_option,
    dates_apart_option,
    day_option,
    opening_option,
    rates_option,
    source_paths,
    typed_balances,
)
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import say, warn
from engine.cli.results import deliver, detail_option, format_option, out_option, write_tables
from engine.cli.saving import write_document
from engine.cli.setup.inspect import (
    accept_unproved_option,
    answers_from,
    day_first_option,
    decimal_mark_option,
    minor_units_option,
    month_first_option,
    split_batches_option,
    year_first_option,
)
from engine.errors import UsageError
from engine.render.progress import progress_bar
from engine.workflow import runs

NOTHING_FOUND = (
    "Nothing pairs these rows better than chance would, so no run was stored. "
    "Check that these are the right two files, and see how each is read with `tieout inspect`."
)

per_file_option = partial(
    option,
    multiple=True,
    metavar="[SOURCE:]ANSWER",
    help="As for `inspect`, for whichever file asks. Put its source first, as in a:, to say which.",
)


@command()
@argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="[SOURCE=]FILE",
    help="Two or more files. Two with no names are the sources `a` and `b`.",
)
@option(
    "--account", default="", metavar="NAME", help="Save the rules for this account, or use those that it has."
)
@option("--save-rules", type=Path, metavar="FILE", help="Write the proposed rule set here.")
@day_option
@balance_option
@opening_option
@rates_option
@option("--books", metavar="SOURCE", help="Which source is the books, which take the journal's entries.")
@option("--dry-run", is_flag=True, help="Store nothing.")
@dates_apart_option
@out_option
@detail_option
@format_option
@json_option
@day_first_option
@month_first_option
@year_first_option
@decimal_mark_option
@minor_units_option
@per_file_option("--amount")
@per_file_option("--sign")
@per_file_option("--sheet")
@per_file_option("--leave-out")
@per_file_option("--only-account")
@split_batches_option
@accept_unproved_option
@with_store
def match(
    store: StoreOptions,
    paths: Sequence[str],
    account: str,
    save_rules: Path | None,
    day: date | None,
    balance: Sequence[str],
    opening: Sequence[str],
    rates: Path | None,
    books: str | None,
    dry_run: bool,
    dates_apart: bool,
    out: Path | None,
    detail: str,
    table_format: str,
    as_json: bool,
    day_first: bool,
    month_first: bool,
    year_first: bool,
    decimal: str | None,
    minor_units: str | None,
    amount: Sequence[str],
    sign: Sequence[str],
    sheet: Sequence[str],
    leave_out: Sequence[str],
    only_account: Sequence[str],
    split_batches: bool,
    accept_unproved: bool,
) -> None:
    """Reconcile files with no rule set: propose one from their values, and run it."""
    named = [_named_path(each) for each in paths]
    if len(named) < 2:
        raise UsageError("Give two or more files, as in `tieout match ledger.csv bank.csv`.")
    given = [(name, runs.read_file(path)) for name, path in named]
    answers = answers_from(day_first, month_first, year_first, decimal=decimal, minor_units=minor_units)
    answers |= {"unproved": "accept"} if accept_unproved else {}
    per_file = {
        "amount": amount,
        "sign": sign,
        "sheet": sheet,
        "leave_out": leave_out,
        "only_account": only_account,
    }
    if out:
        from engine.render.exports import check_folder

        check_folder(out, table_format, [path for _, path in named])
    proposal, warnings = None, []
    if account and (rule_set := runs.rule_set_of_account(store.caller(), account)):
        files, lines = runs.in_their_places(rule_set, given), [f"By the saved rule set {rule_set.name}."]
        rule_set = runs.accepting_unproved(rule_set) if accept_unproved else rule_set
        if answers.keys() - {"unproved"} or any(per_file.values()) or split_batches or books:
            warn("The account's saved rule set says what its files are, so the answers are not used.")
    else:
        files = runs.as_sources(given, answers)
        answers |= _by_source(files, per_file)
        answers |= {f"{source}:split_batches": "yes" for source in files if split_batches}
        proposal = runs.propose_for(files, answers, books, runs.rates_at_hand(store.caller, rates))
        warnings = runs.files_left_out(proposal, files) + [NOTHING_FOUND] * (not proposal.is_founded)
        files = {source: files[source] for source in proposal.document["sources"]}
        rule_set = _named(store, proposal.document, files, day, account, dry_run)
        lines = [*_sources_read(proposal.document, files, len(given) > 2), *_evidence(proposal.document)]
        if proposal.is_founded and not runs.has_roles(proposal.document):
            (_, (first, *_)), (other, (second, *_)) = files.items()
            lines.append(f"{first.name} is taken for the books. If {second.name} is, give --books {other}.")
        if not (dry_run or dates_apart):
            runs.check_periods(rule_set, files)
    if save_rules:
        write_document(save_rules, rule_set.document)
    dry_run = dry_run or NOTHING_FOUND in warnings
    if proposal and account and not dry_run:
        runs.save_proposal(store.caller(), rule_set)
    request = runs.RunRequest(
        rule_set,
        files,
        day,
        account,
        dry_run,
        dates_apart,
        without_history=bool(proposal),
        balances=typed_balances(balance),
        opening=source_paths(opening, "--opening"),
        rates=rates if rule_set.converts else None,
    )
    with progress_bar() as progress:
        result = runs.start_run(store.caller, request, progress).result.with_warnings(*warnings)
    write_tables(result, out, detail, table_format)
    if not as_json:
        say("\n".join([*lines, ""]))
    deliver(result, as_json)


def _named_path(given: str) -> tuple[str, Path]:
    """A file's own name may have an equals sign. A shell leaves a ~ alone after one."""
    name, _, path = given.partition("=")
    if path and re.fullmatch(r"\w[\w -]*", name) and not Path(given).exists():
        return name, Path(path).expanduser()
    return "", Path(given)


def _sources_read(document: "rules.Document", files: "runs.Files", are_listed: bool) -> Iterator[str]:
    for source, own in document["sources"].items():
        names = ", ".join(file.name for file in files[source])
        if are_listed:
            yield f"Source {source}: {names}"
        if account := own["template"].get("file", {}).get("account"):
            yield f"Of {names}, only the account {account} is read."


def _evidence(document: "rules.Document") -> Iterator[str]:
    stages = document["stages"]
    for place, stage in enumerate(stages, 1):
        if len(stages) > 1:
            yield f"\nStage {place}: {stage['label']}"
            yield from (f"  {each}" for each in stage.get("description", "").splitlines())
        yield from (f"Tier {n}: {t['name']}\n  {t['description']}" for n, t in enumerate(stage["tiers"], 1))
    if checks := document.get("checks"):
        yield "\n".join(["", *(f"Row check: {check['name']}" for check in checks)])


def _named(
    store: StoreOptions,
    document: "rules.Document",
    files: "runs.Files",
    day: date | None,
    account: str,
    dry_run: bool,
) -> "rules.RuleSet":
    """The proposed rules, named after their account, or else apart from every earlier run of other files."""
    if account:
        document = runs.labelled(document, files) | {"name": " ".join(account.split())}
    elif not dry_run:
        document = document | {"name": runs.name_for(store.caller(), document, files, day)}
    return rules.rule_set_from(document)


def _by_source(files: "runs.Files", options: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """`--amount a:Net` becomes the answer `a:amount`."""
    answers = {}
    for question, given in options.items():
        for answer in given:
            source = next((f"{each}:" for each in files if answer.startswith(f"{each}:")), "")
            answers[source + question] = answer.removeprefix(source)
    return answers
