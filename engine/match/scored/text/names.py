"""Names as evidence: how much of one entry's wording is in another's, with each word weighed by its rarity.

No list of words is needed: what one file says often and the other never does is that file's own wording.
"""

from functools import cached_property

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.pieces import Pieces
from engine.match.scored.points import Floats, added, points
from engine.match.scored.text.agreement import LEAST_SHARES, Overlap, agreement
from engine.match.scored.text.wordings import Wordings
from engine.match.scored.text.words import LONG_WORD, UNSPACED
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.evidence import NameEvidence

LEAST_ECHO = 0.15  # in the other file, for a word to be a name and not this file's own wording
LEAST_LIKENESS = 0.5  # of a word's pieces, for it to be a misspelling
MISSPELT_SHARE = 1 / 128  # Of two strangers, so many have a word that is nearly the same.
CHANCE_OF_A_WORD = 0.3  # that a stranger has a word which no other entry has
WHOLE_NAME_POINTS = 15
PRIOR_NAMES, MAX_NOISE, MAX_NOISE_IF_TIDY = 5, 0.3, 0.2
SOUGHT_WORDS, FEW_HOLDERS, MANY_HOLDERS = 2, 40, 1_000
PAIRS_AT_ONCE = 20_000  # so that their arrays stay in the cache
LEAST_WORTH_SPELLING = 0.1  # A word with less of its name's weight is looked for only whole.


