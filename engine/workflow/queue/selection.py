"""From the rows that a person picked to the rows that their decision is about, or the reason why not."""

from decimal import Decimal

import polars as pl

from engine.errors import NotFoundError, TieoutError, UsageError
from engine.explain.across import differences_across
from engine.model.decision import KEEP, NOTES, RESOLVED, Kind
from engine.model.frames.columns import stacked
from engine.model.frames.join_keys import MATCH, ROW
from engine.model.places import line_in_words
from engine.pipeline.tables.picking import outcomes_where
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, ConflictError
from engine.workflow.history.parts import stored_result
from engine.workflow.queue.load import Queue, set_aside_in
from engine.workflow.queue.open_rows import among, described_where

MAX_FORBIDDEN_PAIRS = 1_000_000
NO_RATE = "is in another currency, and has no exchange rate for its date. Add one, and revise the run"


class DecisionError(TieoutError):
    code = "DECISION_REFUSED"


def picks_from(rows: pl.DataFrame) -> pl.DataFrame:
    if rows.is_empty():
        raise UsageError("No rows are selected, so there is nothing to decide.")
    picks = rows.select(pl.col("stage", "side").cast(pl.String), pl.col("row").cast(pl.UInt32))
    return picks.unique(maintain_order=True)


def selected(caller: Caller, run: RunRecord, queue: Queue, kind: Kind, picks: pl.DataFrame) -> pl.DataFrame:
    """Described rows, with the `group` that each holds or lapses with. `queue` has the picks' items."""
    if kind == KEEP:
        repeats = _each_of(
            picks, set_aside_in(stored_result(caller, run), run.day), "was not set aside as a repeat"
        )
        return repeats.with_row_index("group")
    if kind == "unmatch":
        return _grouped(_whole_matches(caller, run, queue, picks), MATCH)
    rows = _each_of(picks, queue.rows, "is not open in this run")
    if kind in ("match", "never_pair", "allocate"):
        return _grouped(_pairable(undecided(rows), kind), ["stage"])
    if kind in ("confirm", "reject"):
        return _grouped(_whole(_proposals(undecided(rows), kind), queue.rows, MATCH), MATCH)
    if kind == "reopen":
        refuse_any(
            rows.filter(~pl.col("state").is_in(RESOLVED)), "is not resolved, ignored, written off or posted"
        )
    elif kind not in NOTES:
        undecided(rows)
    return _grouped(_whole(rows, queue.rows, ["item"]), ["item"])


def difference(rows: pl.DataFrame) -> Decimal | None:
    """B less A. None where the two sides cannot be compared."""
    a, b = (rows.filter(side=side)["amount"] for side in "ab")
    if rows["amount"].has_nulls() or mixes_currencies(rows):
        return None
    return Decimal(b.sum()) - Decimal(a.sum())


