"""The distinct wordings of each side, and the words of either file that each has in it.

A word is looked for in a wording with its spaces taken out, whole and then three letters at a time. So it is
found where a bank has cut a name short, run it together, left out its vowels or mistyped it.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from engine.match.scored.entries import Entries
from engine.match.scored.pieces import Pieces, distinct
from engine.match.scored.points import Floats, added
from engine.match.scored.text.initials import (
    acronyms,
    beside_initials,
    code_points,
    first_letters,
    initials_of,
    set_apart,
)
from engine.match.scored.text.words import LONG_WORD, contractions, with_aliases, words_of
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask, as_ints

_LETTERS = 1_024  # Code points are taken modulo this, which tells apart the letters of any one alphabet.


class Wordings:
    """Entry `e` has the wording `of_entry[e]`, which is on one `side`.

    A wording has its `own` words, and also `holds` those that are inside it or spelt in another way.
    """

    def __init__(self, entries: Entries) -> None:
        text = pl.concat(arrays.in_parts(len(entries), lambda part: words_of(entries.text[part])))
        sided = pl.DataFrame({"side": entries.side, "text": with_aliases(text, entries.tier.aliases)})
        first = arrays.first_equal(*sided)
        self.of_entry, _ = arrays.renumber(first)
        side, text = sided[np.flatnonzero(first == np.arange(len(first)))]
        self.side, letters = as_ints(side), text.str.replace_all(" ", "", literal=True)
        written = set_apart(_exploded(text.str.split(" ")).filter(pl.col("word") != ""), self.side)
        written = written.with_columns(size=pl.col("word").str.len_chars())
        self.words = written.filter(pl.col("size") > 1)["word"].unique().sort()
        self._known = pl.Enum(self.words)
        self.length, self.first_letter = as_ints(self.words.str.len_chars()), first_letters(self.words)
        self._cut = as_ints(
            self.words.str.head(3).replace_strict(self.words, np.arange(len(self.words)), default=NONE)
        )
        self.own = Pieces(*distinct(*self._coded(written)))
        self.initials, self._short_words = initials_of(written, self.side)
        self.before_initials, self.after_initials = (
            Pieces(*distinct(*self._coded(each))) for each in beside_initials(written)
        )
        self.holds, trigrams = arrays.at_once(
            len(entries),
            lambda: self._with_others(letters, written),
            lambda: (_trigrams(self.words), _trigrams(letters)),
        )
        self._word_trigrams, self._trigrams = trigrams

    def __len__(self) -> int:
        return len(self.side)

    def _coded(self, found: pl.DataFrame) -> tuple[Ints, Ints]:
        """As (wording, code)."""
        code = as_ints(found["word"].cast(self._known, strict=False).to_physical())
        return as_ints(found["wording"])[code != NONE], code[code != NONE]

    def _with_others(self, letters: pl.Series, written: pl.DataFrame) -> Pieces:
        if (long := self.words.filter(self.length >= LONG_WORD)).is_empty():
            return self.own
        inside = _exploded(letters.str.extract_many(long.implode(), overlapping=True))
        respelt = written.join(contractions(long), on="word").select("wording", word="other")
        owner, word = self._coded(pl.concat([inside, respelt, acronyms(written, self.side)]))
        return Pieces(
            *distinct(np.concatenate([owner, self.own.owner]), np.concatenate([word, self.own.piece]))
        )

    def holders(self, uses: Ints) -> Floats:
        """By side and word, the uses of the wordings that hold it."""
        slot = self.side[self.holds.owner] * len(self.words) + self.holds.piece
        return added(slot, uses[self.holds.owner], 2 * len(self.words)).reshape(2, -1)

    def likeness(self, wordings: Ints, words: Ints) -> Floats:
        """The share of each word's runs of three letters that are in the wording."""
        own, theirs = self._word_trigrams[words], self._trigrams[wordings]
        return np.asarray(own.multiply(theirs).sum(axis=1) / np.maximum(np.diff(own.indptr), 1))

    def abbreviate(self, wordings: Ints, words: Ints) -> Mask:
        """Whether each wording has the word's first three letters, or its initial, as in SMITH J or JR."""
        is_cut = (self._cut[words] != NONE) & self.holds.have(wordings, self._cut[words])
        initials = self.initials[wordings] | self._short_words[wordings] * (self.length[words] > 2)
        return np.asarray(is_cut | (initials & self.first_letter[words] != 0))


def _exploded(words: pl.Series) -> pl.DataFrame:
    return words.to_frame("word").with_row_index("wording").explode("word").drop_nulls()


def _trigrams(text: pl.Series) -> csr_array:
    """A line for each text, and a column for each run of three letters."""
    letters = code_points(text) % _LETTERS
    length = as_ints(text.str.len_chars())
    owner, at = arrays.spread(arrays.offsets(length), np.maximum(length - 2, 0))
    run = (letters[at] * _LETTERS + letters[at + 1]) * _LETTERS + letters[at + 2]
    return csr_array((np.ones(len(at), bool), (owner, run)), shape=(len(text), _LETTERS**3))
