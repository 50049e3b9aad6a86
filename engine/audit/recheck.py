"""Every match and control total of a run, worked out again in plain pandas. It uses none of the matcher.

Amounts are Python decimals throughout.
"""

import io
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from functools import partial

import pandas as pd

from engine.audit import allocations, conversions, weights
from engine.audit.allocations import ZERO, Conditions
from engine.audit.conditions import any_money, by_tier, fx_terms, plain_money
from engine.audit.oldest_first import none_passed_over
from engine.model.frames.allocation import ALLOCATIONS, whole_column
from engine.model.frames.columns import ENTERS, ROW
from engine.model.frames.outcome import SIDES, STATUSES
from engine.model.frames.reading import LINE, OWN, problem_column
from engine.model.input_file import InputFile
from engine.model.statement import POSTED
from engine.model.summary import StageSummary
from engine.pipeline.keys import row_keys
from engine.pipeline.manifest import Pairing
from engine.pipeline.result import Result
from engine.render.text.wording import Wording
from engine.rules.ruleset import Stage

DIGITS = 80
_OF_ITEMS = ["stage", "currency", "heading", "amount", "cleared_by"]


def recheck_matches(
    result: Result, pairings: Sequence[Pairing] = (), explained: InputFile | None = None
) -> pd.DataFrame:
    """For each condition of each tier, how many matches were checked and how many fail it."""
    parts = (result.keyed if pairings else result).each_part(
        partial(_rechecked, pairings, explained), matched=True
    )
    checks = pd.concat(parts).groupby(["stage", "tier", "condition"], sort=False, as_index=False)
    return checks.sum() if parts[1:] else parts[0]


def _rechecked(pairings: Sequence[Pairing], explained: InputFile | None, result: Result) -> pd.DataFrame:
    lines: list[tuple[str, str, str, int, int]] = []
    pins = [pairing for pairing in pairings if pairing.kind == "pin"]
    with localcontext(prec=DIGITS):
        for stage in result.rule_set.stages:
            rows = stage_rows(result, stage)
            is_paired = rows["status"].isin(["matched", "suggested"])
            if len(ends := allocations.ends_of(result, stage.name)):
                left = rows["amount"] - allocations.taken_off(rows, allocations.confirmed(ends))
                is_paired &= ~_in_allocations(rows, ends, left)
                lines += _allocations(rows, ends, is_paired, stage, result, pairings)
                rows = rows.assign(amount=left)
            paired = rows[is_paired]
            alone = (paired["tier"] == POSTED) & ~paired["match"].duplicated(keep=False)
            for _, own in paired.groupby([paired["tier"].fillna(""), alone]):
                name = own["tier"].fillna("").iloc[0]
                tier = next((tier for tier in stage.enabled_tiers if tier.name == name), None)
                if alone[own.index].all():
                    checks = _clearing(own, stage, result, pairings, explained)
                elif tier and tier.mode == "scored":
                    checks = weights.recheck_scored(own, rows, stage, tier, result)
                elif tier:
                    checks = by_tier(own, stage, tier, result)
                else:
                    checks = _by_hand(own, stage, result, pins)
                for condition, holds in [*_whole(own, rows), *checks]:
                    failing = holds.index[~holds.astype(bool)].unique()
                    lines.append((stage.name, name, condition, own["match"].nunique(), len(failing)))
    return pd.DataFrame(lines, columns=["stage", "tier", "condition", "matches", "failing"])


def _in_allocations(rows: pd.DataFrame, ends: pd.DataFrame, left: pd.Series) -> "pd.Series[bool]":
    """The rows that allocations have used up, or that a suggested one holds."""
    held = allocations.taken_off(rows, ends[ends["suggested"]]) != 0
    return held | ((left == 0) & (rows["amount"] != 0))


