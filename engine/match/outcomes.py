"""Every row's outcome in one stage, as it is built up tier by tier."""

import numpy as np
import polars as pl

from engine.errors import BrokenInvariantError
from engine.match.allocated import Allocated
from engine.match.evidence import evidence_columns
from engine.match.fx.rows import ExchangedRows
from engine.match.matches import Matches, TierResult
from engine.match.sides import Sides
from engine.match.vectors.amounts import from_units
from engine.match.vectors.arrays import NONE, Ints, Mask, as_series, at_once, least, looked_up, marked
from engine.match.vectors.days import NO_DAY
from engine.model.frames.columns import ROW
from engine.model.frames.outcome import BY_HAND, REASONS, SIDES, STATUSES, Reason, Status
from engine.model.statement import POSTED


class Outcomes:
    """A match, a question or a duplicate group is known by the position of its first row.

    A match across currencies has its figures in B's currency, so it is known by its first row of B.
    """

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        own = [BY_HAND] if sides.clearing is None else [BY_HAND, POSTED]
        self.tiers = list(dict.fromkeys([*(tier.name for tier in sides.stage.tiers), *own]))
        self.open = sides.eligible.copy()
        self.status = np.where(sides.filtered, np.int8(Status.filtered), np.int8(Status.exception))
        self.reason = np.where(sides.invalid, np.int8(Reason.INVALID_VALUE), np.int8(NONE))
        self.tier = np.full(sides.size, NONE, np.int8)
        self.match = np.full(sides.size, NONE, np.int32)
        self.question = np.full(sides.size, NONE, np.int32)
        self.duplicate = np.full(sides.size, NONE, np.int32)
        self.ambiguous = np.zeros(sides.size, bool)
        self.difference = np.zeros(sides.size, sides.amount.dtype)
        self.fee = np.zeros(sides.size, sides.amount.dtype)
        self.days_apart = np.full(sides.size, NO_DAY, np.int32)
        self.declined = np.zeros(sides.size, bool)
        self.exhausted = np.zeros(sides.size, bool)
        self.unrated = np.zeros(sides.size, bool)
        self.exchanged = ExchangedRows.blank(sides) if sides.stage.fx else None
        self.alternatives: list[pl.DataFrame] = []
        self.evidence: list[pl.DataFrame] = []
        self.approximated: dict[str, int] = {}
        self.allocated = Allocated(sides) if sides.stage.allocates or sides.shares is not None else None

    @property
    def remaining(self) -> Sides:
        """The sides as the next tier sees them: a row that is part paid has only what is left."""
        if self.allocated is None or not self.allocated.taken[self.open].any():
            return self.sides
        return self.sides.with_amounts(np.where(self.open, self.allocated.left, self.sides.amount))

    def link(self, matches: Matches) -> None:
        """Close the rows of these matches, or mismatches, and record what ties them together."""
        rows, which = matches.rows, matches.which
        open_before = np.count_nonzero(self.open)
        self.open[rows] = False
        if open_before - np.count_nonzero(self.open) != len(rows):
            raise BrokenInvariantError(f"A row was used twice in stage {self.sides.stage.name!r}.")
        own = self._link_currencies(matches)
        at_once(
            len(rows),
            lambda: self.match.put(
                rows, least(which[own], self.sides.place(rows[own]), len(matches)).astype(np.int32)[which]
            ),
            lambda: self.days_apart.put(rows, matches.days_apart.astype(np.int32)[which]),
        )
        for column, values in ((self.difference, matches.difference), (self.fee, matches.fee)):
            if values.any():
                column[rows[own]] = values[which[own]]

    def _link_currencies(self, matches: Matches) -> Mask | slice:
        """Gives those of the matches' rows that are in the currency of their match's figures."""
        if not (self.exchanged and matches.exchange):
            return slice(None)
        crossing = matches.exchange.currency[matches.which] != NONE
        rows, which = matches.rows[crossing], matches.which[crossing]
        self.exchanged.link(rows, matches.exchange[which])
        self.difference = self.difference.astype(np.result_type(self.difference, matches.difference))
        return np.asarray(~crossing | (matches.rows >= self.sides.a.height))

    def settle(self, sides: Sides, result: TierResult) -> None:
        """Count what a tier has settled across currencies, once it is known which of its matches stand."""
        if self.exchanged is None:
            return
        leads = self.match == self.sides.place(np.arange(sides.size))
        self.exchanged.add_matches(result.matches, sides.amount, self.status == Status.matched, leads)
        if (lines := result.allocations) and result.exchange:
            stands = self.status[lines.item] != Status.suggested
            self.exchanged.add_allocations(lines[stands], result.exchange[stands])

    def record(self, tier: str, result: TierResult) -> None:
        matches = result.matches
        rows, which = matches.rows, matches.which
        at_once(len(rows), lambda: self.link(matches), lambda: self._mark_matched(rows, tier))
        suggested = matches.suggested.copy()
        if len(self.sides.provisional):
            suggested[which[marked(self.sides.provisional, self.sides.size)[rows]]] = True
        self.status[_where(suggested, matches)] = Status.suggested
        if self.allocated and (lines := result.allocations):
            is_suggested = self.status[lines.item] == Status.suggested
            self.allocated.record(self.tiers.index(tier), lines, is_suggested, result.exchange)
        self.ambiguous[_where(matches.ambiguous, matches)] = True
        if self.question.max(initial=NONE) != NONE:
            self.question[rows] = NONE
        first = least(
            result.question, self.sides.place(result.asked), int(result.question.max(initial=0)) + 1
        )
        self.question[result.asked] = first[result.question]
        self.declined[result.declined] = True
        self.exhausted[result.exhausted] = True
        self.unrated[result.unrated] = True
        if result.alternatives is not None:
            self.alternatives.append(result.alternatives)
        self.status[result.mismatched], self.reason[result.mismatched] = (
            Status.exception,
            Reason.AMOUNT_MISMATCH,
        )
        if result.evidence is not None:
            self.evidence.append(result.evidence)
        if result.approximated:
            self.approximated[tier] = result.approximated

    def _mark_matched(self, rows: Ints, tier: str) -> None:
        self.status[rows], self.tier[rows] = Status.matched, self.tiers.index(tier)

    def explain(self, rows: Mask, reason: Reason) -> None:
        """Give the reason to those of the rows that have none yet."""
        found = np.flatnonzero(rows & self.open)
        self.reason[found], self.open[found] = reason, False

    def frame(self) -> pl.DataFrame:
        """One line for each row."""
        source_rows = pl.concat([self.sides.a[ROW], self.sides.b[ROW]]).cast(pl.UInt32)
        statuses, figures = at_once(self.sides.size, lambda: self._statuses(source_rows), self._figures)
        columns = {**statuses, **figures, "alternatives": self._alternatives(source_rows)}
        if self.allocated:
            columns |= self.allocated.columns(self.status == Status.matched, source_rows)
        if self.sides.stage.scores:
            columns |= evidence_columns(self.evidence, self.sides.size)
        if self.exchanged:
            columns |= self.exchanged.columns(self.status == Status.exception)
        return pl.select(column.alias(name) for name, column in columns.items())

    def _statuses(self, source_rows: pl.Series) -> dict[str, pl.Series]:
        heights = [self.sides.a.height, self.sides.b.height]
        return {
            "side": _named(np.repeat(np.arange(2, dtype=np.int8), heights), SIDES),
            "row": source_rows,
            "status": _named(self.status, STATUSES),
            "reason": _named(self.reason, REASONS),
            "tier": _named(self.tier, self.tiers),
            "match": as_series(self.match),
            "ambiguous": pl.Series(self.ambiguous),
            "question": as_series(self.question),
            "duplicate": as_series(self.duplicate),
        }

    def _figures(self) -> dict[str, pl.Series | pl.Expr]:
        sides, linked = self.sides, pl.Series(self.match != NONE)
        priced = linked & pl.Series(self.reason != Reason.CURRENCY_MISMATCH) & all(sides.amount_fields)
        if self.exchanged:  # Until rows of two currencies are matched, each counts by its own amount.
            priced &= pl.Series(~self.exchanged.crossing | (self.status == Status.matched))
        return {
            "amount": sides.signed_amounts.rechunk(),  # like the others, or each filter would copy it
            "currency": _named(
                sides.currency.astype(np.min_scalar_type(-len(sides.currencies) - 1)), sides.currencies
            ),
            "date": sides.column(sides.date_fields).cast(pl.Date),
            "difference": pl.when(priced).then(from_units(self.difference, sides.scale)),
            "fee": pl.when(priced).then(from_units(self.fee, sides.scale)),
            "days_apart": as_series(self.days_apart, pl.Int32, NO_DAY),
        }

    def _alternatives(self, source_rows: pl.Series) -> pl.Expr | pl.Series:
        dtype = pl.List(pl.List(pl.UInt32))
        rivals = pl.concat(self.alternatives) if self.alternatives else None
        if rivals is None or rivals.is_empty():
            return pl.repeat(None, self.sides.size, dtype=dtype)
        place = np.full(self.sides.size, NONE)
        place[rivals["row"].to_numpy()] = np.arange(rivals.height)
        place[(self.reason != Reason.AMBIGUOUS) & ~self.open] = NONE
        return looked_up(rivals["alternatives"], source_rows).cast(dtype).gather(as_series(place))


def _where(flagged: Mask, matches: Matches) -> Ints:
    return matches.rows[flagged[matches.which]] if flagged.any() else matches.rows[:0]


def _named(codes: np.ndarray, names: tuple[str, ...] | list[str]) -> pl.Series:
    dtype = pl.Enum(names)
    return as_series(codes, type(pl.Series([], dtype=dtype).to_physical().dtype)).cat.to(dtype)