def with_differences(caller: Caller, run: RunRecord, rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """The rows of a `match` or `confirm`, with their group's `difference`, which is in `difference_in`."""
    if kind == "match":
        gap = difference(rows)
        rows = rows.with_columns(difference=pl.lit(gap, None if gap is not None else pl.Decimal(38, 0)))
    in_b = pl.col("currency").sort_by("side", "currency").last().over("group").fill_null("")
    rows = rows.with_columns(difference_in=in_b)
    converting = [stage["stage"] for stage in run.summary["stages"] if stage.get("fx")]
    if kind == "match" and rows["stage"][0] not in converting and mixes_currencies(rows):
        raise DecisionError(
            'These rows are in different currencies, so they cannot be matched unless a tier has "fx".'
        )
    own = rows.filter(pl.col("stage").is_in(converting))
    if own.is_empty():
        return rows
    several = pl.col("currency").n_unique().over("group", "side") > 1
    refuse_any(own.filter(several), "is on a side that has several currencies. Take one at a time")
    gaps = stacked(differences_across(stored_result(caller, run), each) for each in own.partition_by("stage"))
    crossing = rows.join(gaps, on="group")
    refuse_any(crossing.filter(pl.col("gap").is_null(), side="b"), NO_RATE)
    if "part" in rows.columns:  # A suggested allocation leaves the rest of its rows open.
        in_part = crossing.drop_nulls("part")
        short = "is part paid, and does not come to its partners at the rate. Allocate it instead"
        refuse_any(in_part.filter(pl.col("gap") != 0, kind == "match"), short)
        gaps = gaps.with_columns(
            gap=pl.when(pl.col("group").is_in(in_part["group"].implode())).then(0).otherwise("gap")
        )
    rows = rows.join(gaps, on="group", how="left", maintain_order="left")
    return rows.with_columns(difference=pl.coalesce("gap", "difference")).drop("gap")


def named(rows: pl.DataFrame) -> str:
    """The first of the rows, as a person would find it."""
    row = rows.row(0, named=True)
    others = f" (and {rows.height - 1:,} more)" if rows.height > 1 else ""
    return f"The row on {line_in_words(row['file'], row['line'])} of {row['file']}{others}"


def mixes_currencies(rows: pl.DataFrame) -> bool:
    return rows["currency"].replace("", None).drop_nulls().n_unique() > 1


def _each_of(picks: pl.DataFrame, rows: pl.DataFrame, otherwise: str) -> pl.DataFrame:
    if (strays := picks.join(rows, on=ROW, how="anti")).height:
        stage, side, row = strays.row(0)
        raise NotFoundError(f"Row {row} of side {side} of stage {stage} {otherwise}.")
    return _whole(picks, rows, ROW)


def _whole(picked: pl.DataFrame, rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    return rows.join(picked, on=by, how="semi", maintain_order="left")


def _grouped(rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    return rows.with_row_index("group").with_columns(pl.col("group").min().over(by))


def undecided(rows: pl.DataFrame) -> pl.DataFrame:
    if (decided := rows.filter(pl.col("state") != "open")).height:
        state, actor, number = decided.select("state", "decided_by", "decision").row(0)
        by = f"{actor} (decision {number})" if number else "a posting rule. Reopen it first"
        raise ConflictError(f"{named(decided)} was already {state.replace('_', ' ')} by {by}.")
    return rows


def refuse_any(rows: pl.DataFrame, fault: str) -> None:
    if rows.height:
        raise DecisionError(f"{named(rows)} {fault}.")


def _proposals(rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """An item may also hold the row that its suggestions leave over."""
    suggested = pl.col("status") == "suggested"
    refuse_any(rows.filter(~suggested.any().over("item")), f"has no suggestion to {kind}")
    return rows.filter(suggested)


def _pairable(rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    if rows["stage"].n_unique() > 1:
        raise DecisionError(
            f"Choose rows of one stage. These are in {', '.join(rows['stage'].unique().sort())}."
        )
    if kind == "allocate":
        refuse_any(
            rows.filter(reason="INVALID_VALUE"), "cannot be read. Correct the file, or resolve the row"
        )
        return rows
    on_a, on_b = (rows.filter(side=side).height for side in "ab")
    offsetting = kind == "match" and rows.height > 1 and difference(rows) == 0
    if not (on_a and on_b) and not offsetting:
        raise DecisionError("Choose at least one row on each side.")
    if kind == "never_pair" and on_a * on_b > MAX_FORBIDDEN_PAIRS:
        raise DecisionError(f"One decision can forbid {MAX_FORBIDDEN_PAIRS:,} pairs. Choose fewer rows.")
    if kind == "match":
        refuse_any(
            rows.filter(reason="INVALID_VALUE"), "cannot be read. Correct the file, or resolve the row"
        )
    return rows


def _whole_matches(caller: Caller, run: RunRecord, queue: Queue, picks: pl.DataFrame) -> pl.DataFrame:
    """Matches that people have made since the run are in the queue. The run's own are not."""
    queued = _whole(picks, queue.rows, ROW)
    refuse_any(queued.filter(pl.col("state") != "matched"), "is not matched")
    frames = [_whole(queued, queue.rows, MATCH)]
    result = stored_result(caller, run)
    for (stage,), rest in picks.join(queued, on=ROW, how="anti").group_by("stage", maintain_order=True):
        if stage not in list(result.outcomes):
            raise NotFoundError(f"This run has no stage {stage!r}.")
        matches = outcomes_where(result, str(stage), among(rest))["match"]
        whole = (pl.col("status") == "matched") & pl.col("match").is_in(matches.implode())
        frames.append(described_where(result, str(stage), whole, run.day))
        _each_of(rest, frames[-1], "is not matched")
    return pl.concat(frames, how="diagonal_relaxed")
