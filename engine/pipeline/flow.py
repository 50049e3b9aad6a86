"""The rows that reach each side of each stage, from a source or out of an earlier stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from engine.ingest.reading import problem, problem_column
from engine.pipeline.columns import ENTERS, ROW, carried_prefix, optional, place, stacked
from engine.rules.ruleset import Feed, RuleSet, Stage
from engine.rules.tier import SideName, other

PROVISIONAL = ":provisional"  # The row got here through a match that is only suggested.
PAIRED = pl.col("status").is_in(["matched", "suggested"])


@dataclass(frozen=True, eq=False)
class Flow:
    """`outcomes` needs to hold only the stages before the one that is asked for."""

    rule_set: RuleSet
    source_rows: Mapping[str, pl.DataFrame]
    outcomes: Mapping[str, pl.DataFrame]
    _sides: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def side_rows(self, stage: str, side: SideName) -> pl.DataFrame:
        if (name := place(stage, side)) not in self._sides:
            self._sides[name] = self._arriving(self.rule_set.stage(stage), side)
        return self._sides[name]

    def side_outcomes(self, stage: str, side: SideName) -> pl.DataFrame:
        """Aligned with `side_rows`."""
        outcomes = self.outcomes[stage]
        first_of_b = int(outcomes["side"].to_physical().search_sorted(1))
        return outcomes[:first_of_b] if side == "a" else outcomes[first_of_b:]

    def _arriving(self, stage: Stage, name: SideName) -> pl.DataFrame:
        side = stage.side(name)
        rows = self.source_rows[side.source].with_row_index(ROW)
        if ENTERS not in rows.columns:
            return self._leaving(side.feed) if side.feed else rows
        enters = pl.col(ENTERS).list.contains(place(stage.name, name))
        if not side.feed:
            return rows.filter(enters.fill_null(True))
        fed, prefix = self._leaving(side.feed), carried_prefix(stage.name, name)
        carried = [
            pl.col(column).alias(column.removeprefix(prefix))
            for column in rows.columns
            if column.startswith(prefix)
        ]
        return stacked([rows.filter(enters).join(fed, on=ROW, how="anti").with_columns(carried), fed]).sort(
            ROW
        )

    def _leaving(self, feed: Feed) -> pl.DataFrame:
        rows, outcomes = self.side_rows(feed.stage, feed.side), self.side_outcomes(feed.stage, feed.side)
        if not feed.matched:
            return rows.filter(outcomes["status"] == "exception")
        paired = outcomes.select(PAIRED).to_series()
        rows = rows.with_columns((outcomes["status"] == "suggested").alias(PROVISIONAL)).filter(paired)
        fields = self.rule_set.stage(feed.stage).carried(feed)
        if not fields:
            return rows
        partners = self._partner_values(feed, fields)
        values = (
            outcomes.filter(paired)
            .select("match")
            .join(partners, on="match", how="left", maintain_order="left")
        )
        return rows.with_columns(column for name in fields for column in _carry(name, rows, values))

    def _partner_values(self, feed: Feed, fields: tuple[str, ...]) -> pl.DataFrame:
        """Several partners act as a group: money adds up, the date is the latest, and text must agree."""
        side = other(feed.side)
        rows, match = self.side_rows(feed.stage, side), self.side_outcomes(feed.stage, side)["match"]
        problems = [problem_column(name) for name in fields if problem_column(name) in rows.columns]
        partners = rows.select([pl.col(name).alias(f":{name}") for name in fields], *problems, match=match)
        partners = partners.drop_nulls("match")
        if partners["match"].is_unique().all():
            return partners
        merged = (_merged(f":{name}", rows.schema[name]) for name in fields)
        return partners.group_by("match").agg(
            *merged, *(pl.col(name).drop_nulls().first() for name in problems)
        )


def _merged(name: str, dtype: pl.DataType) -> pl.Expr:
    values = pl.col(name).drop_nulls()
    if dtype == pl.String:
        return pl.when(values.str.to_uppercase().n_unique() == 1).then(values.min())
    return values.max() if dtype == pl.Date else pl.when(values.len() > 0).then(values.sum())


def _carry(name: str, rows: pl.DataFrame, partners: pl.DataFrame) -> list[pl.Expr]:
    """A row keeps its own value of the field only where its partner has none."""
    value, trouble = (
        pl.lit(partners[f":{name}"]),
        pl.lit(partners.select(optional(partners, problem_column(name))).to_series()),
    )
    own = value.is_null() & trouble.is_null()
    return [
        pl.when(own).then(optional(rows, name, partners.schema[f":{name}"])).otherwise(value).alias(name),
        pl.when(own).then(problem(rows, name)).otherwise(trouble).alias(problem_column(name)),
    ]
