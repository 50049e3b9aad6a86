"""Explanations of one entry by several of the other side that add up to it: a party's, or a few days'."""

from dataclasses import replace

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.pieces import nth
from engine.match.scored.points import points
from engine.match.scored.search.nearest import Filed, nearest_places
from engine.match.scored.search.sums import adding_up
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY, days_between, distance
from engine.model.frames.evidence import AmountEvidence, NameEvidence, ReferenceEvidence
from engine.rules.weights import Weights

PARTY_POOL, DAY_POOL = 12, 16  # entries that one entry's sets are drawn from
MAX_IN_WINDOW = 80  # Among more loose entries, some set adds up to anything.
GATHERING_DAYS = 3  # Takings wait a few days to be banked.
NEAREST_RESTS = 8
EQUAL_SHARES_POINTS = -10  # Half of all splits are into equal shares.


def party_sets(evidence: Evidence, loose: Mask, named: Explanations, lag: int) -> Explanations:
    """A credit note may be among them."""
    entries = evidence.entries
    pools = together([named, replace(named, anchor=named.part, part=named.anchor)])
    pools = pools.where(loose[pools.anchor])
    is_quoted = pools.reference == ReferenceEvidence.same
    best = arrays.greatest(pools.anchor, pools.name_rarity, len(entries))[pools.anchor]
    is_theirs = is_quoted | (pools.name >= NameEvidence.alike) | (pools.name_rarity >= best)
    pools, is_quoted = pools.where(is_theirs), is_quoted[is_theirs]
    order = np.lexsort((pools.part, distance(pools.lag - lag), -pools.name, ~is_quoted, pools.anchor))
    pools = pools.lines(order[nth(pools.anchor[order]) < PARTY_POOL])
    which, line = adding_up(entries.amount, pools.anchor, pools.part)
    found = as_sets(evidence, pools.lines(line), which, AmountEvidence.several_of_a)
    # An amount that many have is still the only one that this party owes.
    in_pool = arrays.first_equal(pools.anchor, entries.amount[pools.part])
    in_set = arrays.first_equal(which, in_pool[line])
    is_only = np.bincount(in_pool)[in_pool[line]] == np.bincount(in_set)[in_set]
    is_named = (found.name >= NameEvidence.alike) | (found.reference == ReferenceEvidence.same)
    # An entry that quotes some of its parts need not have room for them all.
    is_other = found.reference <= ReferenceEvidence.different
    quotes = arrays.marked(found.which[found.reference == ReferenceEvidence.same], len(found))[found.which]
    is_counted = ~arrays.marked(arrays.first_equal(found.which, found.reference), len(line))  # It errs once.
    # One who quotes the reference may pay a share of another's debt.
    names = arrays.marked(found.which[found.name >= NameEvidence.alike], len(found))[found.which]
    is_a_share = names & (found.reference == ReferenceEvidence.same) & (found.name == NameEvidence.different)
    found = replace(
        found,
        is_sole=found.is_sole | (is_only & is_named),
        name=np.where(is_a_share, NameEvidence.blank, found.name),
        reference=np.where(is_other & (quotes | is_counted), ReferenceEvidence.blank, found.reference),
    )
    return _for_equal_shares(evidence, found)


def _for_equal_shares(evidence: Evidence, found: Explanations) -> Explanations:
    """Equal parts follow from their whole, so it is their amount that would be a coincidence.

    It would be one for each payer, since one payer's amounts often repeat.
    """
    amount = evidence.entries.amount[found.part]
    are_equal = ~arrays.marked(found.which[amount != amount[found.first][found.which]], len(found))
    has_another = arrays.marked(found.which[found.name == NameEvidence.blank], len(found))
    has_another &= arrays.marked(found.which[found.name >= NameEvidence.alike], len(found))
    rarity = (are_equal * (1 + has_another))[found.which] * points(1 / evidence.amount_share[found.part])
    return replace(found, amount_rarity=np.maximum(found.amount_rarity, rarity + EQUAL_SHARES_POINTS))


