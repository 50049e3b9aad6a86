"""Explanations of one entry by all that is left of a period: a pay run, takings, or a month's charges."""

from dataclasses import replace

import numpy as np

from engine.match.scored.explanations import Evidence, Explanations
from engine.match.scored.search.nearest import Filed, nearest_places
from engine.match.scored.search.sets import as_sets
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import AmountEvidence

MAX_ROWS_OF_A_PERIOD = 50
LEAST_DAYS_IN_TURN, MOST_DAYS_IN_TURN = 4, 14  # Fewer days make a batch.


def whole_periods(evidence: Evidence, free: Mask, lag: int) -> list[Explanations]:
    """A period's free entries of one sign, or those of them that have one word."""
    entries = evidence.entries
    latest_first = _latest_first(evidence, free)
    month = entries.sides.day[entries.row[latest_first]].astype("datetime64[D]").astype("datetime64[M]")
    groups = {
        AmountEvidence.day_of_a: _groups(evidence, latest_first, entries.day[latest_first]),
        AmountEvidence.month_of_a: _groups(evidence, latest_first, month.astype(int)),
    }
    return [_totals(evidence, latest_first, *found, kind, lag) for kind, found in groups.items()]


def successive_days(evidence: Evidence, free: Mask, lag: int) -> Explanations:
    """The free entries of one wording on successive days, as a till's are between two bankings."""
    latest_first = _latest_first(evidence, free)
    return _totals(evidence, latest_first, *_in_turn(evidence, latest_first), AmountEvidence.days_of_a, lag)


def _latest_first(evidence: Evidence, free: Mask) -> Ints:
    return np.flatnonzero(free & (evidence.entries.day != NO_DAY))[::-1]


def _groups(evidence: Evidence, chosen: Ints, period: Ints) -> tuple[Ints, Ints]:
    """As (group, entry), in order of group."""
    entries, wordings = evidence.entries, evidence.names.wordings
    whole = arrays.first_equal(
        period, entries.block[chosen], entries.side[chosen], entries.amount[chosen] > 0
    )
    which, place = wordings.own.of(wordings.of_entry[chosen])
    worded = arrays.first_equal(whole[which], wordings.own.piece[place])
    is_part = np.bincount(worded)[worded] < np.bincount(whole)[whole[which]]
    group = np.concatenate([whole, len(chosen) + worded[is_part]])
    member, size = np.concatenate([chosen, chosen[which[is_part]]]), np.bincount(group)[group]
    wanted = np.flatnonzero((size > 1) & (size <= MAX_ROWS_OF_A_PERIOD))
    wanted = wanted[np.argsort(group[wanted], kind="stable")]
    return arrays.renumber(group[wanted])[0], member[wanted]


def _in_turn(evidence: Evidence, chosen: Ints) -> tuple[Ints, Ints]:
    """As (group, entry), for the stretches of days whose total is some entry's amount."""
    entries, wording = evidence.entries, evidence.names.wordings.of_entry
    series = arrays.first_equal(wording[chosen], entries.block[chosen], entries.amount[chosen] > 0)
    order = np.argsort(series, kind="stable")
    series, chosen = series[order], chosen[order]
    day, sums = entries.sides.day[entries.row[chosen]], np.append(0, np.cumsum(entries.amount[chosen]))
    breaks = np.flatnonzero(arrays.first_equal(series, day) == np.arange(len(chosen)))
    ends = np.append(breaks, len(chosen))[1:]
    lengths = range(LEAST_DAYS_IN_TURN, MOST_DAYS_IN_TURN + 1)
    start = np.concatenate([breaks[: 1 - days] for days in lengths])
    end = np.concatenate([ends[days - 1 :] for days in lengths])
    fits = (series[start] == series[end - 1]) & (day[start] - day[end - 1] < MOST_DAYS_IN_TURN)
    start, end = (each[fits & (end - start <= MAX_ROWS_OF_A_PERIOD)] for each in (start, end))
    first = arrays.first_equal(np.append(entries.amount[chosen], sums[end] - sums[start]))
    is_an_amount = first[len(chosen) :] < len(chosen)
    group, place = arrays.spread(start[is_an_amount], (end - start)[is_an_amount])
    return group, chosen[place]


def _totals(
    evidence: Evidence, chosen: Ints, group: Ints, member: Ints, of_a: AmountEvidence, lag: int
) -> Explanations:
    entries, size = evidence.entries, np.bincount(group)
    start = arrays.offsets(size)
    last = member[start]
    sides = np.concatenate([1 - entries.side[last], entries.side[chosen]])
    amounts = np.concatenate([arrays.total(group, entries.amount[member], len(size)), entries.amount[chosen]])
    code = arrays.first_equal(entries.block[np.concatenate([last, chosen])], sides, amounts)
    place, anchor = nearest_places(
        entries, Filed(last, code[: len(last)]), Filed(chosen, code[len(last) :]), lag, 1
    )
    which, line = arrays.spread(start[place], size[place])
    found = as_sets(
        evidence, evidence.of_pairs(anchor[which], member[line], AmountEvidence.equal), which, of_a
    )
    # They have the last one's date between them, and their wording is what made them a set.
    blank, lags = np.zeros(len(which), np.int64), np.where(found.leads, found.lag, NO_DAY)
    found = replace(found, lag=lags, name=blank, name_rarity=blank, reference=blank, reference_rarity=blank)
    return found.where(~arrays.marked(which[~evidence.allowed(found.anchor, found.part)], len(found)))
