"""How two names agree, from what each has of the other's words."""

import numpy as np

from engine.match.scored.points import Floats, points
from engine.match.scored.text.overlap import Overlap
from engine.match.scored.text.worth import LEAST_PART
from engine.match.vectors.arrays import Ints, Mask
from engine.model.frames.evidence import NameEvidence

LEAST_SHARES = (LEAST_PART, 0.6, 0.85)  # of a name, for `partly`, `alike` and `same`
INITIAL_POINTS = 30


def agreement(own: Overlap, theirs: Overlap, are_tidy: bool) -> tuple[Ints, Ints, Mask]:
    """The finding, its points, and whether the two are namesakes.

    Two that each have a word of their own stand apart if they share just one, like Adam Wilson and CLAIRE
    WILSON. Where the files `are_tidy`, a name seldom comes with other words, so they do whatever they share.
    """
    spelt_out = _spelt_out(own, theirs), _spelt_out(theirs, own)
    share = np.maximum(own.found + spelt_out[0], theirs.found + spelt_out[1])
    level = NameEvidence.different + np.searchsorted(LEAST_SHARES, share)
    fitting, has_another_initial = _by_initials(own, theirs)
    are_namesakes = own.names_another & theirs.names_another  # However common Mary and Sarah are.
    are_namesakes |= has_another_initial
    stand_apart = own.has_any_more & theirs.has_any_more & (np.minimum(own.shared, theirs.shared) <= 1)
    stand_apart |= own.has_more & theirs.has_more & are_tidy
    stand_apart &= own.abbreviated + theirs.abbreviated == 0
    level[(are_namesakes | stand_apart) & (level > NameEvidence.partly)] = NameEvidence.partly
    for_initials = np.where(
        np.maximum(*spelt_out) > 0, INITIAL_POINTS, fitting * (level == NameEvidence.same)
    )
    # Part of a name is as rare as its rarest word, and might have been any of its words.
    tries = np.minimum(own.counted, theirs.counted).clip(min=1)
    of_a_part = (np.maximum(own.rarest, theirs.rarest) - points(tries)).clip(min=0)
    rarity = np.where(level == NameEvidence.partly, of_a_part, np.maximum(own.rarity, theirs.rarity))
    return level, rarity + for_initials, are_namesakes


def _spelt_out(own: Overlap, theirs: Overlap) -> Floats:
    """An initial stands for a word beside a shared name, unless another name stands there too.

    So J SMITH is John Smith, and MARY J SMITH is not.
    """
    is_beside = (own.found >= LEAST_PART) & (theirs.missed < LEAST_PART)
    return own.abbreviated * (is_beside & ~theirs.names_another)


def _by_initials(own: Overlap, theirs: Overlap) -> tuple[Ints, Mask]:
    """The points for initials that fit words, and whether none does: R SMITH is not Mary Smith or M SMITH.

    The word may count for nothing, as a forename does where the bank never gives one. Between two shared
    words, or after them, an initial is a middle name's, unless a known name is missed. So VAN DYKE T is
    not Brian Van Dyke.
    """
    fitting, is_tested = np.zeros(len(own.found), np.int64), (own.initials != 0) & (theirs.initials != 0)
    fits = (own.abbreviated > 0) | (theirs.abbreviated > 0) | (own.initials & theirs.initials != 0)
    share_one_word = np.maximum(own.shared, theirs.shared) == 1
    for full, short in ((own, theirs), (theirs, own)):
        is_a_forename = share_one_word | short.leads_with_initial | full.names_another
        is_tried = (short.initials != 0) & (full.lacked != 0) & is_a_forename
        fit = np.flatnonzero(is_tried & (short.initials & full.lacked != 0))
        hits, tries = (
            np.bitwise_count(each[fit]) * 1.0 for each in (short.initials & full.lacked, full.lacked)
        )
        fits[fit], fitting[fit] = True, hits * (INITIAL_POINTS - points(tries)).clip(min=0)
        is_tested |= is_tried
    return fitting, is_tested & ~fits
