"""An account's closing balances: what is known of them before a run, and giving them after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from engine.errors import UsageError
from engine.model.input_file import InputFile
from engine.model.money import Amounts, Money, decimal_text
from engine.model.progress import OnProgress
from engine.model.run import Run
from engine.pipeline.balances import NO_BALANCE, typed_balance
from engine.pipeline.summary.statements import closing_stated
from engine.rules.ruleset import RuleSet
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.statements import figures_of
from engine.workflow.history.parts import manifest_as_stored, stored_result
from engine.workflow.history.series import account_named, load_series, run_record, series_of
from engine.workflow.history.spans import DateRange, day_covered
from engine.workflow.runs.plan import balances_on
from engine.workflow.runs.storing import revise_run
from engine.workflow.runs.submission import Proofs, in_trial_balance

Written = dict[str, dict[str, str]]  # Balances as a manifest has them: by source, and then by currency.


@dataclass(frozen=True)
class KnownBalances:
    """By source, in the order that they count. `typed` is what these very files were given before."""

    currencies: tuple[str, ...]
    typed: Mapping[str, Amounts]
    trial_balance: Mapping[str, Amounts]
    stated: Mapping[str, Amounts]
    follows: date | None
    before: Mapping[str, Amounts]


def known_balances(
    caller: Caller, rule_set: RuleSet, account: str | None, day: date | None, proofs: Proofs
) -> KnownBalances:
    """What a run of these files would have to go on if nobody typed a balance. A new account is None."""
    with reading(caller) as tx:
        name = account_named(tx, rule_set.name, account or "")
        series = load_series(tx, rule_set.name, name)
        day = day or day_covered(series, _spans(proofs), date.today())
        previous = series.previous(day) if rule_set.carry_forward and account is not None else None
        replaced = series.runs.get(day) if account is not None else None
        typed = _typed_for(tx, run_record(tx, replaced.id), proofs) if replaced else {}
        trial = dict(in_trial_balance(tx, series, rule_set, name, day, proofs))
        closed = {}
        if previous and series.rolls_into(day, (span.first for span in _spans(proofs).values())):
            record = run_record(tx, previous.id)
            closed = balances_on(stored_result(caller, record).rule_set, figures_of(caller, record))
    before = _amounts(closed)
    sides = (side for stage in rule_set.stages if stage.statement for side in (stage.a, stage.b))
    stated = {side.source: closing_stated(proofs.get(side.source, ())) for side in sides if side.is_whole}
    totals = (proof.totals for source in rule_set.balanced_sources for proof in proofs.get(source, ()))
    codes = {code for amounts in (*totals, *stated.values(), *before.values()) for code in amounts}
    return KnownBalances(
        tuple(sorted(codes - {""})),
        _amounts(typed),
        _amounts(trial),
        stated,
        previous.day if previous else None,
        before,
    )


def _typed_for(tx: Transaction, replaced: RunRecord, proofs: Proofs) -> Written:
    """A revision keeps the typed balance of a source whose files are the same."""
    return {
        source: amounts
        for source, amounts in _typed(tx, replaced).items()
        if [file["sha256"] for file in replaced.files if file["source"] == source]
        == [proof.sha256 for proof in proofs.get(source, ())]
    }


def _typed(tx: Transaction, run: RunRecord) -> Written:
    then = manifest_as_stored(tx, run).document
    return {
        name: by for name, by in then.get("balances", {}).items() if name not in then.get("trial_balance", ())
    }


def _amounts(written: Written) -> dict[str, Amounts]:
    return {source: {code: Decimal(each) for code, each in by.items()} for source, by in written.items()}


def _spans(proofs: Proofs) -> dict[str, DateRange]:
    days = {
        source: sorted(day for proof in own for day in (proof.first_date, proof.last_date) if day)
        for source, own in proofs.items()
    }
    return {
        source: DateRange(own[0], own[0] + (own[-1] - own[0]) / 2, own[-1])
        for source, own in days.items()
        if own
    }


def balance_in(name: str, typed: str, currency: str) -> str:
    """What was typed in the box of one currency, as a run takes it. `name` is the source's, for a refusal."""
    given = typed_balance(name, typed)
    if currency and given.currency not in ("", currency):
        raise UsageError(f"The balance of {name}, {typed!r}, is in {given.currency}, and not in {currency}.")
    return _as_typed(Money(given.amount, given.currency or currency))


def _as_typed(balance: Money) -> str:
    """With decimals enough that the point cannot be taken for a mark of thousands."""
    whole, _, decimals = decimal_text(balance.amount).partition(".")
    return f"{balance.currency} {whole}.{decimals.ljust(4 if len(decimals) == 3 else 2, '0')}".strip()


def typed_balances(caller: Caller, run_id: str) -> Written:
    """What was typed for the run's date, by source and then by currency."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        return _typed(tx, run_record(tx, series_of(tx, run).latest(run).id))


def is_first_run(caller: Caller, run_id: str) -> bool:
    """Whether nothing was brought forward into it, so that it can take opening items."""
    with reading(caller) as tx:
        return run_record(tx, run_id).follows is None


def give_balances(
    caller: Caller,
    run_id: str,
    currency: str,
    typed: Mapping[str, str],
    opening: Mapping[str, Sequence[InputFile]],
    progress: OnProgress | None = None,
) -> Run:
    """Revises the run with these sources' balances in one currency. A blank takes a typed one back."""
    before, balances = typed_balances(caller, run_id), {}
    for source, text in typed.items():
        others = {code: each for code, each in before.get(source, {}).items() if code not in ("", currency)}
        kept = [_as_typed(Money(Decimal(each), code)) for code, each in others.items()]
        balances[source] = [*kept, balance_in(source, text, currency) if text.strip() else NO_BALANCE]
    return revise_run(caller, run_id, progress, balances=balances, opening=opening)
