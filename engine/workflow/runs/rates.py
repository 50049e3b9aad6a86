"""Where a stored run's exchange rates come from."""

from dataclasses import replace
from datetime import date
from functools import reduce

from engine.model.summary import summary_from
from engine.pipeline.manifest import Manifest
from engine.pipeline.rates import RatesWanted, wanted_after
from engine.rules.rates import NO_RATES, ExchangeRates
from engine.store.transaction import Transaction
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import manifest_as_stored
from engine.workflow.history.series import Series, run_record
from engine.workflow.setup.rates import stored_rates


def with_rates(
    tx: Transaction, series: Series, day: date, manifest: Manifest, wanted: RatesWanted
) -> Manifest:
    """A file's rates, or else the stored table's. A revision keeps those of a file that its date was given.

    Where those have none for a row that is brought forward, the run before's serve.
    """
    previous = series.previous(day) if manifest.rule_set.carry_forward else None
    replaced = _rates_of(tx, series.runs.get(day))
    wanted += RatesWanted(days=frozenset([day]))
    if previous:
        wanted += wanted_after(summary_from(run_record(tx, previous.id).summary))
    kept = NO_RATES if replaced.version else replaced
    tables = [manifest.rates] if manifest.rates else [kept, stored_rates(tx)]
    rates = reduce(ExchangeRates.filled_from, map(wanted.of, [*tables, _rates_of(tx, previous)]))
    # A later version of the table that changes nothing here is no cause for a revision.
    return replace(manifest, rates=replaced if rates.quotes == replaced.quotes else rates)


def _rates_of(tx: Transaction, run: ListedRun | None) -> ExchangeRates:
    return manifest_as_stored(tx, run_record(tx, run.id)).rates if run else NO_RATES
