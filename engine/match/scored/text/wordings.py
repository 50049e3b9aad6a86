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
from engine.match.scored.text.memos import memo_words
from engine.match.scored.text.paying import ways_of_paying
from engine.match.scored.text.words import LONG_WORD, contractions, with_aliases, words_of
from engine.match.vectors import arrays
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask, as_ints
from engine.model.frames.outcome import SIDES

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
        leading = np.flatnonzero(first == np.arange(len(first)))
        side, text = sided[leading]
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
        self.paying = Pieces(*distinct(*self._coded(ways_of_paying(written))))
        self.initials, self._short_words = initials_of(written, self.side)
        self.before_initials, self.after_initials = (
            Pieces(*distinct(*self._coded(each))) for each in beside_initials(written)
        )
        self.holds, trigrams = arrays.at_once(
            len(entries),
            lambda: self._with_others(letters, written),
            lambda: [_trigrams(each) for each in (self.words.str.head(3), self.words, letters)],
        )
        self._beginnings, self._word_trigrams, self._trigrams = trigrams
        self.memos = self._memos(entries, leading)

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

    def _memos(self, entries: Entries, leading: Ints) -> Pieces:
        found, holders = [], self.holders(np.ones(len(self), np.int64))
        for side, name in enumerate(SIDES):
            own = np.flatnonzero(self.side == side)
            theirs = self.words.filter(holders[1 - side] > 0)
            wording, word = self._coded(memo_words(entries.texts(name, leading[own]), theirs))
            found.append((own[wording], word))
        return Pieces(*distinct(*map(np.concatenate, zip(*found, strict=True))))

    def holders(self, uses: Ints) -> Floats:
        """By side and word, the uses of the wordings that hold it."""
        slot = self.side[self.holds.owner] * len(self.words) + self.holds.piece
        return added(slot, uses[self.holds.owner], 2 * len(self.words)).reshape(2, -1)

    def likeness(self, wordings: Ints, words: Ints) -> Floats:
        """The share of each word's runs of three letters that are in the wording."""
        return _share(self._word_trigrams, words, self._trigrams, wordings)

    def begin(self, wordings: Ints, words: Ints) -> Mask:
        """Whether each wording has the word's initial, or its first three letters anywhere."""
        is_cut = _share(self._beginnings, words, self._trigrams, wordings) > 0
        return is_cut | self._have_initial(wordings, words)

    def abbreviate(self, wordings: Ints, words: Ints) -> Mask:
        """Whether each wording has the word's first three letters, or its initial, as in SMITH J or JR."""
        is_cut = (self._cut[words] != NONE) & self.holds.have(wordings, self._cut[words])
        return np.asarray(is_cut | self._have_initial(wordings, words))

    def _have_initial(self, wordings: Ints, words: Ints) -> Mask:
        initials = self.initials[wordings] | self._short_words[wordings] * (self.length[words] > 2)
        return np.asarray(initials & self.first_letter[words] != 0)


def _share(own: csr_array, words: Ints, theirs: csr_array, wordings: Ints) -> Floats:
    """Of each word's runs of three letters in `own`, the share that its wording has in `theirs`."""
    count = own.indptr[words + 1] - own.indptr[words]
    pair, place = arrays.spread(own.indptr[words].astype(np.int64), count)
    found = theirs[wordings[pair], own.indices[place]] if len(pair) else EMPTY
    return np.asarray(added(pair, found, len(words)) / np.maximum(count, 1))


def _exploded(words: pl.Series) -> pl.DataFrame:
    return words.to_frame("word").with_row_index("wording").explode("word").drop_nulls()


def _trigrams(text: pl.Series) -> csr_array:
    """A line for each text, and a column for each run of three letters."""
    letters = code_points(text) % _LETTERS
    length = as_ints(text.str.len_chars())
    owner, at = arrays.spread(arrays.offsets(length), np.maximum(length - 2, 0))
    run = (letters[at] * _LETTERS + letters[at + 1]) * _LETTERS + letters[at + 2]
    return csr_array((np.ones(len(at), bool), (owner, run)), shape=(len(text), _LETTERS**3))
