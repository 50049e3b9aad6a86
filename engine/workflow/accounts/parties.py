"""A stored run's aging by party, and one party's account over the runs that lead to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import polars as pl

from engine.accounting import parties
from engine.accounting.parties import PARTY, PARTY_KEY
from engine.errors import NotFoundError, UsageError
from engine.model.frames.allocation import ALLOCATIONS, with_allocation_columns
from engine.model.frames.columns import ENTERS, ROW, optional, stacked
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.frames.places import place_in_words
from engine.model.money import Amounts
from engine.model.run import Run
from engine.pipeline.result import Result
from engine.pipeline.tables.allocations import applied, what_paid_what
from engine.pipeline.tables.picking import rows_picked
from engine.render.masking import masked
from engine.rules.document import did_you_mean
from engine.rules.ruleset import RuleSet, Stage
from engine.workflow.access import Caller, reading
from engine.workflow.history.parts import any_viewer
from engine.workflow.history.runs import load_result
from engine.workflow.history.series import run_record
from engine.workflow.queue.load import CACHED_QUEUES, Queue, load_queue
from engine.workflow.queue.open_rows import among, described_where

NO_PARTIES = (
    "This run names no parties. Give the template of what is owed a field `counterparty`, "
    "and `due_date` if the file has one."
)
_ENTRY = (
    "date",
    "source",
    "id",
    "reference",
    "description",
    "due_date",
    "currency",
    "amount",
    "open_amount",
    "state",
)


@dataclass(frozen=True, eq=False)
class Aging:
    """`lines` are by party and currency, and `totals` by currency. Each of `buckets` is a column of both."""

    run: Run
    buckets: list[str]
    lines: pl.DataFrame = field(repr=False)
    totals: pl.DataFrame = field(repr=False)

    @property
    def records(self) -> pl.DataFrame:
        """As `tieout aging --json` and the API give them."""
        lines = self.lines.with_columns(pl.selectors.decimal().cast(pl.String))
        return lines.with_columns(buckets=pl.struct(self.buckets)).drop(self.buckets)

    @property
    def document(self) -> list[dict[str, Any]]:
        return self.records.to_dicts()


@dataclass(frozen=True, eq=False)
class PartyAccount:
    """`entries` are its invoices, credit notes and payments, signed as they add to its `balance`.

    `allocations` say what paid what, and in which run. They lack the latest decisions of a run that
    `needs_revision`.
    """

    counterparty: str
    balance: Amounts
    entries: pl.DataFrame = field(repr=False)
    allocations: pl.DataFrame = field(repr=False)
    needs_revision: bool

    @property
    def document(self) -> dict[str, Any]:
        return vars(self) | {"entries": self.entries.to_dicts(), "allocations": self.allocations.to_dicts()}


def has_parties(rule_set: RuleSet) -> bool:
    return bool(parties.party_stages(rule_set))


def load_aging(caller: Caller, run_id: str) -> Aging:
    """What is open after people's decisions, as at the run's date."""
    queue = load_queue(caller, run_id)
    return Aging(queue.run, *_aged(any_viewer(caller), queue.run.id, queue.seen))


@lru_cache(CACHED_QUEUES)
def _aged(viewer: Caller, run_id: str, seen: int) -> tuple[list[str], pl.DataFrame, pl.DataFrame]:
    result, queue = load_result(viewer, run_id), load_queue(viewer, run_id)
    if not has_parties(result.rule_set):
        raise UsageError(NO_PARTIES)
    # A row that is open in two stages counts once, and may be in two parts.
    parts = [queue.lines] if parties.party_stages(result.rule_set)[1:] else queue.lines.parts()
    owed = stacked(parties.owed_by_party(result, part.rows, queue.run.day) for part in parts)
    lines = masked(parties.aging_from(result.rule_set, owed))
    return parties.bucket_names(result.rule_set), lines, parties.aging_totals(lines)


def load_party(caller: Caller, run_id: str, name: str) -> PartyAccount:
    """`name` is "" for the rows that name no party."""
    aging, name = load_aging(caller, run_id), name.strip()
    entries, allocations, later = [], [], None
    for queue in _runs_back(caller, aging.run.id):
        result = load_result(caller, queue.run.id)
        stages = parties.party_stages(result.rule_set)
        if not stages:
            break
        rows = stacked(_rows_of(result, queue, stage, side, name) for stage in stages for side in SIDES)
        allocations += [_paid(result, queue, stage, rows.filter(stage=stage.name)) for stage in stages]
        rows = rows.unique(["source", "row"], keep="last", maintain_order=True)
        entries.append(rows if later is None else _left_behind(rows, later))
        later = rows.filter("brought")
    found = stacked(entries).sort("date", "source", "id", nulls_last=True)
    if found.is_empty():
        known = did_you_mean(name, aging.lines[PARTY].head(10_000).to_list())
        raise NotFoundError(f"No row of this account is of the party {name!r}. {known}")
    balance = found.group_by("currency").agg(pl.col("open_amount").sum()).sort("currency")
    paid = stacked(reversed(allocations))
    name, is_behind = str(found[PARTY].max() or ""), aging.run.state in ("needs_revision", "stale")
    return PartyAccount(name, dict(balance.iter_rows()), found.select(_ENTRY), paid, is_behind)


def _runs_back(caller: Caller, run_id: str | None) -> Iterator[Queue]:
    while run_id:
        yield load_queue(caller, run_id)
        with reading(caller) as tx:
            run_id = run_record(tx, run_id).follows


def _rows_of(result: Result, queue: Queue, stage: Stage, name: SideName, party: str) -> pl.DataFrame:
    """The party's rows on one side, each with its whole `amount`, and its `open_amount` in this run."""

    def of_the_party(rows: pl.DataFrame) -> pl.DataFrame:
        named = masked(rows.select(parties.party_columns(result.rule_set, side.source, rows)[0]))
        return rows.filter(named.select(party.upper() == PARTY_KEY).to_series())

    side = stage.side(name)
    read = rows_picked(result, side.source, of_the_party)
    own = read.select(row=ROW).with_columns(stage=pl.lit(stage.name), side=pl.lit(name))
    rows = described_where(result, stage.name, among(own) & (pl.col("status") != "filtered"), queue.run.day)
    cells, sign = read[read[ROW].search_sorted(rows["row"])], 1 if name == stage.owed else -1
    whole = (
        cells[side.amount] * (-1 if side.negate else 1) if side.amount in cells.columns else rows["amount"]
    )
    brought = cells.select(optional(cells, ENTERS).is_not_null()).to_series()
    queued = queue.rows_like(own, ["stage", "side", "row"]).select("row", "state", left="amount")
    rows = rows.with_columns(amount=whole, brought=brought).join(
        queued, on="row", how="left", maintain_order="left"
    )
    is_open = pl.col("state") == "open"
    return rows.with_columns(
        pl.col("amount") * sign,
        open_amount=pl.when(is_open).then("left").otherwise(pl.col("amount") * 0) * sign,
        state=pl.when(is_open & (pl.col("left") != pl.col("amount")))
        .then(pl.lit("part_allocated"))
        .otherwise(pl.col("state").fill_null("matched")),
    )