class Names:
    """Arrays by word of a wording run beside `wordings.own`."""

    def __init__(self, entries: Entries) -> None:
        self.wordings = wordings = Wordings(entries)
        self._sizes, uses = np.maximum(entries.counts, 1), np.bincount(wordings.of_entry)
        self._owner, self._word = wordings.own.owner, wordings.own.piece
        self._side, self._holders = wordings.side[self._owner], wordings.holders(uses)
        self._is_known = self._holders[1 - self._side, self._word] > 0
        self._is_usual = (
            self._holders[self._side, self._word] > np.maximum(self._sizes / 2, PRIOR_NAMES)[self._side]
        )
        self._stands_alone = np.all(
            [arrays.marked(self._word[self._side == side], len(wordings.words)) for side in (0, 1)], axis=0
        )
        self._share = ((self._holders - 1 + CHANCE_OF_A_WORD) / self._sizes[:, None]).max(axis=0)
        self._most = points(self._sizes[wordings.side] / (uses - 1 + CHANCE_OF_A_WORD)) + WHOLE_NAME_POINTS
        is_unspaced = wordings.words.str.contains(UNSPACED).to_numpy()
        fullness = np.where(is_unspaced, 1, np.minimum(wordings.length / LONG_WORD, 1) ** 2)[self._word]
        echo = self._echo(self._holders)
        self._is_blank = ~self._any((echo >= LEAST_ECHO) & (fullness > 0.5))
        weight = np.log2((self._sizes[self._side] + 1) / self._holders[self._side, self._word]) * fullness
        # One party's many rows have one wording, and a file's own words are in many.
        weight *= np.maximum(echo, self._echo(wordings.holders(np.ones_like(uses)))) * self._less_noise()
        self._weight = weight / added(self._owner, weight, len(wordings))[self._owner]
        noise = self._beside_known(~self._is_known & (self._weight > LEAST_WORTH_SPELLING), prior=1)
        self._are_tidy = bool(noise.max() <= MAX_NOISE_IF_TIDY)

    def _any(self, wanted: Mask) -> Mask:
        """The wordings that have such a word."""
        return arrays.marked(self._owner[wanted], len(self.wordings))

    def _echo(self, holders: Floats) -> Floats:
        """Up to 1, as the other file uses each word half as often as its own does."""
        side, sizes = self._side, self._sizes
        there = holders[1 - side, self._word] * np.maximum(sizes[side] / sizes[1 - side], 1)
        return np.asarray(np.minimum((2 * there + 1) / holders[side, self._word], 1) ** 1.5)

    def _less_noise(self) -> Floats:
        """Where known names often come with a word that is seen nowhere else, such words count for less.

        But never for so little that another surname would pass for noise.
        """
        is_stray = ~self._is_known & (self._holders[self._side, self._word] == 1)
        noise = self._beside_known(is_stray, PRIOR_NAMES)
        return np.asarray(1 - noise.clip(max=MAX_NOISE)[self._side] * is_stray)

    def _beside_known(self, wanted: Mask, prior: int) -> Floats:
        """For each file, the share of its known names that come with such a word."""
        known, sides = self._any(self._is_known), self.wordings.side
        return added(sides, known & self._any(wanted), 2) / (added(sides, known, 2) + prior)

    @property
    def are_said(self) -> Mask:
        """Which entries have a name."""
        return ~self._is_blank[self.wordings.of_entry]

    @cached_property
    def have_several_words(self) -> Mask:
        return np.asarray(np.bincount(self._owner, minlength=len(self.wordings)) > 1)[self.wordings.of_entry]

    @property
    def are_shared(self) -> Mask:
        """Which entries have a name that the other file knows."""
        known = added(self._owner, self._weight * self._is_known, len(self.wordings))
        return np.asarray((known >= LEAST_SHARES[1])[self.wordings.of_entry] & self.are_said)

    @cached_property
    def sought(self) -> Pieces:
        """Each wording's rarest words that the other file has. A far commoner one finds strangers.

        So does one that most entries of two long files have.
        """
        is_everyones = np.logical_and(*(self._holders > np.maximum(self._sizes[:, None] / 2, MANY_HOLDERS)))
        shared = self.wordings.own.where(self._is_known & ~is_everyones[self._word])
        shared = shared.least(self._share[shared.piece], SOUGHT_WORDS)
        holders = self._holders.max(axis=0)[shared.piece].astype(np.int64)
        fewest = arrays.least(shared.owner, holders, len(self.wordings))[shared.owner]
        return shared.where(holders <= np.maximum(2 * fewest, FEW_HOLDERS))

    def may_agree(self, left: Ints, right: Ints) -> Mask:
        """Whether either entry has the other's rarest word. That is far quicker to see than the rest."""
        rarest, of_entry = np.full(len(self.wordings), NONE), self.wordings.of_entry
        first = self.sought.least(self._share[self.sought.piece], 1)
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
        level, rarity, are_namesakes = (np.concatenate(each)[which] for each in zip(*found, strict=True))
        return level, rarity, are_namesakes

    def _agreement(self, one: Ints, other: Ints) -> tuple[Ints, Ints, Mask]:
        own, theirs = self._overlap(one, other), self._overlap(other, one)
        level, rarity, are_namesakes = agreement(own, theirs, self._are_tidy)
        is_unsaid = self._is_blank[one] | self._is_blank[other]
        level[is_unsaid & (level < NameEvidence.alike)] = NameEvidence.blank
        rarity = np.minimum(rarity, np.minimum(self._most[one], self._most[other]))
        return level, rarity * (level > NameEvidence.different), are_namesakes

    def _overlap(self, own: Ints, others: Ints) -> Overlap:
        pair, place = self.wordings.own.of(own)
        word, other, weight = self._word[place], others[pair], self._weight[place]
        is_whole = self.wordings.holds.have(other, word)
        credit, is_long = is_whole.astype(float), self.wordings.length[word] > LONG_WORD
        rest = np.flatnonzero(~is_whole & is_long & (weight > LEAST_WORTH_SPELLING))
        likeness = self.wordings.likeness(other[rest], word[rest])
        credit[rest] = np.where(likeness >= LEAST_LIKENESS, likeness**2, 0)
        each = points(1 / np.maximum(self._share[word], ~is_whole * MISSPELT_SHARE)) * (credit > 0)
        rarest = arrays.greatest(pair, each, len(own)).clip(min=0)
        rarity = rarest + (arrays.total(pair, each, len(own)) - rarest) * 2 // 3  # Words go together.
        lost = np.flatnonzero((credit == 0) & (weight > LEAST_WORTH_SPELLING) & (rarest > 0)[pair])
        is_short, is_known = self.wordings.abbreviate(other[lost], word[lost]), self._is_known[place[lost]]
        is_a_forename = self.wordings.before_initials.have(own[pair[lost]], word[lost])
        mistaken = ~is_whole & (credit > 0) & self._is_known[place]  # MARIO, beside MARIA
        inside = np.flatnonzero(is_whole & self._stands_alone[word] & (weight > LEAST_WORTH_SPELLING))
        mistaken[inside] = ~self.wordings.own.have(other[inside], word[inside])  # ERIC, beside ERICA
        abbreviated, missed = lost[is_short], lost[is_known | is_a_forename]
        whole = np.flatnonzero(is_whole & (self.wordings.initials[own] != 0)[pair])
        after, before = (
            arrays.marked(pair[whole[each.have(own[pair[whole]], word[whole])]], len(own))
            for each in (self.wordings.after_initials, self.wordings.before_initials)
        )
        lacked, is_lacked = np.zeros(len(own), np.int64), ~is_whole & ~self._is_usual[place]
        np.bitwise_or.at(lacked, pair[is_lacked], self.wordings.first_letter[word[is_lacked]])
        others_words = np.append(lost[is_known & ~is_short], np.flatnonzero(mistaken))
        return Overlap(
            found=added(pair, credit * weight, len(own)) * ~self._is_blank[own],
            abbreviated=added(pair[abbreviated], weight[abbreviated], len(own)),
            missed=added(pair[missed], weight[missed], len(own)),
            rarity=rarity,
            rarest=rarest,
            counted=np.bincount(pair[weight > LEAST_WORTH_SPELLING], minlength=len(own)),
            shared=np.bincount(pair[(credit > 0) & (weight > LEAST_WORTH_SPELLING)], minlength=len(own)),
            has_more=arrays.marked(pair[lost[~is_short]], len(own)),
            names_another=arrays.marked(pair[others_words], len(own)),
            lacked=lacked,
            initials=self.wordings.initials[own],
            leads_with_initial=after & ~before,
        )
