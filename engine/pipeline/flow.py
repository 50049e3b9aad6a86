"""The rows that reach each side of each stage, from a source or out of an earlier stage."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from engine.model.frames.allocation import ALLOCATED, open_column, whole_column
from engine.model.frames.columns import ENTERS, ROW, carried_prefix, optional, place, stacked
from engine.model.frames.outcome import SideName, other
from engine.model.frames.reading import problem, problem_column
from engine.rules.rates import NO_RATES, ExchangeRates
from engine.rules.ruleset import Feed, RuleSet, Stage

PROVISIONAL = ":provisional"  # The row got here through a match that is only suggested.
PARTNER = ":partner:"  # starts the columns that hold a partner's values
PAIRED = pl.col("status").is_in(["matched", "suggested"])


@dataclass(frozen=True, eq=False)
class Flow:
    """`outcomes` needs to hold only the stages before the one that is asked for."""

    rule_set: RuleSet
    source_rows: Mapping[str, pl.DataFrame]
    outcomes: Mapping[str, pl.DataFrame]
    first_row: int = 0  # not zero where the rows are one block of their source
    rates: ExchangeRates = field(default=NO_RATES, kw_only=True)
    _sides: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def side_rows(self, stage: str, side: SideName) -> pl.DataFrame:
        if (name := place(stage, side)) not in self._sides:
            self._sides[name] = self._arriving(self.rule_set.stage(stage), side)
        return self._sides[name]

    def side_outcomes(self, stage: str, side: SideName) -> pl.DataFrame:
        """Aligned with `side_rows`."""
        outcomes = self.outcomes[stage]
        first_of_b = bisect_left(outcomes["side"], "b")
        return outcomes[:first_of_b] if side == "a" else outcomes[first_of_b:]

    def partner_values(self, stage: str, side: SideName, fields: Sequence[str]) -> pl.DataFrame:
        """Aligned with `side_rows`: what each row's partners have in those fields."""
        offered = self.side_outcomes(stage, other(side)).select("match")
        offered = offered.hstack(offers(self.side_rows(stage, other(side)), fields))
        return taken_values(self.side_outcomes(stage, side).select("match"), offered)

    def locations(self, stage: str, side: SideName) -> pl.Series:
        """Each row's location or, where its side has none, its partner's."""
        rows = self.side_rows(stage, side)
        if borrows_location(self.rule_set.stage(stage), side):
            rows = self.partner_values(stage, side, ["location"]).select(location=PARTNER + "location")
        return rows.select(optional(rows, "location").cast(pl.String)).to_series()

    def _arriving(self, stage: Stage, name: SideName) -> pl.DataFrame:
        side = stage.side(name)
        rows = self.source_rows[side.source].with_row_index(ROW, self.first_row)
        if ENTERS not in rows.columns:
            return self._leaving(side.feed) if side.feed else rows
        enters = pl.col(ENTERS).list.contains(place(stage.name, name))
        if side.amount and (left := open_column(place(stage.name, name))) in rows.columns:
            rows = _owing(rows, side.amount, pl.col(left))
        if not side.feed:
            return rows.filter(enters.fill_null(True))
        fed, prefix = self._leaving(side.feed), carried_prefix(stage.name, name)
        carried = [pl.col(c).alias(c.removeprefix(prefix)) for c in rows.columns if c.startswith(prefix)]
        entering = rows.filter(enters).join(fed, on=ROW, how="anti").with_columns(carried)
        return stacked([entering, fed]).sort(ROW)

    def _leaving(self, feed: Feed) -> pl.DataFrame:
        rows, outcomes = self.side_rows(feed.stage, feed.side), self.side_outcomes(feed.stage, feed.side)
        side = self.rule_set.stage(feed.stage).side(feed.side)
        if not feed.matched:
            if side.amount and ALLOCATED in outcomes.columns:
                left = -outcomes["amount"] if side.negate else outcomes["amount"]
                rows = _owing(rows, side.amount, pl.when(outcomes[ALLOCATED] != 0).then(left))
            return rows.filter(outcomes["status"] == "exception")
        if side.amount and (whole := whole_column(side.amount)) in rows.columns:  # It is now paid in full.
            rows = rows.with_columns(pl.coalesce(whole, side.amount).alias(side.amount)).drop(whole)
        if fields := self.rule_set.stage(feed.stage).carried(feed):
            values = self.partner_values(feed.stage, feed.side, fields)
            rows = rows.with_columns(column for name in fields for column in _carry(name, rows, values))
        rows = rows.with_columns((outcomes["status"] == "suggested").alias(PROVISIONAL))
        return rows.filter(outcomes.select(PAIRED).to_series())


def _owing(rows: pl.DataFrame, amount: str, left: pl.Expr) -> pl.DataFrame:
    """The rows with what is `left` as their amount, where that is not null."""
    whole = optional(rows, whole_column(amount), rows.schema[amount])
    return rows.with_columns(
        pl.coalesce(whole, pl.when(left.is_not_null()).then(amount)).alias(whole_column(amount)),
        pl.coalesce(left, amount).alias(amount),
    )


def borrows_location(stage: Stage, side: SideName) -> bool:
    return "location" in stage.side(other(side)).fields.keys() - stage.side(side).fields.keys()


def offers(rows: pl.DataFrame, fields: Sequence[str]) -> list[pl.Series]:
    """The fields, and their problems, as partners know them."""
    names = [*fields, *(problem_column(name) for name in fields if problem_column(name) in rows.columns)]
    return [rows[name].alias(PARTNER + name) for name in names]


def taken_values(lines: pl.DataFrame, offered: pl.DataFrame) -> pl.DataFrame:
    """The lines, each with what is offered under its `match`."""
    offered = offered.drop_nulls("match")
    if not offered["match"].is_unique().all():
        offered = offered.group_by("match").agg(
            _merged(*column) for column in offered.drop("match").schema.items()
        )
    return lines.join(offered, on="match", how="left", maintain_order="left")


def _merged(name: str, dtype: pl.DataType) -> pl.Expr:
    """Several partners act as a group: money adds up, the date is the latest, and text must agree."""
    values = pl.col(name).drop_nulls()
    if dtype == pl.Date or name.startswith(PARTNER + problem_column("")):
        return values.max()
    if dtype == pl.String:
        return pl.when(values.str.to_uppercase().n_unique() == 1).then(values.min())
    return pl.when(values.len() > 0).then(values.sum())


def _carry(name: str, rows: pl.DataFrame, partners: pl.DataFrame) -> list[pl.Expr]:
    """A row keeps its own value of the field only where its partner has none, and it is of the same type."""
    value = partners[PARTNER + name]
    if rows.schema.get(name, value.dtype).base_type() != value.dtype.base_type():
        rows = rows.drop(name, problem_column(name), strict=False)
    trouble = partners.select(optional(partners, PARTNER + problem_column(name))).to_series()
    own = pl.when(value.is_null() & trouble.is_null())
    return [
        own.then(optional(rows, name, value.dtype)).otherwise(value).alias(name),
        own.then(problem(rows, name)).otherwise(trouble).alias(problem_column(name)),
    ]
