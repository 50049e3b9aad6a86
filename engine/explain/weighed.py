"""A scored tier's weight, step by step: that of a match which it made, or of any pair that it could see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.caching import cached_with_first
from engine.explain.leftovers import Leftovers
from engine.match.matches import from_sets
from engine.match.scored.entries import entries_of
from engine.match.scored.explanations import Evidence, Explanations
from engine.match.scored.listing import by_likely_pairs, pair_chances
from engine.match.scored.points import odds
from engine.match.scored.search.differing import explained_pairs
from engine.match.scored.search.equal import equal_amounts
from engine.match.scored.weighing import weigh
from engine.match.vectors.amounts import from_units
from engine.match.vectors.arrays import NONE, Ints, as_ints, as_series
from engine.match.vectors.days import NO_DAY
from engine.model.frames.columns import ROW
from engine.model.frames.evidence import CONTRADICTED, FINDINGS, POINTS, PROBABILITY
from engine.model.frames.outcome import SIDES
from engine.pipeline.result import Result
from engine.pipeline.tables.evidence import STEPS, Labels, findings, reasons, with_sizes
from engine.pipeline.tables.sentences import label_of
from engine.rules.ruleset import Stage
from engine.rules.tier import Tier


@dataclass(frozen=True)
class WeightStep:
    """`about` is `start`, `amount`, `date`, `name` or `reference`. `so_far` includes its own points."""

    about: str
    finding: str
    points: int
    so_far: int


@dataclass(frozen=True)
class Weight:
    """Ten points double the odds. `by_itself` is the probability that they give, if nothing competes.

    `probability` is what the run gave the rows, with their rivals. It is None unless it put them together.
    It allows for the files being only so likely to be `related`.
    """

    points: int
    steps: tuple[WeightStep, ...]
    reasons: str
    amounts: str
    contradicted: bool
    by_itself: float
    probability: float | None
    rows: int
    related: float


def weights_of(lines: pl.DataFrame, stage: Stage, labels: Labels) -> list[Weight]:
    """One for each line, which has a scored `tier`, its evidence and its match's sizes."""
    worded = lines.with_columns(
        **{f":{s}": words for s, words in findings(labels).items()}, why=reasons(labels)
    )
    weights = []
    for line in worded.iter_rows(named=True):
        steps, total = [], 0
        for step, column in STEPS.items():
            total += line[column]
            steps.append(WeightStep(step, line[f":{step}"], line[column], total))
        by_itself = round(float(1 / (1 + odds(-total))), 4)
        told = line["why"], line["amount_evidence"], line[CONTRADICTED]
        rows, related = line["rows_a"] + line["rows_b"], float(stage.tier(line["tier"]).related)
        weights.append(Weight(total, tuple(steps), *told, by_itself, line[PROBABILITY], rows, related))
    return weights


@dataclass(frozen=True, eq=False)
class _Seen:
    """What a tier had before it, and the pairs of equal amounts that it listed."""

    evidence: Evidence
    equal: Explanations


def pair_weights(
    result: Result, stage: Stage, tier: Tier, pairs: Sequence[tuple[int, int]]
) -> list[Weight | None]:
    """For pairs of A's and B's rows, by their places in their sources. None if the tier never saw both."""
    labels: Labels = {side: label_of(result, stage, side) for side in SIDES}
    weights = [_as_matched(result, stage, tier, pair, labels) for pair in pairs]
    asked = np.flatnonzero([weight is None for weight in weights])
    if len(asked) and (seen := _seen(result, stage.name, tier.name)):
        a, b = (_entries(seen.evidence, side, np.array(pairs)[asked, side]) for side in (0, 1))
        both = (a != NONE) & (b != NONE)
        for place, weight in zip(asked[both], _weighed(seen, a[both], b[both], labels), strict=True):
            weights[place] = weight
    return weights


