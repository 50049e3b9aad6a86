"""Explanations of an entry by another of its own side, which cancels it."""

from dataclasses import replace

import numpy as np

from engine.match.scored.explanations import Evidence, Explanations
from engine.match.scored.pieces import distinct
from engine.match.scored.search.nearest import (
    Filed,
    merged,
    nearest,
    permitted,
)
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Mask
from engine.model.frames.evidence import AmountEvidence, ReferenceEvidence

NEAREST_REVERSED = 3
REPEATED_POINTS = 30  # for repeating an entry's every word and its number, as the release of a hold does


def reversals(evidence: Evidence, loose: Mask) -> Explanations:
    """A loose entry, and an open one of its own side that it cancels."""
    entries = evidence.entries
    sign = (entries.amount > 0).astype(np.int64)
    code = arrays.first_equal(entries.block, entries.side, abs(entries.amount))
    seekers, sought = np.flatnonzero(loose), np.flatnonzero(entries.open & (entries.amount != 0))
    lists = [(Filed(seekers, code[seekers]), Filed(sought, code[sought]))]
    lists.append(_by_own_text(evidence, *lists[0]))
    one, other = merged(
        [
            nearest(
                entries,
                Filed(own.entry, 2 * own.code + sign[own.entry]),
                Filed(theirs.entry, 2 * theirs.code + 1 - sign[theirs.entry]),
                0,
                NEAREST_REVERSED,
            )
            for own, theirs in lists
        ]
    )
    pairs = permitted(evidence, distinct(np.minimum(one, other), np.maximum(one, other)))
    found = evidence.of_pairs(*pairs, AmountEvidence.reversal_in_a + entries.side[pairs[0]])
    # A reversal may have a number of its own, and its file says nothing of what the other file never names.
    is_quoted = found.reference == ReferenceEvidence.same
    # But one that quotes an entry is not another's.
    quotes = arrays.marked(np.concatenate([each[is_quoted] for each in pairs]), len(entries))
    is_anothers = (found.reference == ReferenceEvidence.different) & (quotes[pairs[0]] | quotes[pairs[1]])
    reference = np.where(is_quoted | is_anothers, found.reference, ReferenceEvidence.blank)
    quoted = found.reference_rarity * is_quoted
    # Within one file a number goes with its name, so the two are one piece of evidence.
    named = (found.name_rarity - quoted).clip(min=0)
    wording = evidence.names.wordings.of_entry
    is_repeated = (wording[pairs[0]] == wording[pairs[1]]) & (found.name_rarity > 0) & (quoted > 0)
    named += REPEATED_POINTS * is_repeated
    # A credit note may quote its invoice's order, but has its own number. A return has its payment's.
    is_return = found.is_sole & ~evidence.references.are_two_documents(*pairs)
    return replace(found, reference=reference, reference_rarity=quoted, name_rarity=named, is_sole=is_return)


def _by_own_text(evidence: Evidence, seekers: Filed, sought: Filed) -> tuple[Filed, Filed]:
    """Filed again, under the same wording as well."""
    entry, code = (
        np.concatenate([getattr(each, name) for each in (seekers, sought)]) for name in ("entry", "code")
    )
    code = arrays.first_equal(code, evidence.names.wordings.of_entry[entry])
    count = len(seekers.entry)
    return Filed(seekers.entry, code[:count]), Filed(sought.entry, code[count:])
