"""The forms that a column might take in the other file: cleaned, cut short, or picked out of a narration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import groupby

import polars as pl

from engine.propose.drafts import Draft, compared
from engine.rules.document import Document
from engine.rules.editing import unused_name
from engine.rules.template import Field, Step

SHORTEST_CUT = 4
LONGEST_REFERENCE = 64
SHAPES_TRIED = 3  # of each sort, for one narration
MAX_SHORT_NUMBER = 4  # digits
MOSTLY, NEARLY_ALL = 0.75, 0.9
CODE = r"[\pL\pN](?:[\pL\pN_/-]*[\pL\pN])?"
_SPACED_CODE = r"^\pL*\d[\pL\d]*(?: [\pL\d]{1,4})+$"  # as a number plate or an IBAN is written

ALNUM, DIGITS, STRIP_ZEROS = Step("alnum"), Step("digits"), Step("strip_zeros")
Steps = tuple[Step, ...]
_ORIGINS = ("columns", "value", "derive")


@dataclass(frozen=True)
class Form:
    field: str
    steps: Steps = ()

    @property
    def is_extracted(self) -> bool:
        return any(step.op == "extract" for step in self.steps)

    def values(self, rows: pl.DataFrame) -> pl.Series:
        return compared(rows[self.field], Field(self.field, steps=self.steps))

    def added_to(self, draft: Draft, name: str) -> tuple[Draft, str]:
        """The draft with a field in this form, and the field's name. `id` names rows, and is no key."""
        if not self.steps and self.field != "id":
            return draft, self.field
        name = unused_name(name, draft.fields, "_")
        own = draft.fields[self.field]
        document = {key: own[key] for key in _ORIGINS if key in own} or {"columns": [self.field]}
        if steps := [*own.get("steps", ()), *map(_document, self.steps)]:
            document["steps"] = steps
        return draft.with_field(name, document, self.values(draft.rows)), name


def _document(step: Step) -> Document:
    return {f.name: getattr(step, f.name) for f in fields(step) if getattr(step, f.name) != f.default}


def forms_of(draft: Draft, other: Draft) -> dict[Form, pl.Series]:
    """Each form that differs from the simpler ones of its column, with its values on the draft's sample."""
    theirs = [other.sample[name].drop_nulls().unique().str.to_uppercase() for name in other.texts]
    if not theirs:
        return {}
    lengths, known = _lengths(theirs), _codes_in(pl.concat(theirs))
    forms: dict[Form, pl.Series] = {}
    for name in draft.texts:
        written = draft.sample[name].drop_nulls().unique().str.to_uppercase()
        seen: list[pl.Series] = []
        for form in (Form(name, steps) for steps in _steps_for(written, lengths, known)):
            values = form.values(draft.sample)
            if values.count() and not any(map(values.equals, seen)):
                forms[form] = values
                seen.append(values)
    return forms


def _is_codes(values: pl.Series) -> bool:
    return 2 * values.str.contains(r"^\S*\d\S*$").sum() > len(values)


def _longest(values: pl.Series) -> int:
    return int(values.str.len_chars().quantile(0.9, "higher") or 0)


def _lengths(columns: Sequence[pl.Series]) -> list[int]:
    """The widths to which the other file may have cut a reference."""
    return sorted({_longest(values) for values in columns if _is_codes(values)} - set(range(SHORTEST_CUT)))


def _codes_in(values: pl.Series) -> pl.Series:
    numbers = values.str.extract_all(r"[1-9]\d{2,}").explode()
    unspaced = values.filter(values.str.contains(_SPACED_CODE)).str.replace_all(" ", "")
    return pl.concat([numbers, unspaced, values.str.extract_all(CODE).explode()]).drop_nulls().unique()


def _steps_for(written: pl.Series, lengths: Sequence[int], known: pl.Series) -> Iterator[Steps]:
    yield ()
    if written.n_unique() < 2 or not written.str.contains(r"\d").any():
        return
    is_text = written.str.contains(r"\d\D|\s").any()
    numbers = _known_numbers(written if is_text else written.clear(), known)
    yield from ((ALNUM,), (STRIP_ZEROS,))
    if _is_codes(written) or not _need_their_word(numbers):
        yield DIGITS, STRIP_ZEROS
    for length in lengths if _is_codes(written) else ():
        if length < _longest(written):
            first, last = Step("first", n=length), Step("last", n=length)
            yield from ((first,), (last,), (last, STRIP_ZEROS))
    if is_text:
        patterns = [*_code_patterns(written, known), *_number_patterns(numbers)]
        yield from ((Step("extract", pattern=pattern),) for pattern in patterns)
        yield from ((Step("extract", pattern=each), ALNUM) for each in _shape_patterns(written, known))


