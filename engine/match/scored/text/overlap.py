"""How much of one wording's name is in another, and what it has that the other lacks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.match.scored.points import Floats, added, points
from engine.match.scored.text.wordings import Wordings
from engine.match.scored.text.words import LONG_WORD
from engine.match.scored.text.worth import LEAST_PART, LEAST_WORTH_SPELLING, Worth
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask

LEAST_LIKENESS = 0.5  # of a word's pieces, for it to be a misspelling
MISSPELT_SHARE = 1 / 128  # Of two strangers, so many have a word that is nearly the same.


@dataclass(frozen=True)
class Overlap:
    """For pairs of wordings, the first one's name as the second has it. Letters are bits."""

    found: Floats  # as a share of the name, like the next two
    abbreviated: Floats
    missed: Floats  # in words that the second's file knows, or that stand before an initial
    rarity: Ints
    rarest: Ints  # the points of one word
    counted: Ints  # words that count
    shared: Ints  # those of them that are found
    has_any_more: Mask  # a word that is not even begun, however little it counts
    has_more: Mask  # a word that counts, which is not even abbreviated
    names_another: Mask  # such a word, which the second's file knows
    lacked: Ints  # the first letters of the words that are not found, whatever they count for
    initials: Ints
    leads_with_initial: Mask  # as J SMITH does, if the second has Smith


class _Found(NamedTuple):
    """For each `pair`, each word of the first wording by its `place`, and its credit as the second has it."""

    pair: Ints
    place: Ints
    is_whole: Mask
    credit: Floats

    def among(self, wanted: Mask) -> "_Found":
        kept = np.flatnonzero(wanted[self.pair])
        return _Found(
            (np.cumsum(wanted) - 1)[self.pair[kept]], self.place[kept], self.is_whole[kept], self.credit[kept]
        )


def overlaps(wordings: Wordings, worth: Worth, one: Ints, other: Ints) -> tuple[Mask, Overlap, Overlap]:
    """The pairs that have anything in common, and for those what each has of the other."""
    own, theirs = _found(wordings, worth, one, other), _found(wordings, worth, other, one)
    meet = arrays.marked(np.append(own.pair[own.credit > 0], theirs.pair[theirs.credit > 0]), len(one))
    return (
        meet,
        _overlap(wordings, worth, one[meet], other[meet], own.among(meet)),
        _overlap(wordings, worth, other[meet], one[meet], theirs.among(meet)),
    )


def _overlap(wordings: Wordings, worth: Worth, own: Ints, others: Ints, found: _Found) -> Overlap:
    (pair, place, is_whole, credit), size = found, len(own)
    word, other, is_known = wordings.own.piece[place], others[pair], worth.is_known[place]
    weight = _without_memos(pair, worth.weight[place], worth.is_memo[place], credit)
    counts = weight > LEAST_WORTH_SPELLING
    each = points(1 / np.maximum(worth.share[word], ~is_whole * MISSPELT_SHARE)) * (credit > 0)
    rarest = arrays.greatest(pair, each, size).clip(min=0)
    lost = np.flatnonzero((credit == 0) & counts & (rarest > 0)[pair])
    is_short = wordings.abbreviate(other[lost], word[lost])
    is_a_forename = wordings.before_initials.have(own[pair[lost]], word[lost])
    mistaken = ~is_whole & (credit > 0) & is_known  # MARIO, beside MARIA
    inside = np.flatnonzero(is_whole & worth.stands_alone[word] & counts)
    mistaken[inside] = ~wordings.own.have(other[inside], word[inside])  # ERIC, beside ERICA
    abbreviated, missed = lost[is_short], lost[is_known[lost] | is_a_forename]
    lacked, is_lacked = np.zeros(size, np.int64), ~is_whole & ~worth.is_usual[place] & (weight > 0)
    np.bitwise_or.at(lacked, pair[is_lacked], wordings.first_letter[word[is_lacked]])
    may_be_a_name = counts | ((wordings.length[word] >= LONG_WORD) & ~worth.is_widespread[place])
    more = np.flatnonzero((is_lacked | worth.is_in_doubt[place]) & (credit == 0) & may_be_a_name)
    others_words = np.append(lost[is_known[lost] & ~is_short], np.flatnonzero(mistaken))
    return Overlap(
        found=added(pair, credit * weight, size) * ~worth.is_blank[own],
        abbreviated=added(pair[abbreviated], weight[abbreviated], size),
        missed=added(pair[missed], weight[missed], size),
        rarity=rarest + (arrays.total(pair, each, size) - rarest) * 2 // 3,  # Words go together.
        rarest=rarest,
        counted=np.bincount(pair[counts], minlength=size),
        shared=np.bincount(pair[(credit > 0) & counts], minlength=size),
        has_any_more=arrays.marked(pair[more[~wordings.begin(other[more], word[more])]], size),
        has_more=arrays.marked(pair[lost[~is_short]], size),
        names_another=arrays.marked(pair[others_words], size),
        lacked=lacked,
        initials=wordings.initials[own],
        leads_with_initial=_lead_with_initials(wordings, own, pair[is_whole], word[is_whole]),
    )


def _found(wordings: Wordings, worth: Worth, own: Ints, others: Ints) -> _Found:
    pair, place = wordings.own.of(own)
    word, other, weight = wordings.own.piece[place], others[pair], worth.weight[place]
    is_whole = wordings.holds.have(other, word)
    rest = np.flatnonzero(~is_whole & (wordings.length[word] > LONG_WORD) & (weight > LEAST_WORTH_SPELLING))
    credit, likeness = is_whole.astype(float), wordings.likeness(other[rest], word[rest])
    credit[rest] = np.where(likeness >= LEAST_LIKENESS, likeness**2, 0)
    return _Found(pair, place, is_whole, credit)


def _without_memos(pair: Ints, weight: Floats, is_memo: Mask, credit: Floats) -> Floats:
    """The weights again. Once part of a row's party is found, its memos have none."""
    found, party = (np.bincount(pair, each * weight * ~is_memo)[pair] for each in (credit, 1))
    is_found = (found >= LEAST_PART * party) & (party >= LEAST_PART)
    return np.where(is_found, weight * ~is_memo / party.clip(min=LEAST_PART), weight)


def _lead_with_initials(wordings: Wordings, own: Ints, pair: Ints, shared: Ints) -> Mask:
    """Whether each wording has an initial before one of its `shared` words, and after none."""
    tried = np.flatnonzero(wordings.initials[own[pair]] != 0)
    after, before = (
        arrays.marked(pair[tried[each.have(own[pair[tried]], shared[tried])]], len(own))
        for each in (wordings.after_initials, wordings.before_initials)
    )
    return after & ~before
