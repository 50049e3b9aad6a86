"""A stage's counts and money, and the check that they account for every row that came in."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal, localcontext

import polars as pl

from engine.errors import BrokenInvariantError
from engine.match.outcomes import REASONS, STATUSES
from engine.pipeline.flow import Flow
from engine.rules.document import Document
from engine.rules.ruleset import Stage
from engine.rules.tier import SIDES

DIGITS = 80  # Room for any sum of 38-digit amounts.
MONEY_OF_STATUS = {
    "matched": "matched",
    "suggested": "suggested",
    "exception": "unmatched",
    "filtered": "filtered",
}
DIFFERENCE_OF_STATUS = {"matched": "accepted", "suggested": "suggested", "exception": "mismatch"}
TOTALS = (
    *(f"{name}_{side}" for name in MONEY_OF_STATUS.values() for side in SIDES),
    *(f"{name}_{figure}" for figure in ("difference", "fee") for name in DIFFERENCE_OF_STATUS.values()),
    "total_discrepancy",
)

# A match's figures are repeated on each of its rows, so sums take them from the first.
FIRST_OF_MATCH = pl.col("match") == pl.int_range(pl.len(), dtype=pl.UInt32)


def decimal_text(amount: Decimal) -> str:
    return format(amount if amount else abs(amount), "f")


def rate_pct(part: float, whole: float) -> float:
    """To one decimal, and never 100 while something is left."""
    return 100.0 if part >= whole else min(round(100 * part / whole, 1), 99.9)


def stage_totals(flow: Flow, stage: Stage) -> Document:
    outcomes = flow.outcomes[stage.name]
    classes = ("side", "status", "reason", "tier", "currency")
    rows = outcomes.group_by(classes).agg(rows=pl.len(), amount=pl.col("amount").sum()).rows(named=True)
    figures = outcomes.select("status", "tier", "currency", "match", "difference", "fee").filter(
        FIRST_OF_MATCH
    )
    matches = figures.group_by("status", "tier", "currency").agg(
        pl.col("difference", "fee").sum(), matches=pl.len(), gap=pl.col("difference").abs().sum()
    )
    lone = outcomes.select("status", "difference", "currency", "amount").filter(
        pl.col("status") == "exception", pl.col("difference").is_null()
    )
    with localcontext(prec=DIGITS):
        money = _money(
            rows, matches.rows(named=True), lone.group_by("currency").agg(pl.col("amount").abs().sum()).rows()
        )
        sides: Document = {side: _counts(line for line in rows if line["side"] == side) for side in SIDES}
        _check_conservation(flow, stage, sides, money.values())
    reasons, tiers = _tally(rows, "reason"), Counter[str]()
    for tier, count in matches.filter(pl.col("status") != "exception").select("tier", "matches").rows():
        tiers[tier] += count
    in_play = sum(side["rows"] - side["filtered"] for side in sides.values())
    return {
        **sides,
        "tiers": {tier.name: 0 for tier in stage.enabled_tiers} | dict(sorted(tiers.items())),
        "reasons": {reason: reasons[reason] for reason in REASONS if reasons[reason]},
        "match_rate_pct": rate_pct(sum(side["matched"] for side in sides.values()), in_play),
        "duplicate_groups": {
            s: flow.side_outcomes(stage.name, s)["duplicate"].drop_nulls().n_unique() for s in SIDES
        },
        "totals": {
            c: {name: decimal_text(sums[name]) for name in TOTALS} for c, sums in sorted(money.items())
        },
        "by_tier": [
            {"tier": tier, **_counts(line for line in rows if line["tier"] == tier)}
            for tier in dict.fromkeys([*(tier.name for tier in stage.enabled_tiers), *tiers])
        ],
    }


def _tally(lines: Iterable[Document], by: str) -> Counter[str]:
    counts = Counter[str]()
    for line in lines:
        counts[line[by]] += line["rows"]
    return counts


def _counts(lines: Iterable[Document]) -> dict[str, int]:
    counts = _tally(lines, "status")
    return {"rows": counts.total(), **{status: counts[status] for status in STATUSES}}


def _money(
    rows: list[Document], matches: list[Document], lone: list[tuple[str, Decimal]]
) -> dict[str, dict[str, Decimal]]:
    zero = abs(rows[0]["amount"] * 0) if rows else Decimal(0)
    money: dict[str, dict[str, Decimal]] = defaultdict(lambda: dict.fromkeys(TOTALS, zero))
    for line in rows:
        money[line["currency"]][f"{MONEY_OF_STATUS[line['status']]}_{line['side']}"] += line["amount"]
    for line in matches:
        sums, kind = money[line["currency"]], DIFFERENCE_OF_STATUS[line["status"]]
        sums[f"{kind}_difference"] += line["difference"]
        sums[f"{kind}_fee"] += line["fee"]
        sums["total_discrepancy"] += line["gap"] if kind == "mismatch" else 0
    for currency, amount in lone:
        money[currency]["total_discrepancy"] += amount
    return money


def _check_conservation(
    flow: Flow, stage: Stage, sides: Document, money: Iterable[dict[str, Decimal]]
) -> None:
    """The statuses add up to the input, and what the matches took from A is what they found in B."""
    sums = {name: sum(each[name] for each in money) for name in TOTALS}
    for name in SIDES:
        side, rows = stage.side(name), flow.side_rows(stage.name, name)
        came_in = Decimal(rows[side.amount].sum()) * (-1 if side.negate else 1) if side.amount else 0
        accounted = sum(sums[f"{kind}_{name}"] for kind in MONEY_OF_STATUS.values())
        if (rows.height, came_in) != (sides[name]["rows"], accounted):
            raise BrokenInvariantError(
                f"Side {name} of stage {stage.name!r} took in {rows.height} rows worth {came_in}, "
                f"and accounts for {sides[name]['rows']} worth {accounted}."
            )
    for kind in ("matched", "suggested") if stage.a.amount and stage.b.amount else ():
        figure = DIFFERENCE_OF_STATUS[kind]
        if sums[f"{kind}_a"] - sums[f"{figure}_fee"] + sums[f"{figure}_difference"] != sums[f"{kind}_b"]:
            raise BrokenInvariantError(f"The {kind} rows of stage {stage.name!r} do not balance.")
