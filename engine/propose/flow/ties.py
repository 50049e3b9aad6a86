"""Ties: two sources that record the same money, and the rows of each that do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.match.matches import TierResult
from engine.match.tiers import match_tier
from engine.match.vectors.arrays import Mask
from engine.model.frames.outcome import SIDES, SideName
from engine.propose.drafts import Draft
from engine.propose.relation.finding import Key, Relation, relation_of
from engine.propose.relation.links import NEAR
from engine.propose.relation.seeds import MAX_PAIRS_PER_VALUE
from engine.propose.tiers import proposed_tiers
from engine.rules.tier import tier_from

LEAST_SEEDS = 1.5  # whose dates agree beyond chance, before a pair with no reference is worth a trial
MAX_DAYS_APART = 5  # for rows that lack the reference to be taken for partners


@dataclass(frozen=True, eq=False)
class Tie:
    """`rows` marks, by source, the rows that have a partner in the other."""

    relation: Relation
    rows: Mapping[str, Mask]

    @property
    def many(self) -> str | None:
        """The source whose rows add up to the other's."""
        sides = [key.many for key in self.relation.keys[:1]] + [side for side, _ in self.relation.batches]
        return next((self.relation.draft(side).source for side in sides if side), None)

    def count(self, source: str) -> int:
        return int(self.rows[source].sum())

    def share(self, source: str) -> float:
        return float(self.rows[source].mean())


def only(draft: Draft, rows: Mask) -> Draft:
    return draft if rows.all() else replace(draft, rows=draft.rows.filter(rows))


def tie_between(a: Draft, b: Draft, among: Mapping[str, Mask] | None = None) -> Tie | None:
    """None where nothing pairs them better than chance. `among` narrows the rows that are looked at."""
    looked_at = {each.source: np.ones(each.rows.height, bool) for each in (a, b)} | dict(among or {})
    if not all(rows.any() for rows in looked_at.values()):
        return None
    relation = relation_of(only(a, looked_at[a.source]), only(b, looked_at[b.source]))
    keys = relation.references if relation.amounts else relation.keys
    found = _by_key(relation, keys[0]) if keys else _by_trial(relation)
    if found is None or not found[0].any():
        return None
    rows = {source: np.zeros(len(own), bool) for source, own in looked_at.items()}
    for side, paired in zip(SIDES, found, strict=True):
        source = relation.draft(side).source
        rows[source][looked_at[source]] = paired
    return Tie(relation, rows)


def _by_trial(relation: Relation) -> tuple[Mask, Mask] | None:
    """With no reference, only the matcher can tell. Two businesses' equal prices are only suggestions."""
    lag = relation.lag
    if not relation.amounts or (lag and lag.lift * len(lag.days) < LEAST_SEEDS):
        return None
    tiers = proposed_tiers(relation)
    if not tiers.pair_rows or all(tier.get("outcome") == "suggested" for tier in tiers.documents):
        return None
    trial = match_tier(tiers.sides, tier_from(tiers.documents[-1]), tiers.open)
    if _rests_on_weekly_bankings(trial, relation):
        return None
    last = trial.matches
    paired = tiers.sides.eligible & ~tiers.open
    paired[last.rows[~last.suggested[last.which]]] = True
    return paired[tiers.sides.span("a")], paired[tiers.sides.span("b")]


def _rests_on_weekly_bankings(trial: TierResult, relation: Relation) -> bool:
    """Among a till's many equal sales only some weeks are found, and the rest would be false exceptions."""
    if trial.evidence is None:
        return False
    weekly = trial.evidence["amount_evidence"].is_in(["days_of_a", "days_of_b"]).sum()
    return 3 * weekly > relation.a.rows.height + relation.b.rows.height


def _by_key(relation: Relation, key: Key) -> tuple[Mask, Mask]:
    a, b = (_figures(relation, key, side) for side in SIDES)
    if key.many or not key.link.is_proven:
        found = a.join(b, on="key", how="semi")["row"], b.join(a, on="key", how="semi")["row"]
    else:
        found = _agreeing(a, b)
        rest = (
            a.filter(~pl.col("row").is_in(found[0].implode())),
            b.filter(~pl.col("row").is_in(found[1].implode())),
        )
        lone = _on_lone_amounts(*rest)
        found = pl.concat([found[0], lone["row"]]), pl.concat([found[1], lone["row_right"]])
    return a["row"].is_in(found[0].implode()).to_numpy(), b["row"].is_in(found[1].implode()).to_numpy()


def _figures(relation: Relation, key: Key, side: SideName) -> pl.DataFrame:
    index = SIDES.index(side)
    return relation.draft(side).rows.select(
        row=pl.int_range(pl.len()),
        key=pl.col(key.fields.of(side)).str.to_uppercase(),
        amount=pl.col(relation.amounts[index]).cast(pl.Float64) if relation.amounts else pl.lit(0.0),
        day=pl.col(relation.lag.dates[index]).cast(pl.Int64) if relation.lag else pl.lit(0),
    )


def _agreeing(a: pl.DataFrame, b: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Rows of one key whose amounts agree: singly, or else added up. A fee's own line does neither."""
    left, right = pl.col("amount").abs(), pl.col("amount_right").abs()
    is_near = (left - right).abs() <= NEAR * left + 0.5
    few = (rows.filter(pl.len().over("key") ** 2 <= MAX_PAIRS_PER_VALUE) for rows in (a, b))
    singly = next(few).join(next(few), on="key").filter(is_near)
    sums = (
        rows.join(singly, on="key", how="anti").group_by("key").agg("row", pl.col("amount").sum())
        for rows in (a, b)
    )
    together = next(sums).join(next(sums), on="key").filter(is_near)
    rows_a, rows_b = (
        pl.concat([singly[n], together[n].explode().drop_nulls()]) for n in ("row", "row_right")
    )
    return rows_a, rows_b


def _on_lone_amounts(a: pl.DataFrame, b: pl.DataFrame) -> pl.DataFrame:
    """A payment that was keyed by hand lacks the reference, and is no less the stage's business."""
    left, right = (
        rows.with_columns(pl.col("amount").abs()).filter(pl.col("amount").is_unique()) for rows in (a, b)
    )
    return left.join(right, on="amount").filter((pl.col("day") - pl.col("day_right")).abs() <= MAX_DAYS_APART)
