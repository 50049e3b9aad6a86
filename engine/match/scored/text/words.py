"""The words of a text, spelt so that a bank's and a bookkeeper's can be compared."""

import polars as pl

MAX_LETTERS = 200
LONG_WORD = 4  # A shorter word is found only where it stands by itself.
# These scripts have no spaces, so each two neighbouring characters count as a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]"
# Banks write an umlaut or a stroke as two letters, or drop it.
_SPELT_OUT = {"AE": "A", "OE": "O", "UE": "U", "Æ": "A", "Ø": "O", "Œ": "O", "Ł": "L", "Đ": "D"}
_SPELT_OUT |= dict(zip("ァィゥェォッャュョ", "アイウエオツヤユヨ", strict=True))  # Banks have no small kana.
MAX_CONTRACTIONS = 200
_NO_VOWELS = "^[A-Z][B-DF-HJ-NP-TV-XZ]{3,7}$"
# Letters and digits by turns, a number with its prefix or suffix, and the likes of A/C.
_CODES = (
    r"[\p{Cased}\d]*(?:\d\p{Cased}+\d|\p{Cased}\d+\p{Cased})[\p{Cased}\d]*"
    r"|\b(?:\p{Cased}-|\p{Cased}{0,3})\d+(?:\p{Cased}{1,3}\b)?"
    r"|\b\pL/\pL\b"
)


def words_of(text: pl.Series) -> pl.Series:
    """Its words in capitals without accents, and with one space between them."""
    without_codes = text.str.replace_all(_CODES, " ")
    written = without_codes.unique()  # Far fewer are left once their numbers are gone.
    plain = written.str.to_uppercase().str.normalize("NFKD").str.replace_all(r"[\pM'’`]", "")
    plain = plain.str.replace_many(_SPELT_OUT).str.replace_all(UNSPACED, "$0 $0")
    words = plain.str.extract_all(r"\pL+").list.join(" ").str.head(MAX_LETTERS)
    return without_codes.replace_strict(written, words, return_dtype=pl.String)


def contractions(words: pl.Series) -> pl.DataFrame:
    """Each `word` with the `other` that it stands for, or that stands for it, as MSFT does for MICROSOFT."""
    short = words.filter(words.str.contains(_NO_VOWELS)).head(MAX_CONTRACTIONS)
    left, right = (
        pl.DataFrame({name: each, "first": each.str.head(1)})
        for name, each in (("word", short), ("other", words))
    )
    word, other = pl.col("word"), pl.col("other")
    pairs = left.join(right, on="first", maintain_order="left").filter(word != other)
    pairs = pairs.filter(other.str.contains("^" + word.str.replace_all(".", "$0.{0,4}"))).drop("first")
    return pl.concat([pairs, pairs.select(word=other, other=word)])


def with_aliases(text: pl.Series, aliases: tuple[tuple[str, str], ...]) -> pl.Series:
    """Wherever an alias stands as whole words, the name stands in its place."""
    if not aliases:
        return text
    written, meant = (words_of(pl.Series(each)) for each in zip(*aliases, strict=True))
    known = sorted({f" {w} ": f" {m} " for w, m in zip(written, meant, strict=True) if w}.items())
    longest_first = dict(sorted(known, key=lambda each: -len(each[0])))
    return (" " + text + " ").str.replace_many(longest_first, leftmost=True).str.strip_chars()
