"""A scored tier's weights, added up again in plain pandas. Like `recheck.py`, it uses none of the matcher.

A finding's points are its weight in the rule set, plus its rarity in the files. Amounts, lags and the start
are worked out again from the rows. How alike two texts are, and each rarity, are taken as recorded.
"""

from collections.abc import Mapping
from decimal import Decimal
from math import factorial
from typing import Any

import numpy as np
import pandas as pd

from engine.audit.allocations import Conditions
from engine.audit.conditions import any_money, by_keys, by_other_fields, charge, days_between, field_values
from engine.model.frames import evidence
from engine.model.frames.evidence import CONTRADICTED, DIFFERENCES, POINTS, PROBABILITY
from engine.model.frames.exchange import FX_CURRENCY
from engine.model.frames.outcome import BY_HAND, SIDES
from engine.model.statement import POSTED
from engine.pipeline.result import Result
from engine.rules.ruleset import Stage
from engine.rules.tier import Tier

MOST_PARTS = 8
PERIODS, FORTNIGHT = ("day", "days", "month"), pd.Timedelta(days=14)
MOST_IF_CONTRADICTED = 0.98
# The least for a lag: of a part whose amount is repeated, and of a part or pair that can be no other.
LATE_POINTS, LATE_DAYS, MAX_LATE_DAYS = (-45, -15), 15, 190
EARLY_POINTS, WEEKEND_DAYS = -20, 3  # off that least, for a part whose lag goes the wrong way by more
ONE_DAY_POINTS = -10  # the least, with its rarity, for each further part of one day
ROUNDING = 0.0001  # of a probability
_RECORDED = [PROBABILITY, CONTRADICTED, *evidence.FINDINGS, *POINTS, *evidence.RARITIES, "status", "fee"]


def recheck_scored(
    own: pd.DataFrame, rows: pd.DataFrame, stage: Stage, tier: Tier, result: Result
) -> Conditions:
    """`own` are the rows of the tier's matches, and `rows` all those of its stage."""
    own = own.astype(dict.fromkeys(evidence.FINDINGS, str))
    recorded = own.groupby("match")[_RECORDED]
    yield "its rows record one weight", (recorded.nunique(dropna=False) == 1).all(axis=1)
    entries = _entries(own, tier)
    matches = _matches(entries, recorded.first().join(own.groupby("match")["currency"].first()))
    yield "in the shape of its finding", _in_shape(matches, tier)
    if len(days := own[_of_a_whole("day", own)]):
        yield "the day's rows have one date", days.groupby("match")["day"].nunique() == 1
    if len(days := own[_of_a_whole("days", own)]):
        dates = days.groupby("match")["day"]
        yield "the successive days are within a fortnight", dates.max() - dates.min() < FORTNIGHT
    if len(days := own[_of_a_whole("month", own)]):
        months = days["day"].dt.to_period("M")
        yield "the month's rows are of one month", months.groupby(days["match"]).nunique() == 1
    yield from by_keys(own, stage, tier)
    if len(across := own[~own["match"].map(matches["is_reversal"])]):
        yield from by_other_fields(across, stage, tier)
    yield from any_money(own, stage, tier, result)
    agree = matches.apply(_amounts_agree, axis=1, tier=tier)
    if tier.fx:  # Those that were converted have just been held to their rates.
        agree |= own[FX_CURRENCY].notna().groupby(own["match"]).all() & (
            matches["amount_evidence"] == "equal"
        )
    yield "amounts as its finding says", agree
    lags = _lags(entries, tier, result)
    if tier.window:
        yield "within the date window", lags.between(*tier.window)
    yield (
        "start points from the numbers of rows",
        matches["start_points"] == _start(matches, rows, stage, tier),
    )
    yield "amount points from the weights", matches["amount_points"] == _amount_points(matches, tier)
    yield "lag points from the weights", _lag_points_hold(matches, lags, tier)
    gain = sum(max(tier.weights.alone[side] - tier.weights.alone[f"named_{side}"], 0) for side in SIDES)
    names = {name: each + gain * (name in ("same", "alike")) for name, each in tier.weights.name.items()}
    yield "name points from the weights", _text_points_hold(matches, "name", names)
    yield "reference points from the weights", _text_points_hold(matches, "reference", tier.weights.reference)
    yield (
        "no more probable than its points allow",
        matches[PROBABILITY].between(0, _most_probable(matches, own, rows) * float(tier.related) + ROUNDING),
    )
    yield "outright only if sure enough", (matches["status"] != "matched") | _is_sure(matches, tier)


def _points(odds: Any) -> Any:
    return np.rint(evidence.POINTS_PER_DOUBLING * np.log2(odds))


def _of_a_whole(period: str, own: pd.DataFrame) -> "pd.Series[bool]":
    return own["amount_evidence"] == f"{period}_of_" + own["side"].astype(str)


