"""Names as evidence: which entries to compare by their words, and how each pair's names agree."""

from functools import cached_property

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.pieces import Pieces
from engine.match.scored.points import points
from engine.match.scored.text.agreement import LEAST_SHARES, agreement
from engine.match.scored.text.overlap import overlaps
from engine.match.scored.text.wordings import Wordings
from engine.match.scored.text.worth import CHANCE_OF_A_WORD, Worth
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.evidence import NameEvidence

WHOLE_NAME_POINTS = 15
SOUGHT_WORDS, FEW_HOLDERS, MANY_HOLDERS = 2, 40, 1_000
PAIRS_AT_ONCE = 20_000  # so that their arrays stay in the cache


class Names:
    def __init__(self, entries: Entries) -> None:
        self.wordings, self._sizes = Wordings(entries), np.maximum(entries.counts, 1)
        self._worth, uses = Worth(self.wordings, self._sizes), np.bincount(self.wordings.of_entry)
        self._are_tidy = self._worth.are_tidy
        self._is_shared = (self._worth.known_share >= LEAST_SHARES[1]) & ~self._worth.is_blank
        self._most = (
            points(self._sizes[self.wordings.side] / (uses - 1 + CHANCE_OF_A_WORD)) + WHOLE_NAME_POINTS
        )

    @property
    def are_said(self) -> Mask:
        """Which entries have a name."""
        return ~self._worth.is_blank[self.wordings.of_entry]

    @cached_property
    def have_several_words(self) -> Mask:
        words = np.bincount(self.wordings.own.owner, minlength=len(self.wordings))
        return np.asarray(words > 1)[self.wordings.of_entry]

    @property
    def are_shared(self) -> Mask:
        """Which entries have a name that the other file knows."""
        return np.asarray(self._is_shared[self.wordings.of_entry])

    @cached_property
    def sought(self) -> Pieces:
        """Each wording's rarest words that the other file has. A far commoner one finds strangers.

        So does one that most entries of two long files have.
        """
        is_everyones = np.logical_and(
            *(self._worth.holders > np.maximum(self._sizes[:, None] / 2, MANY_HOLDERS))
        )
        shared = self.wordings.own.where(self._worth.is_known & ~is_everyones[self.wordings.own.piece])
        shared = shared.least(self._worth.share[shared.piece], SOUGHT_WORDS)
        holders = self._worth.holders.max(axis=0)[shared.piece].astype(np.int64)
        fewest = arrays.least(shared.owner, holders, len(self.wordings))[shared.owner]
        return shared.where(holders <= np.maximum(2 * fewest, FEW_HOLDERS))

    def may_agree(self, left: Ints, right: Ints) -> Mask:
        """Whether either entry has the other's rarest word. That is far quicker to see than the rest."""
        rarest, of_entry = np.full(len(self.wordings), NONE), self.wordings.of_entry
        first = self.sought.least(self._worth.share[self.sought.piece], 1)
        rarest[first.owner] = first.piece
        one, other = of_entry[left], of_entry[right]
        has = (
            self.wordings.holds.have(b, rarest[a]) & (rarest[a] != NONE)
            for a, b in ((one, other), (other, one))
        )
        return np.asarray(np.logical_or(*has))

    def compare(self, left: Ints, right: Ints) -> tuple[Ints, Ints, Mask]:
        """For pairs of entries: how their names agree, its points, and whether each names another party."""
        wording, span = self.wordings.of_entry, max(len(self.wordings), 1)
        pairs, which = np.unique(wording[left] * span + wording[right], return_inverse=True)
        parts = np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1)
        found = arrays.map_at_once(len(pairs), lambda part: self._agreement(*np.divmod(part, span)), parts)
        level, rarity, are_two_parties = (np.concatenate(each)[which] for each in zip(*found, strict=True))
        return level, rarity, are_two_parties

    def _agreement(self, one: Ints, other: Ints) -> tuple[Ints, Ints, Mask]:
        meet, own, theirs = overlaps(self.wordings, self._worth, one, other)
        level, rarity = np.full(len(one), NameEvidence.different), np.zeros(len(one), np.int64)
        are_namesakes = np.zeros(len(one), bool)
        level[meet], rarity[meet], are_namesakes[meet] = agreement(own, theirs, self._are_tidy)
        is_unsaid = (self._worth.is_blank[one] | self._worth.is_blank[other]) & (level < NameEvidence.alike)
        level[is_unsaid] = NameEvidence.blank
        level[is_unsaid & (self._is_no_payment(one, other) | self._is_no_payment(other, one))] = (
            NameEvidence.different
        )
        are_strangers = (level == NameEvidence.different) & self._is_shared[one] & self._is_shared[other]
        rarity = np.minimum(rarity, np.minimum(self._most[one], self._most[other]))
        return level, rarity * (level > NameEvidence.different), are_namesakes | are_strangers

    def _is_no_payment(self, line: Ints, entry: Ints) -> Mask:
        """Cash from a machine may be anything in the books, but for a party that the bank names elsewhere."""
        is_the_banks = self._worth.is_the_banks
        return np.asarray(is_the_banks[line] & self._is_shared[entry] & ~is_the_banks[entry])