def _commonest(values: pl.Series) -> list[str]:
    counts = values.drop_nulls().cast(pl.String).alias("value").value_counts()
    return counts.sort("count", "value", descending=True)["value"].head(SHAPES_TRIED).to_list()


def _short(found: pl.Series) -> pl.Series:
    words = found.explode().drop_nulls()
    return words.filter(words.str.len_chars() <= LONGEST_REFERENCE)


def _known_codes(written: pl.Series, known: pl.Series) -> pl.Series:
    """Words of letters and digits that the other file has too."""
    codes = _short(written.str.extract_all(CODE))
    return codes.filter(codes.is_in(known.implode()) & codes.str.contains(r"\pL.*\d|\d.*\pL"))


def _shape_patterns(written: pl.Series, known: pl.Series) -> Iterator[str]:
    """Codes with letters and digits in fixed places, which may be written with spaces between them."""
    shapes = _known_codes(written, known).str.replace_all("[A-Z]", "A").str.replace_all("[0-9]", "9")
    for shape in _commonest(shapes.filter(shapes.str.contains("^A+9+A+9*$")))[:1]:
        runs = (
            f"{'[A-Za-z]' if kind == 'A' else '[0-9]'}{{{len(list(run))}}}" for kind, run in groupby(shape)
        )
        yield rf"\b({' ?'.join(runs)})\b"


def _code_patterns(written: pl.Series, known: pl.Series) -> Iterator[str]:
    """They are told by their start or their length."""
    codes = _known_codes(written, known)
    for start in _commonest(codes.str.extract(r"^(\pL+[_/-])")):
        yield rf"(?i)\b({start}[\w/-]*\w)"
    for start in _commonest(codes.str.extract(r"^(\pL+)\d")):
        yield rf"(?i)\b({start}\d(?:[\w/-]*\w)?)"
    for length in _commonest(codes.str.len_chars()):
        yield rf"\b([0-9A-Za-z_]{{{length}}})\b"


def _known_numbers(written: pl.Series, known: pl.Series) -> pl.DataFrame:
    """The numbers that the other file has too, as their `length`, the `word` before, and if it `is_apart`."""
    found = _short(written.str.extract_all(r"\pL*[ #:./-]*\d+"))
    number = found.str.extract(r"([1-9]\d*)$")
    numbers = pl.DataFrame({"length": number.str.len_chars(), "word": found.str.extract(r"^(\pL+)")})
    numbers = numbers.with_columns(is_apart=~found.str.contains(r"\pL\d"))
    return numbers.filter(number.is_in(known.implode()))


def _need_their_word(numbers: pl.DataFrame) -> bool:
    """Shops have short numbers too. Where cheques' mostly follow one word, that word tells them apart."""
    told = numbers["word"].is_in(_commonest(numbers["word"])[:1]) & (numbers["length"] <= MAX_SHORT_NUMBER)
    return told.sum() >= max(MOSTLY * numbers.height, 1)


def _number_patterns(numbers: pl.DataFrame) -> Iterator[str]:
    """They are told by their length or by the word before them."""
    lengths = [] if _need_their_word(numbers) else [int(each) for each in _commonest(numbers["length"])]
    spans = [(length, f"{length - 1}") for length in lengths]
    if len(lengths) > 1:
        spans.append((min(lengths[:2]), f"{min(lengths[:2]) - 1},{max(lengths[:2]) - 1}"))
    # A random code often has three digits in a row, so those must end a word, or be one if nearly all are.
    start = r"\b" if numbers["is_apart"].sum() >= NEARLY_ALL * numbers.height else r"\b\pL*"
    for shortest, span in spans:
        before, after = (start, r"\b") if shortest <= 3 else (r"(?:^|\D)", r"(?:\D|$)")
        yield rf"{before}0*([1-9]\d{{{span}}}){after}"
    yield from (rf"(?i)\b{word}\W*0*(\d+)" for word in _commonest(numbers["word"]))
