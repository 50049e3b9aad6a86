"""Initials: the letters that stand for a word in each wording, and the words beside them."""

import numpy as np
import polars as pl

from engine.match.scored.points import Floats
from engine.match.vectors.arrays import Ints, as_ints

LEAST_OF_A_HABIT, LEAST_SHARE_OF_A_HABIT = 3, 0.1  # wordings of one file
LEAST_TITLES = 6  # wordings
LEAST_SURNAME = 3  # letters
ACRONYM_WORDS, ACRONYM_LETTERS = (3, 4), (4, 5)  # Some payee's initials spell ATM, FEE or VAT.

_WORD, _SIZE = pl.col("word"), pl.col("size")


def code_points(text: pl.Series) -> Ints:
    return np.frombuffer(text.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.int64)


def first_letters(words: pl.Series) -> Ints:
    """As bits."""
    return 1 << code_points(words.str.head(1)) % 62


def _least_of_a_habit(side: Ints) -> Floats:
    """For each file."""
    return np.asarray(LEAST_SHARE_OF_A_HABIT * np.bincount(side, minlength=2)).clip(min=LEAST_OF_A_HABIT)


def set_apart(written: pl.DataFrame, side: Ints) -> pl.DataFrame:
    """JSMITH or SMITHJ as two words, where one file often puts a letter on a word of the other's."""
    files = [written.filter(side[as_ints(written["wording"])] == each) for each in (0, 1)]
    words = [each["word"].unique() for each in files]
    return pl.concat(map(_parted, files, words, words[::-1], _least_of_a_habit(side)))


def _parted(written: pl.DataFrame, own: pl.Series, theirs: pl.Series, least: float) -> pl.DataFrame:
    known = theirs.implode()
    word = own.filter(~own.is_in(known) & (own.str.len_chars() > LEAST_SURNAME))
    led, ended = (word.filter(rest.is_in(known)).implode() for rest in (word.str.slice(1), word.str.head(-1)))
    if written.select((_WORD.is_in(led) | _WORD.is_in(ended)).sum()).item() < least:
        return written
    parted = (
        pl.when(_WORD.is_in(led))
        .then(_WORD.str.replace("^.", "$0 "))
        .when(_WORD.is_in(ended))
        .then(_WORD.str.replace(".$", " $0"))
    )
    return written.with_columns(word=parted.fill_null(_WORD).str.split(" ")).explode("word")


def initials_of(written: pl.DataFrame, side: Ints) -> tuple[Ints, Ints]:
    """The first letters of each wording's words of one letter, and failing those of two, as bits.

    Two letters that a file has often, such as MR or DD, are a word. So is one that most of its single letters
    are, such as the M of a French title.
    """
    short, bits = written.filter(_SIZE <= 2), np.zeros((2, len(side)), np.int64)
    sides = side[as_ints(short["wording"])]
    uses, of_its_size = (pl.len().over(each, pl.lit(pl.Series(sides))) for each in ("word", "size"))
    is_seldom = uses < pl.Series(_least_of_a_habit(side)[sides])
    is_a_title = (uses >= LEAST_TITLES) & (2 * uses > of_its_size)
    short = short.filter(pl.when(_SIZE == 1).then(~is_a_title).otherwise(is_seldom))
    np.bitwise_or.at(
        bits, (as_ints(short["size"]) - 1, as_ints(short["wording"])), first_letters(short["word"])
    )
    return bits[0], bits[1] * (bits[0] == 0)


def beside_initials(written: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words that stand just before an initial, or two letters, and those that stand just after one."""

    def neighbour(step: int) -> pl.Expr:
        return pl.when(pl.col("wording").shift(step) == pl.col("wording")).then(_SIZE.shift(step))

    return written.filter(neighbour(-1) <= 2, _SIZE > 2), written.filter(neighbour(1) == 1, _SIZE > 1)


def acronyms(written: pl.DataFrame, side: Ints) -> pl.DataFrame:
    """The other file's words that three or four of a wording's spell, as HMRC does HM Revenue & Customs.

    A file that spells a name out has no use for its acronym, so these are words that one file alone has.
    """
    sided = written.with_columns(side=pl.Series(side[as_ints(written["wording"])]))
    sole = sided.select("side", "word").unique().filter(_WORD.is_unique())
    short = sole.filter(_WORD.str.len_chars().is_between(*ACRONYM_LETTERS)).with_columns(
        side=1 - pl.col("side")
    )
    if short.is_empty():
        return written.select("wording", "word").clear()
    heads = sided.with_columns(
        word=pl.when(_SIZE > 2).then(_WORD.str.head(1)).otherwise(_WORD),
        is_sole=_WORD.is_in(sole["word"].implode()),
    )
    runs = (
        heads.with_columns(word=pl.concat_str(_WORD.shift(-n) for n in range(count))).filter(
            pl.col("wording").shift(1 - count) == pl.col("wording"),
            pl.sum_horizontal(pl.col("is_sole").shift(-n) for n in range(count)) >= count - 1,
        )
        for count in ACRONYM_WORDS
    )
    return pl.concat(runs).join(short, on=["side", "word"], how="semi").select("wording", "word")