def _allocations(
    rows: pd.DataFrame,
    ends: pd.DataFrame,
    whole: "pd.Series[bool]",
    stage: Stage,
    result: Result,
    pairings: Sequence[Pairing],
) -> Iterator[tuple[str, str, str, int, int]]:
    """Each line is held to its tier's conditions as a match of two rows is."""
    for name, own in ends.groupby("made_by"):
        pairs = own.merge(rows, on=["side", "row"]).assign(match=lambda each: each["line"])
        across, plain = pairs[allocations.crossing(pairs)], pairs[~allocations.crossing(pairs)]
        if tier := next(
            (tier for tier in stage.enabled_tiers if tier.name == name and tier.mode == "allocate"), None
        ):
            checks = [
                *by_tier(pairs, stage, tier, result),
                *(allocations.within_tolerance(plain, tier) if len(plain) else ()),
            ]
            if tier.fx is None:
                barred = _barred(rows, stage, result, pairings)
                checks += none_passed_over(rows, ends, stage, tier, result, barred)
        else:
            checks = [*allocations.as_decided(pairs, _named(pairs, stage, result), stage.name, pairings)]
        checks.append(("same currency", plain.groupby("line")["currency"].nunique() == 1))
        checks += (
            conversions.recheck_allocations(across, fx_terms(stage, tier, result)) if len(across) else ()
        )
        for condition, holds in checks:
            failing = holds.index[~holds.astype(bool)].unique()
            yield stage.name, str(name), condition, own["line"].nunique(), len(failing)
    for condition, holds in allocations.adding_up(rows, ends, whole, result, stage.name):
        yield stage.name, "every row", condition, len(rows), int((~holds.astype(bool)).sum())


def _barred(rows: pd.DataFrame, stage: Stage, result: Result, pairings: Sequence[Pairing]) -> list[int]:
    """The places of the rows that a person has kept from some other."""
    own = [each for each in pairings if (each.kind, each.stage) == ("forbid", stage.name)]
    named = {(side, key) for each in own for side in SIDES for key in getattr(each, side)}
    return list(rows.index[_named(rows, stage, result).map(named.__contains__)]) if named else []


def control_totals(result: Result, words: Wording) -> pd.DataFrame:
    """Each count and sum of the summary, beside what the rows come to."""
    totals, *others = result.each_part(partial(_totals, words), matched=True)
    with localcontext(prec=DIGITS):
        totals["recomputed"] = sum((each["recomputed"] for each in others), totals["recomputed"])
    totals = totals[(totals["recorded"] != 0) | (totals["recomputed"] != 0)]
    return totals.assign(ties=totals["recorded"] == totals["recomputed"])


def _totals(words: Wording, result: Result) -> pd.DataFrame:
    """Every part of a run has the same lines."""
    with localcontext(prec=DIGITS):
        stages = zip(result.rule_set.stages, result.summary.stages, strict=True)
        lines = [
            *_file_totals(result, words),
            *(line for each in stages for line in _stage_totals(result, words, *each)),
        ]
    return pd.DataFrame(lines, columns=["of", "figure", "currency", "recorded", "recomputed"], dtype=object)


def stage_rows(result: Result, stage: Stage) -> pd.DataFrame:
    """Each row's outcome, and beside it the row's own fields, as `a.<field>` or `b.<field>`."""
    outcomes = (
        result.outcomes[stage.name]
        .drop("alternatives", "amount", "date", ALLOCATIONS, strict=False)
        .to_pandas()
    )
    outcomes = outcomes.astype({"side": str, "status": str, "tier": object, "currency": str})
    sides = []
    for name in SIDES:
        side, source = stage.side(name), result.side_rows(stage.name, name)
        read = source.select(
            c for c in source.columns if not c.startswith((OWN, ":carried:", ENTERS))
        ).to_pandas()
        fields = {f"{name}.{field}": _usable(read, field) for field in side.fields}
        amount = read[side.amount].fillna(ZERO) * (-1 if side.negate else 1) if side.amount else Decimal(0)
        day = pd.to_datetime(read[side.date]) if side.date else pd.NaT
        if stage.fx and side.amount:
            whole = read.get(whole_column(side.amount), read[side.amount])
            fields["whole"] = whole.where(whole.notna(), read[side.amount])
        own = pd.DataFrame({"side": name, "row": read[ROW], "amount": amount, "day": day, **fields})
        sides.append(own.merge(outcomes[outcomes["side"] == name], on=["side", "row"], how="outer"))
    return pd.concat(sides, ignore_index=True).assign(role=lambda rows: rows["side"])


def _usable(rows: pd.DataFrame, field: str) -> pd.Series:
    problem = problem_column(field)
    return rows[field].where(rows[problem].isna()) if problem in rows else rows[field]


