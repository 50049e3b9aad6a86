"""Aliases: wordings that people's own matches show to stand for a name, though no spelling says so.

Words are judged in pairs, one from each file. The two go together if a person matched rows that have them,
and hardly any other row has one without its partner having the other. So a file's own wording, which
stands beside many names, goes with none.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import polars as pl

from engine.ingest.values.months import month_named
from engine.match.scored.text.paying import NOBODYS_NAME
from engine.model.frames.outcome import SideName, other

FOR_EACH_AGAINST = 3  # More matches than this must speak for two words, for each that speaks against them.
MOST_ROWS_FOR_A_ROW = 3  # A word that is on many more rows than the other is a wider one.
MOST_SHARE, FEW_ROWS = 0.5, 4  # What most of a file's rows say is its own wording.
LEAST_LETTERS = 3


@dataclass(frozen=True)
class Alias:
    """Where a row has the `wording`, it means the `name`. `matches` is how many show that."""

    wording: str
    name: str
    matches: int


def aliases_from(rows: pl.DataFrame, books: SideName) -> list[Alias]:
    """`rows` has each row's `side`, its `words` in order, and its `match`, which is null if it is open.

    A match's `verdict` is "named" if its names agree, and "taught" if a person made it and no reference
    accounts for it either. Any other is "matched" or "suggested". A "rejected" pair's rows come again.
    """
    if rows.filter(verdict="taught").is_empty():
        return []
    found: dict[str, set[Alias]] = {}
    taught: set[int] = set()
    for side in (other(books), books):  # Where either would do, the name is as the books have it.
        for match, alias in _read_off(rows, _going_together(rows, side), side):
            if match not in taught:
                found.setdefault(alias.wording, set()).add(alias)
                taught.add(match)
    agreed = (each for each in found.values() if len({alias.name for alias in each}) == 1)
    return sorted((max(each, key=lambda a: a.matches) for each in agreed), key=lambda alias: alias.wording)


def _going_together(rows: pl.DataFrame, side: SideName) -> pl.DataFrame:
    """For each taught match, each `word` of the side and `name` of the other that most matches bear out."""
    said = _said(rows)
    own = said.filter(side=side).drop("side")
    theirs = said.filter(side=other(side)).select("match", name="word")
    names_at_home = own.select("match", name="word")
    taught = _telling(own.filter(verdict="taught"), "word")
    taught = taught.join(_telling(theirs.join(taught, on="match", how="semi"), "name"), on="match")
    pairs, verdict = taught.select("word", "name").unique(), pl.col("verdict")
    both = own.join(pairs, on="word").join(theirs, on=["match", "name"], how="semi")
    is_for = verdict.is_in(["taught", "matched"])
    tally = both.group_by("word", "name").agg(
        matches=is_for.sum(),
        together=(is_for | (verdict == "suggested")).sum(),
        rejected=(verdict == "rejected").sum(),
    )
    standing = rows.filter(verdict.ne_missing("rejected"))
    on_side, across = (_holders(standing.filter(side=each)) for each in (side, other(side)))
    # A party that both files call by its name may have a second one, but one match may be a mistake.
    unechoed = theirs.join(names_at_home, on=["match", "name"], how="anti")
    unechoed = unechoed.join(standing, on="match", how="semi").group_by("name").len("unechoed")

    def count(column: str, of: pl.DataFrame, what: str) -> pl.Expr:
        return pl.col(column).replace_strict(of[:, 0], of[what], default=0, return_dtype=pl.Int64)

    against = pl.col("rejected") + count("word", on_side, "paired") - pl.col("together")
    against += (count("name", unechoed, "unechoed") - pl.col("together")).clip(0)
    with_word, with_name = count("word", on_side, "rows"), count("name", across, "rows")
    sound = tally.filter(
        pl.col("matches") > FOR_EACH_AGAINST * against,
        count("word", across, "rows") == 0,
        (pl.col("matches") > 1) | (count("name", on_side, "rows") == 0),
        with_word <= max(MOST_SHARE * standing.filter(side=side).height, FEW_ROWS),
        with_word <= MOST_ROWS_FOR_A_ROW * with_name,
        with_name <= MOST_ROWS_FOR_A_ROW * (with_word + count("name", on_side, "rows")),
    )
    best = pl.col("matches") == pl.col("matches").max().over("match")
    return taught.join(sound, on=["word", "name"]).filter(best)


def _said(rows: pl.DataFrame) -> pl.DataFrame:
    """For each side of each match, the words that all its rows have."""
    paired = rows.drop_nulls("match").with_columns(size=pl.len().over("match", "side"))
    words = paired.with_columns(word=pl.col("words").list.unique()).explode("word").drop_nulls("word")
    counted = words.group_by("match", "verdict", "side", "word", "size").len()
    return counted.filter(pl.col("len") == pl.col("size")).drop("len", "size")


def _holders(rows: pl.DataFrame) -> pl.DataFrame:
    """For each word, how many `rows` have it, and in how many matches it is `paired`. A set counts once."""
    words = rows.select("match", word=pl.col("words").list.unique()).explode("word").drop_nulls("word")
    paired = pl.col("match").drop_nulls().n_unique()
    return words.group_by("word").agg(paired=paired, rows=paired + pl.col("match").null_count())


def _telling(words: pl.DataFrame, column: str) -> pl.DataFrame:
    """One cheque in a month looks as much like a name as any other rare word does."""
    months = [each for each in words[column].unique() if month_named(each)]
    return words.filter(~pl.col(column).is_in([*months, *NOBODYS_NAME]))


def _read_off(rows: pl.DataFrame, together: pl.DataFrame, side: SideName) -> Iterator[tuple[int, Alias]]:
    lines = together.group_by("match").agg("word", "name", pl.col("matches").first())
    for each, column in ((side, "own"), (other(side), "theirs")):
        written = rows.filter(side=each, verdict="taught").group_by("match")
        lines = lines.join(written.agg(pl.col("words").sort().first().alias(column)), on="match")
    for match, words, names, matches, own, theirs in lines.rows():
        wording = _stretch(own, set(words))
        name = " ".join(word for word in dict.fromkeys(theirs) if word in names)
        if min(len(wording), len(name)) >= LEAST_LETTERS:
            yield match, Alias(wording, name, matches)


def _stretch(words: list[str], wanted: set[str]) -> str:
    """From the first wanted word to the last. It stops at a month, which is another next time."""
    stretches = []
    for _, run in groupby(words, lambda word: bool(month_named(word))):
        own = list(run)
        if places := [place for place, word in enumerate(own) if word in wanted]:
            stretches.append(" ".join(own[places[0] : places[-1] + 1]))
    return max(stretches, key=len)