def _left_behind(rows: pl.DataFrame, brought: pl.DataFrame) -> pl.DataFrame:
    """An earlier run's rows that the next did not bring forward, and so has no more to say about."""
    rows = rows.join(brought, on=["source", "key"], how="anti", maintain_order="left")
    return rows.with_columns(open_amount=pl.col("open_amount") * 0)


def _outcomes_about(result: Result, stage: Stage, rows: pl.DataFrame) -> pl.DataFrame:
    """Those of the rows and of what they paid, with their whole matches."""

    def where(which: pl.Expr) -> pl.DataFrame:
        return pl.concat(
            with_allocation_columns(each).filter(which) for each in result.outcome_blocks(stage.name)
        )

    theirs = rows["row"].implode()
    near = (
        among(rows) | pl.col(ALLOCATIONS).list.eval(pl.element().struct["partner"].is_in(theirs)).list.any()
    )
    return where(near | pl.col("match").is_in(where(near)["match"].implode()))


def _paid(result: Result, queue: Queue, stage: Stage, rows: pl.DataFrame) -> pl.DataFrame:
    """The lines that have one of the rows. The other may be another party's, such as its parent's."""
    lines = applied(what_paid_what(stage, _outcomes_about(result, stage, rows)))
    lines = lines.filter(
        pl.any_horizontal(pl.col(s).is_in(rows.filter(side=s)["row"].implode()) for s in SIDES)
    )
    for role, side in (("item", stage.owed), ("payment", other(stage.owed))):
        ends = lines.select(row=side).drop_nulls().with_columns(side=pl.lit(side))
        shown = described_where(result, stage.name, among(ends), queue.run.day).select(
            pl.col("row").alias(side),
            pl.coalesce("id", place_in_words()).alias(role),
            pl.coalesce("reference", "description").alias(f"{role}_reference"),
            pl.col("date").alias(f"{role}_date"),
        )
        lines = lines.join(shown, on=side, how="left", maintain_order="left")
    return lines.sort("payment_date", "payment", "item_date", "item").select(
        *("payment_date", "payment", "payment_reference", "item", "item_reference"),
        *(pl.col("currency").cast(pl.String), "amount", "difference", "status", "tier"),
        run=pl.repeat(queue.run.id, pl.len()),
    )
