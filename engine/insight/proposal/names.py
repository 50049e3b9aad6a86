"""Names: the columns in which both files say who paid or was paid, however the bank shortens it."""

from dataclasses import dataclass
from itertools import product

import polars as pl

from engine.insight.proposal.drafts import Draft
from engine.insight.proposal.forms import ALNUM, Form
from engine.rules.template import Step

STEM_LETTERS, LONG_STEM_LETTERS = 5, 9
LEAST_SHARED_WORDS = 3
LEAST_ROWS_OF_BOILERPLATE = 3
LEAST_SHARE_OF_BOILERPLATE = 0.01
MAX_BOILERPLATE_WORDS = 30
LAST_WORD = Step("extract", pattern=r"(\pL+)\PL*$")


@dataclass(frozen=True)
class Names:
    """Each side's name, without the words and numbers that its system puts around it."""

    a: Form
    b: Form

    def starts(self, letters: int = STEM_LETTERS) -> tuple[Form, Form]:
        return _start(self.a, letters), _start(self.b, letters)

    @property
    def crossed(self) -> tuple[tuple[Form, Form], tuple[Form, Form]]:
        """One side's last word with the other's first, since a bank puts the surname first."""
        last_a, last_b = (_start(Form(form.field, (*form.steps, LAST_WORD))) for form in (self.a, self.b))
        return (last_a, _start(self.b)), (_start(self.a), last_b)


def find_names(a: Draft, b: Draft) -> Names | None:
    words_a, words_b = ({name: _words(draft.sample[name]) for name in draft.texts} for draft in (a, b))
    shared = {pair: _shared(words_a[pair[0]], words_b[pair[1]]) for pair in product(words_a, words_b)}
    if max(shared.values(), default=0) < LEAST_SHARED_WORDS:
        return None
    name_a, name_b = max(shared, key=shared.__getitem__)
    return Names(
        _without(name_a, _boilerplate(words_a[name_a], words_b[name_b], a.sample.height)),
        _without(name_b, _boilerplate(words_b[name_b], words_a[name_a], b.sample.height)),
    )


def _words(text: pl.Series) -> pl.DataFrame:
    """Each word of letters alone, and how often it occurs."""
    words = text.str.to_uppercase().str.extract_all(r"[\pL\pN]+").explode().drop_nulls().alias("word")
    return words.filter(~words.str.contains(r"\pN")).value_counts()


def _shared(a: pl.DataFrame, b: pl.DataFrame) -> int:
    return a.join(b, on="word").filter(pl.col("word").str.len_chars() > 2).height


def _boilerplate(own: pl.DataFrame, theirs: pl.DataFrame, rows: int) -> list[str]:
    """Words such as DIRECT DEBIT: frequent here, and not the start of any word there."""
    least = max(LEAST_ROWS_OF_BOILERPLATE, LEAST_SHARE_OF_BOILERPLATE * rows)
    start = pl.col("word").str.head(STEM_LETTERS)
    frequent = own.filter(pl.col("count") >= least, pl.col("word").str.len_chars() > 1)
    frequent = frequent.join(theirs, on=start, how="anti").sort("count", "word", descending=True)
    return sorted(frequent["word"].head(MAX_BOILERPLATE_WORDS))


def _without(field: str, boilerplate: list[str]) -> Form:
    skipped = r"(?:\b(?:" + "|".join([*boilerplate, r"\w*\d\w*"]) + r")\b|\W)*"
    return Form(field, (Step("extract", pattern=f"(?i)^{skipped}(.*?){skipped}$"),))


def _start(form: Form, letters: int = STEM_LETTERS) -> Form:
    return Form(form.field, (*form.steps, ALNUM, Step("first", n=letters)))
