"""Initials: the letters that stand for a word in each wording, and the words beside them."""

import numpy as np
import polars as pl

from engine.match.vectors.arrays import Ints, as_ints

LEAST_OF_A_HABIT, LEAST_SHARE_OF_A_HABIT = 3, 0.1  # wordings of one file
LEAST_SURNAME = 3  # letters

_WORD, _SIZE = pl.col("word"), pl.col("size")


def code_points(text: pl.Series) -> Ints:
    return np.frombuffer(text.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.int64)


def first_letters(words: pl.Series) -> Ints:
    """As bits."""
    return 1 << code_points(words.str.head(1)) % 62


def _are_habits(side: Ints, sides: Ints, counts: Ints) -> pl.Series:
    least = np.maximum(LEAST_SHARE_OF_A_HABIT * np.bincount(side, minlength=2), LEAST_OF_A_HABIT)
    return pl.Series(counts >= least[sides])


def set_apart(written: pl.DataFrame, side: Ints) -> pl.DataFrame:
    """JSMITH or SMITHJ as two words, where one file often puts a letter on a word of the other's."""
    on_b = pl.Series(side == 1).gather(written["wording"])
    known = [written["word"].filter(on_b == each).unique() for each in (False, True)]
    for is_b, own, theirs in ((False, *known), (True, *known[::-1])):
        word = own.filter(~own.is_in(theirs.implode()) & (own.str.len_chars() > LEAST_SURNAME))
        leads, trails = (rest.is_in(theirs.implode()) for rest in (word.str.slice(1), word.str.head(-1)))
        is_joined = (on_b == is_b) & written["word"].is_in(word.filter(leads | trails).implode())
        if _are_habits(side, np.array([int(is_b)]), np.array([is_joined.sum()])).item():
            parted = (
                pl.when(_WORD.is_in(word.filter(leads).implode()))
                .then(_WORD.str.replace("^.", "$0 "))
                .otherwise(_WORD.str.replace(".$", " $0"))
            )
            words = pl.when(is_joined).then(parted).otherwise(_WORD).str.split(" ")
            written = written.select("wording", word=words).explode("word")
            on_b = pl.Series(side == 1).gather(written["wording"])
    return written


def initials_of(written: pl.DataFrame, side: Ints) -> tuple[Ints, Ints]:
    """The first letters of each wording's words of one letter, and failing those of two, as bits.

    Two letters that a file has often, such as MR or DD, are a word.
    """
    short, bits = written.filter(_SIZE <= 2), np.zeros((2, len(side)), np.int64)
    sides = side[as_ints(short["wording"])]
    uses = short.select(pl.len().over("word", pl.lit(pl.Series(sides)))).to_series()
    short = short.filter((_SIZE == 1) | ~_are_habits(side, sides, as_ints(uses)))
    np.bitwise_or.at(
        bits, (as_ints(short["size"]) - 1, as_ints(short["wording"])), first_letters(short["word"])
    )
    return bits[0], bits[1] * (bits[0] == 0)


def beside_initials(written: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words that stand just before an initial, or two letters, and those that stand just after one."""

    def neighbour(step: int) -> pl.Expr:
        return pl.when(pl.col("wording").shift(step) == pl.col("wording")).then(_SIZE.shift(step))

    return written.filter(neighbour(-1) <= 2, _SIZE > 2), written.filter(neighbour(1) == 1, _SIZE > 1)