def _file_totals(result: Result, words: Wording) -> Iterator[tuple[object, ...]]:
    for source, frame in result.source_rows.items():
        rows = frame.select(c for c in (ENTERS, "amount", "currency", LINE) if c in frame.columns).to_pandas()
        rows = rows[rows[ENTERS].isna()] if ENTERS in rows else rows
        files = [file for file in result.summary.files if file.source == source]
        yield words.source(source), "rows read", "", sum(file.rows for file in files), len(rows)
        currency = rows.get("currency", pd.Series("", rows.index)).fillna("").str.upper()
        for code in sorted({code for file in files for code in file.totals}):
            stated = sum(file.totals.get(code, ZERO) for file in files)
            found = sum(rows["amount"][currency == code].dropna())
            yield words.source(source), "total read", code, stated, found


def _stage_totals(
    result: Result, words: Wording, stage: Stage, summary: StageSummary
) -> Iterator[tuple[object, ...]]:
    rows = stage_rows(result, stage)
    settled = allocations.taken_off(rows, allocations.confirmed(allocations.ends_of(result, stage.name)))
    for side in SIDES:
        own, of = rows[rows["side"] == side], f"{words.stage(stage.name)}: {words.sides(stage.name)[side]}"
        yield of, "rows", "", summary.side(side).rows, len(own)
        for status in STATUSES:
            part = own[own["status"] == status]
            yield of, f"{status} rows", "", summary.side(side).count(status), len(part)
            # What is allocated counts as matched, whatever has become of the rest of its row.
            amounts = (part["amount"] - settled[part.index]).reindex(own.index, fill_value=ZERO)
            amounts = amounts + settled[own.index] if status == "matched" else amounts
            for code, sums in summary.totals.items():
                found = sum(amounts[own["currency"] == code].dropna())
                yield of, f"{status} amount", code, sums.amount(status, side), found


def _whole(own: pd.DataFrame, rows: pd.DataFrame) -> Conditions:
    twice = rows.duplicated(["side", "row"], keep=False)[own.index]
    alone = (
        own.groupby("match").size()
        == rows.groupby("match").size()[own["match"].dropna().unique()].sort_index()
    )
    yield "each row is used once", ~twice.groupby(own["match"]).any() & alone & own["match"].notna().all()


def _named(rows: pd.DataFrame, stage: Stage, result: Result) -> pd.Series:
    """Each row's side and lasting key."""
    keys = {side: row_keys(result.source_rows[stage.side(side).source]).to_list() for side in SIDES}
    return pd.Series(
        [(s, keys[s][row]) for s, row in zip(rows["side"], rows["row"], strict=True)], rows.index
    )


def _clearing(
    rows: pd.DataFrame, stage: Stage, result: Result, pairings: Sequence[Pairing], explained: InputFile | None
) -> Conditions:
    """A row matched alone must undo what its items add to side A's balance less side B's."""
    named, match = _named(rows, stage, result), rows["match"]
    own = [p for p in pairings if (p.kind, p.stage) == ("clear", stage.name)]
    listed = {(side, key) for p in own for side in SIDES for key in getattr(p, side)}
    yield "the manifest names it", named.map(listed.__contains__).groupby(match).all()
    items = pd.read_parquet(io.BytesIO(explained.content)) if explained else pd.DataFrame(columns=_OF_ITEMS)
    items, keys = items[items["stage"] == stage.name], named.map(lambda each: each[1])
    excess = items["amount"].where(
        items["heading"].isin(["only_a_in", "only_a_out", "fees"]), -items["amount"]
    )
    moved = rows["amount"].where(rows["side"] == "b", -rows["amount"]).groupby(keys).sum()
    undone = keys.map(moved) == keys.map(excess.groupby(items["cleared_by"]).sum())
    yield "the amount of the explained items that it clears", undone.groupby(match).all()
    codes = pd.concat([rows["currency"].set_axis(keys), items.set_index("cleared_by")["currency"]])
    mixed = codes[codes != ""].groupby(level=0).nunique() > 1
    yield "their currency", (~keys.isin(mixed.index[mixed])).groupby(match).all()
    yield from plain_money(rows, stage, None)


def _by_hand(rows: pd.DataFrame, stage: Stage, result: Result, pins: list[Pairing]) -> Conditions:
    named = _named(rows, stage, result)
    pinned = {
        frozenset([*(("a", k) for k in p.a), *(("b", k) for k in p.b)]) for p in pins if p.stage == stage.name
    }
    yield "a person decided it", named.groupby(rows["match"]).agg(lambda own: frozenset(own) in pinned)
    yield from any_money(rows, stage, None, result)