def _as_matched(
    result: Result, stage: Stage, tier: Tier, pair: tuple[int, int], labels: Labels
) -> Weight | None:
    """The weight that the run recorded, if the tier put the two rows together."""
    sides = (result.flow.side_outcomes(stage.name, side) for side in SIDES)
    a, b = (
        own.row(int(own["row"].search_sorted(row)), named=True) for own, row in zip(sides, pair, strict=True)
    )
    if a["tier"] != tier.name or a["match"] != b["match"]:
        return None
    lead = with_sizes(result.outcomes[stage.name].filter(match=a["match"])).head(1)
    return weights_of(lead, stage, labels)[0]


@cached_with_first
def _seen(result: Result, stage: str, tier_name: str) -> _Seen | None:
    """The rows that show what is rare are taken from the outcomes, so no earlier tier runs again."""
    tiers = result.rule_set.stage(stage).tiers
    tier = result.rule_set.stage(stage).tier(tier_name)
    later = [each.name for each in tiers[tiers.index(tier) :]]
    reached = pl.col("tier").cast(pl.String).is_in(later).fill_null(True)
    counted = (
        result.outcomes[stage]
        .filter(reached | tier.counts_all_rows, pl.col("status") != "filtered")
        .select("side", "row", reached=reached)
    )
    rows = {side: counted.filter(side=side)["row"] for side in SIDES}
    sides = Leftovers(result, pl.DataFrame()).both_sides(stage, rows)
    entries = entries_of(sides, tier, sides.eligible & counted["reached"].to_numpy())
    if not all(entries.counts):
        return None
    evidence = Evidence(entries)
    equal = equal_amounts(evidence, tier.weights)
    chances = pair_chances(entries, tier.weights, equal)
    return _Seen(evidence, by_likely_pairs(evidence, tier.weights, equal, *chances))


def _entries(evidence: Evidence, side: int, rows: Ints) -> Ints:
    sides = evidence.entries.sides
    known = as_ints(sides.frame(SIDES[side])[ROW])
    place = np.searchsorted(known, rows).clip(max=len(known) - 1)
    return np.where(known[place] == rows, evidence.entry_of_row[place + sides.span(SIDES[side]).start], NONE)


def _explained(seen: _Seen, a: Ints, b: Ints) -> Explanations:
    """A party's usual amount and its usual lag count as they did in the run."""
    found = explained_pairs(seen.evidence, a, b)
    for place in range(len(a)):
        for line in np.flatnonzero((seen.equal.anchor == a[place]) & (seen.equal.part == b[place]))[:1]:
            found.amount_rarity[place] = seen.equal.amount_rarity[line]
            found.habit[place] = seen.equal.habit[line]
    return found


def _weighed(seen: _Seen, a: Ints, b: Ints, labels: Labels) -> list[Weight]:
    if not len(a):
        return []
    entries, found = seen.evidence.entries, _explained(seen, a, b)
    weighing, scale = weigh(entries, entries.tier.weights, found), entries.sides.scale
    (which_a, rows_a), (which_b, rows_b) = entries.rows_of(a), entries.rows_of(b)
    pairs = from_sets(entries.sides, np.concatenate([rows_a, rows_b]), np.concatenate([which_a, which_b]))
    codes = zip(FINDINGS.items(), (found.amount, found.name, found.reference), strict=True)
    points = weighing.start, weighing.amount, weighing.lag, weighing.name, weighing.reference
    lines = pl.DataFrame(
        {
            **{name: pl.Series(list(words.__members__)).gather(code) for (name, words), code in codes},
            **dict(zip(POINTS, points, strict=True)),
            CONTRADICTED: weighing.contradicted,
            "days_apart": as_series(pairs.days_apart, pl.Int32, NO_DAY),
            "rows_a": np.bincount(which_a),
            "rows_b": np.bincount(which_b),
        }
    )
    money = {
        "difference": from_units(pairs.difference + found.fee, scale),
        "fee": from_units(found.fee, scale),
    }
    lines = lines.with_columns(pl.lit(None).alias(PROBABILITY), tier=pl.lit(entries.tier.name), **money)
    return weights_of(lines, entries.sides.stage, labels)