def shared_payments(evidence: Evidence, free: Mask, named: Explanations) -> Explanations:
    """One part that is the party's own, and the rest from someone else, as when two tenants pay one rent."""
    entries = evidence.entries
    lines = together([named, replace(named, anchor=named.part, part=named.anchor)])
    whole, part = entries.amount[lines.anchor], entries.amount[lines.part]
    is_named = (lines.name >= NameEvidence.alike) | (lines.reference == ReferenceEvidence.same)
    lines = lines.where(
        free[lines.anchor] & is_named & ((whole > 0) == (part > 0)) & (abs(part) < abs(whole))
    )
    others = np.flatnonzero(free)
    both = np.concatenate([lines.part, others])
    rests = np.concatenate(
        [entries.amount[lines.anchor] - entries.amount[lines.part], entries.amount[others]]
    )
    code = arrays.first_equal(entries.block[both], entries.side[both], rests)
    seekers, sought = Filed(lines.part, code[: len(lines)]), Filed(others, code[len(lines) :])
    line, rest = nearest_places(entries, seekers, sought, 0, NEAREST_RESTS)
    line, rest = line[rest != lines.part[line]], rest[rest != lines.part[line]]
    second = evidence.of_pairs(lines.anchor[line], rest, AmountEvidence.equal)
    is_another = (second.name < NameEvidence.alike) & (second.reference < ReferenceEvidence.different)
    # A payment that quotes a number which the other file has is for that number's row.
    is_another &= ~(evidence.references.may_quote[rest] & (second.reference == ReferenceEvidence.unrelated))
    wanted = is_another & evidence.allowed(second.anchor, second.part)
    blank = np.zeros(len(second), np.int64)
    second = replace(second, name=blank, name_rarity=blank, reference=blank).where(wanted)
    which = np.repeat(np.arange(len(second)), 2)
    found = together([lines.lines(line[wanted]), second]).lines(which + len(second) * nth(which))
    return _for_equal_shares(evidence, as_sets(evidence, found, which, AmountEvidence.batch_of_a))


def day_sets(evidence: Evidence, free: Mask, loose: Mask, weights: Weights) -> Explanations:
    """Loose entries of one sign, banked together under a wording that names none of them."""
    entries = evidence.entries
    pools = [_days_pool(entries, loose, side, weights) for side in (0, 1)]
    anchor, part = (np.concatenate(each) for each in zip(*pools, strict=True))
    holds = free[anchor] & evidence.allowed(anchor, part)
    anchor, part = anchor[holds], part[holds]
    which, line = adding_up(entries.amount, anchor, part)
    lines = evidence.of_pairs(anchor[line], part[line], AmountEvidence.equal)
    found = as_sets(evidence, lines, which, AmountEvidence.batch_of_a)
    # A wording that the other file does not know, such as DEPOSIT, is no other party's name.
    name = np.where(evidence.names.are_shared[found.anchor], found.name, NameEvidence.blank)
    reference = np.where(
        found.reference == ReferenceEvidence.unrelated, ReferenceEvidence.blank, found.reference
    )
    rarity = found.name_rarity * (name != NameEvidence.blank)
    return replace(found, name=name, name_rarity=rarity, reference=reference)


def _days_pool(entries: Entries, loose: Mask, side: int, weights: Weights) -> tuple[Ints, Ints]:
    """For each loose entry of the side, the smaller ones of the other side that are nearest the usual lag."""
    dated = loose & (entries.day != NO_DAY)
    targets, parts = (np.flatnonzero(dated & (entries.side == each)) for each in (side, 1 - side))
    code = 2 * entries.block + (entries.amount > 0)
    key = code * 2**32 + entries.day
    parts = parts[np.argsort(key[parts], kind="stable")]
    way = -1 if side else 1
    earliest, latest = sorted(way * lag for lag in weights.usual_lags)
    start = np.searchsorted(key[parts], key[targets] + earliest - GATHERING_DAYS)
    count = np.searchsorted(key[parts], key[targets] + latest, "right") - start
    which, place = arrays.spread(start, np.where(count > MAX_IN_WINDOW, 0, count))
    target, part = targets[which], parts[place]
    smaller = abs(entries.amount[part]) < abs(entries.amount[target])
    target, part = target[smaller], part[smaller]
    away = abs(days_between(entries.day[target], entries.day[part]) - way * weights.usual_lag)
    order = np.lexsort((part, away, target))
    order = order[nth(target[order]) < DAY_POOL]
    return target[order], part[order]


def as_sets(evidence: Evidence, lines: Explanations, which: Ints, of_a: AmountEvidence) -> Explanations:
    return replace(
        lines,
        leads=nth(which) == 0,
        is_sole=evidence.is_sole_amount[lines.part] | lines.is_sole,
        amount=of_a + evidence.entries.side[lines.part],
        amount_rarity=points(1 / evidence.amount_share[lines.anchor]),
    )
