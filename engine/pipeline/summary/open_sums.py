"""What a run's open rows come to. The sums of separate items add up to those of the whole."""

import polars as pl

from engine.model.frames.columns import stacked
from engine.rules.ruleset import RuleSet


def open_sums(rule_set: RuleSet, left: pl.DataFrame) -> pl.DataFrame:
    """Lines of three kinds, each with a figure that the others lack.

    `rows` and their `worth` are by source, status and currency, and count each row once. `at_stake` is by
    currency, and `items` is a count.
    """
    once_each = left
    if len(rule_set.stages) > 1 or len(rule_set.used_sources) == 1:
        once_each = left.sort("status", maintain_order=True).unique(["source", "row"], keep="last")
    rows = once_each.group_by("source", "status", currency="worth_currency").agg(
        pl.sum("worth"), rows=pl.len()
    )
    at_stake = left.lazy().filter(status="exception").group_by("currency").agg(pl.sum("at_stake")).collect()
    return stacked([rows, at_stake, left.select(items=pl.col("item").n_unique())])
