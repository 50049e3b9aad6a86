"""The `text` condition, and the words through which its pairs are found without trying them all."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from engine.match.items import Items
from engine.match.sides import Sides
from engine.match.vectors.arrays import NONE, Ints, Mask, as_ints, first_equal, in_parts, marked, offsets
from engine.rules.tier import TextCondition

LETTERS = r"\p{L}\p{M}\p{N}"
WORD = rf"[{LETTERS}]+"


def text_of(sides: Sides, condition: TextCondition, items: Items, chosen: Ints) -> pl.Series:
    """Null where the text is blank or unusable, or where a group's rows do not agree on it."""
    if items.text is not None:
        return items.text.gather(chosen)
    if items.members is None:
        rows = items.row[chosen]
        rows = np.where(sides.usable(condition.fields)[rows], rows, NONE)
    else:
        rows = items.shared(sides.key((condition.fields,)), chosen)
        rows = np.where(rows < sides.size, rows, NONE)
    return sides.comparable(condition.fields, rows)


def with_text(sides: Sides, condition: TextCondition, items: Items) -> Items:
    """A search looks at a text several times, and this reads and folds it once."""
    return replace(items, text=text_of(sides, condition, items, np.arange(len(items))).rechunk())


def text_holds(condition: TextCondition, a: pl.Series, b: pl.Series) -> Mask:
    match condition.method:
        case "a_in_b":
            return _found_in(a, b)
        case "b_in_a":
            return _found_in(b, a)
        case "tokens":
            return _at_least(*_word_overlap(a, b), condition)
        case "similar":
            return _at_least(*_edit_likeness(a, b), condition)


def _at_least(part: Ints, whole: Ints, condition: TextCondition) -> Mask:
    bound = Fraction(condition.min).limit_denominator(10**9)
    return (whole > 0) & (part * bound.denominator >= whole * bound.numerator)


def _found_in(needle: pl.Series, text: pl.Series) -> Mask:
    """Marking every gap between words on both makes plain containment respect word edges.

    That is slow, and needless for a needle that stands between spaces, as most do.
    """

    def edged(column: pl.Series) -> pl.Series:
        return "\x02" + column.str.replace_all(rf"[^{LETTERS}]", "\x03${0}\x02") + "\x03"

    # Gathered texts lie scattered in memory, and appending is the quickest way to bring them together.
    holds = _contains(" " + (text + " "), " " + (needle + " "))
    holds[~holds] = _contains(edged(text.filter(~holds)), edged(needle.filter(~holds)))
    holds &= needle.str.contains(WORD).fill_null(False).to_numpy()
    return holds


def _contains(text: pl.Series, needle: pl.Series) -> Mask:
    """As bytes, which are searched sooner than text."""
    found = text.cast(pl.Binary).bin.contains(needle.cast(pl.Binary))
    return found.fill_null(False).to_numpy(writable=True)


def _word_overlap(a: pl.Series, b: pl.Series) -> tuple[Ints, Ints]:
    left, right = a.str.extract_all(WORD), b.str.extract_all(WORD)
    common, either = left.list.set_intersection(right), left.list.set_union(right)
    return as_ints(common.list.len(), 0), as_ints(either.list.len(), 0)


def _edit_likeness(a: pl.Series, b: pl.Series) -> tuple[Ints, Ints]:
    """The characters that need no edit, and the length of the longer text."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    left, right = a.fill_null(""), b.fill_null("")
    longer = np.maximum(as_ints(left.str.len_chars()), as_ints(right.str.len_chars()))
    edits = cpdist(left.to_list(), right.to_list(), scorer=Levenshtein.distance, workers=-1, dtype=np.int64)
    return longer - edits, longer


Filed = tuple[Ints, Ints]  # places among some texts, and a code for each


def shared_words(condition: TextCondition, a: pl.Series, b: pl.Series, in_a: Ints, in_b: Ints) -> list[Filed]:
    """Each side's texts under codes for their words, such that every passing pair shares a code.

    Only texts that are `in` one block share any. The searching side needs only its rarest words: one for a
    reference, and for an overlap one more than it could afford to lose.
    """
    way = -1 if condition.method == "b_in_a" else 1
    (seeker, sought), (holder, held) = (_words(text, condition.method == "tokens") for text in [a, b][::way])
    low = (8 << len(sought).bit_length()) - 1  # The low bits of their hashes rule out most words at once.
    likely = np.flatnonzero(marked(sought & low, low + 1)[held & low])
    holder, (of_seekers, of_holders) = holder[likely], [in_a, in_b][::way]
    code = first_equal(np.append(of_seekers[seeker], of_holders[holder]), np.append(sought, held[likely]))
    sought, held = code[: len(seeker)], code[len(seeker) :]
    spare = 1 - float(condition.min) if condition.method == "tokens" else 0.0
    rare = _rarest(seeker, np.bincount(held, minlength=len(seeker))[sought], spare)
    wanted = np.flatnonzero(marked(sought[rare], len(code))[held])
    return [(seeker[rare], sought[rare]), (holder[wanted], held[wanted])][::way]


def _rarest(text: Ints, uses: Ints, spare: float) -> Ints:
    """The places of each text's least used word and of a `spare` share of the next, if they are used."""
    order, count = np.argsort(text * (int(uses.max(initial=0)) + 1) + uses, kind="stable"), np.bincount(text)
    is_rare = np.arange(len(text)) - offsets(count)[text] <= count[text] * spare + 1e-9
    return order[is_rare & (uses[order] > 0)]


def _words(text: pl.Series, distinct: bool) -> tuple[Ints, Ints]:
    """Each text's place, in order, beside a hash of each of its words."""

    def of(part: slice) -> pl.DataFrame:
        split = text[part].str.replace_all(rf"[^{LETTERS} ]", " ").str.split(" ")
        words = split.to_frame("word").with_row_index("place", part.start or 0).explode("word")
        words = words.filter(pl.col("word") != "")
        return (words.unique(maintain_order=True) if distinct else words).with_columns(pl.col("word").hash())

    words = pl.concat(in_parts(len(text), of))
    return as_ints(words["place"]), words["word"].to_numpy().view(np.int64)