def _entries(own: pd.DataFrame, tier: Tier) -> pd.DataFrame:
    """Rows, or a batch's or a period's rows as one. The earlier of a reversal's two has the `role` a."""
    as_one = own["side"].isin(tier.grouped_sides) | np.any(
        [_of_a_whole(each, own) for each in PERIODS], axis=0
    )
    entry = own["row"].where(~as_one, -1).rename("entry")
    entries = own.groupby(["match", "side", entry]).agg(amount=("amount", "sum"), day=("day", "max"))
    entries = entries.reset_index().sort_values("day", na_position="first")
    by_match = entries.groupby("match")
    is_reversal = by_match["side"].transform("nunique") == 1
    return entries.assign(role=entries["side"].where(~is_reversal, np.where(by_match.cumcount(), "b", "a")))


def _matches(entries: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """What is recorded of each match, with the `count_` and the `sum_` of each side's entries."""
    for side in SIDES:
        amounts = entries[entries["side"] == side].groupby("match")["amount"]
        recorded[f"count_{side}"] = amounts.size().reindex(recorded.index, fill_value=0)
        recorded[f"sum_{side}"] = amounts.sum().reindex(recorded.index, fill_value=0)
    counts = recorded[["count_a", "count_b"]]
    return recorded.assign(parts=counts.sum(axis=1) - 1, is_reversal=counts.min(axis=1) == 0)


def _in_shape(matches: pd.DataFrame, tier: Tier) -> "pd.Series[bool]":
    kind, a, b = matches["amount_evidence"], matches["count_a"], matches["count_b"]
    holds = (a == 1) & (b == 1) & (~kind.str.endswith(("_a", "_b")) | kind.str.startswith(PERIODS))
    for side, own, other in (("a", a, b), ("b", b, a)) if not tier.group_by else ():
        holds |= kind.str.endswith(f"_of_{side}") & own.between(2, MOST_PARTS) & (other == 1)
        holds |= (kind == f"reversal_in_{side}") & (own == 2) & (other == 0)
    return holds


def _amounts_agree(match: "pd.Series[Any]", tier: Tier) -> bool:
    kind, a, b, fee = match["amount_evidence"], match["sum_a"], match["sum_b"], match["fee"]
    if kind == "fee":
        return bool(a - fee == b) and fee in [charge(each, a, match["currency"]) for each in tier.fees]
    if kind in DIFFERENCES:
        allowed = tier.differences if match["reference_evidence"] == "same" else evidence.KNOWN_DIFFERENCES
        return bool(not fee and a != b and kind in allowed and _differ_so(kind, a, b))
    return bool(not fee and a == b)


def _differ_so(kind: str, a: Decimal, b: Decimal) -> bool:
    """The outer bounds of each kind of difference."""
    (small, large), gap = sorted((abs(a), abs(b))), abs(a - b)
    if kind == "swapped_digits":
        digits = [sorted(f"{each:f}".replace("0", "").replace(".", "")) for each in (small, large)]
        return a * b > 0 and digits[0] == digits[1]
    most = {"rounding": Decimal(1), "discount": large / 10 + 1, "charge": small / 4, "tip": small * 35 / 100}
    return a * b >= 0 and gap <= most[kind]


def _lags(entries: pd.DataFrame, tier: Tier, result: Result) -> pd.Series:
    """By match, for each part of it. It is blank where a date is."""
    a, b = (entries[entries["role"] == role].set_index("match")["day"].rename(role) for role in SIDES)
    pairs = pd.merge(a, b, left_index=True, right_index=True)
    undated = pd.Series(np.nan, pairs.index[pairs.isna().any(axis=1)])
    if (dated := pairs.dropna()).empty:
        return undated
    return pd.concat([days_between(dated, tier, result.calendar).astype(float), undated])


def _counted(rows: pd.DataFrame, stage: Stage, tier: Tier) -> list[int]:
    """How many entries of each side the tier had before it."""
    rows = rows[(rows["status"] != "filtered") & (rows["reason"] != "INVALID_VALUE")]
    if not tier.counts_all_rows:
        names = [each.name for each in stage.tiers]
        rows = rows[~rows["tier"].isin([BY_HAND, POSTED, *names[: names.index(tier.name)]])]
    keys = pd.DataFrame({n: field_values(rows, stage, key) for n, key in enumerate(tier.keys)}, rows.index)
    counts = []
    for side in SIDES:
        own = rows[keys.notna().all(axis=1) & (rows["side"] == side)]
        repeats = 0
        if side in tier.grouped_sides:
            by = [field_values(own, stage, pair.only(side)) for pair in tier.group_by]
            repeats = (
                pd.concat([keys, own["currency"], *by], axis=1, join="inner").dropna().duplicated().sum()
            )
        counts.append(max(len(own) - repeats, 1))
    return counts


def _start(matches: pd.DataFrame, rows: pd.DataFrame, stage: Stage, tier: Tier) -> Any:
    """The odds that entries taken at random belong together, against each being alone."""
    counts = _counted(rows, stage, tier)
    start = _points(min(counts)) + matches["parts"].map(lambda n: _points(factorial(n) / 2 ** (n - 1)))
    for side, count in zip(SIDES, counts, strict=True):
        start -= matches[f"count_{side}"] * max(_points(count) + tier.weights.alone[side], _points(0.5))
    return start


def _amount_points(matches: pd.DataFrame, tier: Tier) -> Any:
    """The tier's fees share the weight of a fee between them."""
    kind = matches["amount_evidence"]
    shared = (kind == "fee") * _points(max(len(tier.fees), 1))
    return kind.map(dict(tier.weights.amount)) + matches["amount_rarity"] - shared


def _lag_points_hold(matches: pd.DataFrame, lags: pd.Series, tier: Tier) -> "pd.Series[bool]":
    lines, days = matches.loc[lags.index], lags.abs()
    stretch = np.searchsorted(list(tier.weights.lag), lags, "right") - 1
    listed = np.array(list(tier.weights.lag.values()))[stretch.clip(0)]
    own = _points(0.5 / (days + 1) / (days / 3 + 1) ** 1.5).where(lines["is_reversal"].to_numpy(), listed)
    own = (own + lines["lag_rarity"].to_numpy()).where(lags.notna().to_numpy(), 0)
    is_early = ((lags * sum(tier.weights.usual_lags) < 0) | (days > MAX_LATE_DAYS)) & (days > WEEKEND_DAYS)
    is_early &= lines["amount_evidence"].str.startswith(("several_", "batch_")).to_numpy()
    less = _points(1 + days / LATE_DAYS) - EARLY_POINTS * is_early
    late = (np.fmax(own, (least - less).to_numpy()) for least in LATE_POINTS)
    usual, repeated, sole = (each.groupby(level=0).sum().reindex(matches.index) for each in (own, *late))
    is_named = matches["name_evidence"].isin(["alike", "same"]) | (matches["reference_evidence"] == "same")
    is_set = (matches["parts"] > 1) | matches["amount_evidence"].str.startswith("month_")
    points = matches["lag_points"]
    is_late = is_named & matches["amount_evidence"].isin(["equal", "fee"]) & (points == sole)
    further = matches["lag_rarity"] + ONE_DAY_POINTS
    of_one_day = sole / matches["parts"] + (matches["parts"] - 1) * further
    is_of_one_day = (lags.groupby(level=0).nunique() == 1) & ~is_early.groupby(level=0).any()
    most = np.fmax(sole, of_one_day.where(is_of_one_day))
    fits: pd.Series[bool] = points.between(repeated, most).where(is_set, (points == usual) | is_late)
    return fits


def _text_points_hold(matches: pd.DataFrame, what: str, weights: Mapping[str, int]) -> "pd.Series[bool]":
    """A set records only its best part's finding, so each other part may have any. A return has a bonus."""
    finding, rarity = matches[f"{what}_evidence"], matches[f"{what}_rarity"]
    rest = matches[f"{what}_points"] - rarity - finding.map({"blank": 0, **weights})
    least, most = ((matches["parts"] - 1) * end(0, *weights.values()) for end in (min, max))
    is_return = matches["is_reversal"] & (finding == "same") & (what == "reference")
    shares_nothing = finding.isin(["blank", "unrelated", "different"])
    return (rest >= least) & ((rest <= most) | is_return) & ((rarity == 0) | ~shares_nothing)


def _most_probable(matches: pd.DataFrame, own: pd.DataFrame, rows: pd.DataFrame) -> Any:
    """What it would be with no rival. Rows of one amount and date may be copies, whose odds add up."""
    copies = rows.groupby(["side", "amount", "day"], dropna=False)["row"].transform("size")
    doublings = matches[list(POINTS)].sum(axis=1) / evidence.POINTS_PER_DOUBLING
    doublings += np.log2(copies[own.index]).groupby(own["match"]).sum()
    most = 1 / (1 + np.exp2(-doublings.clip(lower=-100)))
    return most.clip(upper=np.where(matches[CONTRADICTED], MOST_IF_CONTRADICTED, 1))


def _is_sure(matches: pd.DataFrame, tier: Tier) -> "pd.Series[bool]":
    is_plain = ~matches[CONTRADICTED].astype(bool) & ~matches["amount_evidence"].isin(DIFFERENCES)
    return is_plain & (matches[PROBABILITY] >= float(tier.threshold)) & (tier.outcome != "suggested")
