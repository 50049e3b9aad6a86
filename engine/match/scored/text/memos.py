"""Memos: the columns that say what a row is for, beside one that says who it is with.

The other file has most of the parties' words, and few of the memos'.
A cell such as "Halfords - tyres" counts as two columns.
"""

from collections.abc import Sequence

import polars as pl

from engine.match.scored.text.paying import NOBODYS_NAME
from engine.match.scored.text.words import LONG_WORD, words_of

MOST_ECHO = 0.7  # of a memo's words, as a share of the party's
LEAST_WORDS = 1.4  # of a party's name, on average. A column of surnames needs the forenames beside it.
SAMPLED = 2_000  # cells, to see whether a column has words
IMAGINED = 4  # words of each column, which the other file lacks
_A_WORD = rf"\pL{{{LONG_WORD}}}"


def memo_words(columns: Sequence[pl.Series], theirs: pl.Series) -> pl.DataFrame:
    """Each `word` that a `wording` has in its memos alone. `theirs` are the words that the other file has."""
    halves = (each for column in columns for each in column.str.splitn(" - ", 2).struct.unnest())
    parts = [each for each in halves if each.drop_nulls().head(SAMPLED).str.contains(_A_WORD).any()]
    if len(parts) < 2:
        return pl.DataFrame(schema={"wording": pl.UInt32, "word": pl.String})
    said = [words_of(each.fill_null("")) for each in parts]
    words = [_one_by_one(each) for each in said]
    echoes = [_echo(each["word"], theirs) for each in words]
    party = echoes.index(max(echoes))
    has_whole_names = words[party].height >= LEAST_WORDS * words[party]["wording"].n_unique()
    # A claimant's name is on every one of a card's lines, and the merchants beside it are no memos.
    are_memos = (
        has_whole_names and echo < MOST_ECHO * echoes[party] and each.n_unique() <= said[party].n_unique()
        for each, echo in zip(said, echoes, strict=True)
    )
    named = [each for each, is_memo in zip(words, are_memos, strict=True) if not is_memo]
    return pl.concat(words).join(pl.concat(named), on=["wording", "word"], how="anti")


def _one_by_one(said: pl.Series) -> pl.DataFrame:
    return (
        said.str.extract_all(r"\S+").to_frame("word").with_row_index("wording").explode("word").drop_nulls()
    )


def _echo(words: pl.Series, theirs: pl.Series) -> float:
    long = words.filter((words.str.len_chars() >= LONG_WORD) & ~words.is_in(NOBODYS_NAME)).unique()
    return int(long.is_in(theirs.implode()).sum()) / (len(long) + IMAGINED)
