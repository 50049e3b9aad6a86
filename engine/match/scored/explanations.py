"""Explanations: the ways in which entries may belong together, and what speaks for each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from engine.match.scored.amounts import amount_shares, look_like_prices
from engine.match.scored.entries import Entries
from engine.match.scored.pieces import Pieces, distinct
from engine.match.scored.points import points
from engine.match.scored.text.names import Names
from engine.match.scored.text.references import References
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.match.vectors.days import days_between
from engine.model.frames.evidence import NameEvidence, ReferenceEvidence

MAX_PARTS = 8  # of a set


@dataclass(frozen=True)
class Explanations:
    """One line for each entry that an explanation ties to its `anchor`: one for a pair, several for a set.

    An explanation's lines stand together, and the first `leads`. Rarities are in points, and `lag` is B's
    day less A's. The two are `sole` holders of a reference, or of their party's amount near their dates.
    An `odd` amount is no other entry's and looks like no price. They are of `two_parties` if each has a name
    of its own that the other file knows.
    """

    leads: Mask
    anchor: Ints
    part: Ints
    amount: Ints
    amount_rarity: Ints
    fee: Ints
    lag: Ints
    habit: Ints
    name: Ints
    name_rarity: Ints
    reference: Ints
    reference_rarity: Ints
    is_sole: Mask
    is_odd: Mask
    are_two_parties: Mask

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def first(self) -> Ints:
        """Each explanation's first line."""
        return np.flatnonzero(self.leads)

    @cached_property
    def which(self) -> Ints:
        """Each line's explanation."""
        return np.cumsum(self.leads) - 1

    @cached_property
    def members(self) -> tuple[Ints, Ints]:
        """Every entry of every explanation, as (explanation, entry)."""
        return (
            np.concatenate([np.arange(len(self)), self.which]),
            np.concatenate([self.anchor[self.first], self.part]),
        )

    def have(self, anchor: Ints, part: Ints) -> Mask:
        """Which of these pairs are among the lines."""
        return Pieces(*distinct(self.anchor, self.part)).have(anchor, part)

    def first_alike(self, code: Ints) -> Ints:
        """For each, the first explanation whose entries have the same codes."""
        which, entry = self.members
        return arrays.first_equal(*(arrays.total(which, code[entry] ** n, len(self)) for n in (1, 2, 3)))

    def lines(self, chosen: Ints | Mask) -> "Explanations":
        return Explanations(*(getattr(self, each.name)[chosen] for each in fields(self)))

    def where(self, wanted: Mask) -> "Explanations":
        return self.lines(wanted[self.which])


def together(lists: Sequence[Explanations]) -> Explanations:
    return Explanations(
        *(np.concatenate([getattr(e, each.name) for e in lists]) for each in fields(Explanations))
    )


class Evidence:
    """All that the entries say, ready for comparing any two."""

    def __init__(self, entries: Entries) -> None:
        self.entries, _ = entries, entries.text
        self.names, rest = arrays.at_once(
            len(entries), lambda: Names(entries), lambda: (References(entries), amount_shares(entries))
        )
        self.references, (self.amount_share, self.is_sole_amount) = rest
        self._is_odd = self.is_sole_amount & ~look_like_prices(entries)

    def of_pairs(self, anchor: Ints, part: Ints, amount: Ints | int) -> Explanations:
        """Each pair as an explanation by itself, as if its amounts agreed."""
        entries = self.entries
        names, references = arrays.at_once(
            len(anchor),
            lambda: self.names.compare(anchor, part),
            lambda: self.references.compare(anchor, part),
        )
        name, name_rarity, are_two_parties = names
        reference, reference_rarity, is_sole, is_bare, is_stale = references
        # A cheque's line has a word and its number, and seldom its payee. A shop's has a name and a number.
        may_be_a_shop = is_bare & self.names.have_several_words[anchor] & self.names.have_several_words[part]
        is_excused = is_sole & ~may_be_a_shop & (name < NameEvidence.alike)
        name[is_excused], name_rarity[is_excused] = NameEvidence.blank, 0
        reference[is_stale & (name >= NameEvidence.alike)] = ReferenceEvidence.unrelated
        is_sole |= (
            (entries.side[anchor] != entries.side[part])
            & (name >= NameEvidence.alike)
            & self.is_sole_amount[anchor]
            & self.is_sole_amount[part]
        )
        on_a, on_b = np.minimum(anchor, part), np.maximum(anchor, part)
        return Explanations(
            leads=np.ones(len(anchor), bool),
            anchor=anchor,
            part=part,
            amount=np.broadcast_to(amount, len(anchor)).astype(np.int64),
            amount_rarity=points(1 / np.maximum(self.amount_share[anchor], self.amount_share[part])),
            fee=np.zeros(len(anchor), entries.amount.dtype),
            lag=days_between(entries.day[on_a], entries.day[on_b]),
            habit=np.zeros(len(anchor), np.int64),
            name=name,
            name_rarity=name_rarity,
            reference=reference,
            reference_rarity=reference_rarity,
            is_sole=is_sole,
            is_odd=self._is_odd[anchor] & self._is_odd[part] & ~are_two_parties,
            are_two_parties=are_two_parties,
        )

    def allowed(self, anchor: Ints, part: Ints) -> Mask:
        """The pairs that no person has ruled out, and that are within the tier's window if it has one."""
        entries, holds = self.entries, np.ones(len(anchor), bool)
        low, high = np.minimum(anchor, part), np.maximum(anchor, part)
        if window := entries.tier.window:
            lag = days_between(entries.day[low], entries.day[high])
            holds = (window.earliest <= lag) & (lag <= window.latest)
        if entries.sides.forbidden:
            ruled = np.sort(self.entry_of_row[np.array(entries.sides.forbidden)], axis=1)
            ruled = ruled[ruled[:, 0] != NONE]
            holds &= ~np.isin(low * len(entries) + high, ruled[:, 0] * len(entries) + ruled[:, 1])
        return holds

    @cached_property
    def entry_of_row(self) -> Ints:
        entry = np.full(self.entries.sides.size, NONE)
        which, rows = self.entries.rows_of(np.arange(len(self.entries)))
        entry[rows] = which
        return entry
