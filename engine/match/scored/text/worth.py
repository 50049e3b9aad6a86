"""What each word of a wording is worth as a name.

What one file says often and the other never does is that file's own wording, and so is a way of paying.
"""

import numpy as np

from engine.match.scored.points import Floats, added
from engine.match.scored.text.paying import THE_BANKS_OWN
from engine.match.scored.text.wordings import Wordings
from engine.match.scored.text.words import LONG_WORD, UNSPACED
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask

LEAST_ECHO = 0.15  # in the other file, for a word to be a name and not this file's own wording
CHANCE_OF_A_WORD = 0.3  # that a stranger has a word which no other entry has
PRIOR_NAMES, MAX_NOISE, MAX_NOISE_IF_TIDY = 5, 0.3, 0.2
MOST_OF_A_NAME, FEW_WORDINGS = 0.2, 2  # Not even the commonest forename is in more of a file's wordings.
WORTH_OF_A_WAY = 0.01  # of paying, beside a name that is as rare
LEAST_PART = 0.25  # of a name
LEAST_WORTH_SPELLING = 0.1  # A word with less of its name's weight is looked for only whole.


class Worth:
    """`holders`, `share` and `stands_alone` are by word, and `is_blank` and `is_the_banks` by wording.

    The rest run beside `wordings.own`. A wording's `weight`s add up to 1. A word `is_known` if the other
    file has it, `is_usual` if it is its own file's wording, and `is_widespread` if too many wordings have it
    for a forename. A way of paying `is_memo` too, and `is_in_doubt` where it may be part of a name.
    """

    def __init__(self, wordings: Wordings, sizes: Ints) -> None:
        self._wordings, self._sizes, uses = wordings, sizes, np.bincount(wordings.of_entry)
        self._owner, word = wordings.own.owner, wordings.own.piece
        self._side, self.holders = wordings.side[self._owner], wordings.holders(uses)
        self._few = np.maximum(MOST_OF_A_NAME * np.bincount(wordings.side, minlength=2), FEW_WORDINGS)
        self._here, is_paying = self.holders[self._side, word], wordings.paying.have(self._owner, word)
        self.is_known = self.holders[1 - self._side, word] > 0
        self.is_memo = is_paying | wordings.memos.have(self._owner, word)
        self.is_in_doubt = self._may_be_names(is_paying)
        is_a_way = is_paying & ~self.is_known
        self.is_usual = is_a_way | (self._here > np.maximum(sizes / 2, PRIOR_NAMES)[self._side])
        self.stands_alone = np.all(
            [arrays.marked(word[self._side == side], len(wordings.words)) for side in (0, 1)], axis=0
        )
        self.share = ((self.holders - 1 + CHANCE_OF_A_WORD) / sizes[:, None]).max(axis=0)
        is_unspaced = wordings.words.str.contains(UNSPACED).to_numpy()
        fullness = np.where(is_unspaced, 1, np.minimum(wordings.length / LONG_WORD, 1) ** 2)[word]
        echo = self._echo(self.holders)
        may_name = echo >= LEAST_ECHO
        self.is_blank = ~(self._any(may_name & (fullness > 0.5)) & self._any(may_name & ~is_paying))
        self.is_the_banks = self._any(wordings.words.is_in(THE_BANKS_OWN).to_numpy()[word] & ~self.is_usual)
        weight = (
            np.log2((sizes[self._side] + 1) / self._here) * fullness * np.where(is_a_way, WORTH_OF_A_WAY, 1)
        )
        # One party's many rows have one wording, and a file's own words are in many.
        spread = wordings.holders(np.ones_like(uses))
        weight *= np.maximum(echo, self._echo(spread)) * self._less_noise()
        self.is_widespread = spread[self._side, word] > self._few[self._side]
        self.weight = weight / added(self._owner, weight, len(wordings))[self._owner]

    @property
    def known_share(self) -> Floats:
        """How much of each wording's party the other file has."""
        weight, size = self.weight * ~self.is_memo, len(self._wordings)
        known, party = (added(self._owner, weight * each, size) for each in (self.is_known, 1))
        return np.asarray(known / party.clip(min=LEAST_PART))

    @property
    def are_tidy(self) -> bool:
        """Whether known names seldom come with other words, in either file."""
        noise = self._beside_known(~self.is_known & (self.weight > LEAST_WORTH_SPELLING), prior=1)
        return bool(noise.max() <= MAX_NOISE_IF_TIDY)

    def _may_be_names(self, is_paying: Mask) -> Mask:
        """In a file that seldom has a way of paying, one such word may be a name's, as in Credit Union."""
        side, count = self._wordings.side, added(self._owner, is_paying, len(self._wordings))
        is_seldom = added(side, count > 0, 2) <= self._few
        return np.asarray(is_paying & (is_seldom[side] & (count == 1))[self._owner])

    def _any(self, wanted: Mask) -> Mask:
        """The wordings that have such a word."""
        return arrays.marked(self._owner[wanted], len(self._wordings))

    def _echo(self, holders: Floats) -> Floats:
        """Up to 1, as the other file uses each word half as often as its own does."""
        side, sizes, word = self._side, self._sizes, self._wordings.own.piece
        there = holders[1 - side, word] * np.maximum(sizes[side] / sizes[1 - side], 1)
        return np.asarray(np.minimum((2 * there + 1) / holders[side, word], 1) ** 1.5)

    def _less_noise(self) -> Floats:
        """Where known names often come with a word that is seen nowhere else, such words count for less.

        But never for so little that another surname would pass for noise.
        """
        is_stray = ~self.is_known & (self._here == 1)
        noise = self._beside_known(is_stray, PRIOR_NAMES)
        return np.asarray(1 - noise.clip(max=MAX_NOISE)[self._side] * is_stray)

    def _beside_known(self, wanted: Mask, prior: int) -> Floats:
        """For each file, the share of its known names that come with such a word."""
        known, sides = self._any(self.is_known), self._wordings.side
        return added(sides, known & self._any(wanted), 2) / (added(sides, known, 2) + prior)
