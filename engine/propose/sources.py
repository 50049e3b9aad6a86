"""Which of some files make one source, what it is called, and its draft from all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from engine.errors import TieoutError, UsageError
from engine.ingest.questions import OpenQuestionError
from engine.ingest.suggest.template import Answers, first_table
from engine.ingest.values.headers import folded
from engine.model.input_file import InputFile
from engine.propose.drafts import Draft, draft_from, draft_of
from engine.propose.names import undated
from engine.propose.relation.links import find_links
from engine.rules.editing import short_name, unused_name

SourceFiles = Mapping[str, Sequence[InputFile]]
NamedFiles = Sequence[tuple[str, InputFile]]  # Each has its source's name, or a blank.

MAX_NAMES_COMPARED = 4  # More files of one layout than this are one system's, such as a file for each store.


def as_sources(given: NamedFiles, answers: Answers | None = None) -> dict[str, list[InputFile]]:
    """Files with no name go by their layout. Two are two sources whatever that is, and are called a and b."""
    sources: dict[str, list[InputFile]] = {}
    for name, file in (each for each in given if each[0]):
        sources.setdefault(name, []).append(file)
    unnamed = [file for name, file in given if not name]
    groups = [[file] for file in unnamed] if len(given) <= 2 else _joining(sources, unnamed, answers or {})
    if len(sources) + len(groups) < 2:
        raise UsageError(
            "These files make one source, and a match needs two or more. Files of one layout are one source "
            "unless they have different names, as in books=ledger.csv bank=statement.csv."
        )
    if not sources and len(groups) == 2:
        return dict(zip("ab", groups, strict=True))
    for group in sorted(groups, key=lambda files: min(file.name for file in files)):
        sources[unused_name(_name_of(group), sources, "_")] = group
    return sources


def _joining(
    sources: Mapping[str, list[InputFile]], unnamed: Sequence[InputFile], answers: Answers
) -> list[list[InputFile]]:
    """Adds each file to the one named source that has its layout, and groups the others."""
    layouts = {name: _layout(files[0]) for name, files in sources.items()} if unnamed else {}
    alike: dict[object, list[InputFile]] = {}
    for file in unnamed:
        alike.setdefault(_layout(file), []).append(file)
    groups = []
    for layout, files in alike.items():
        named = [sources[name] for name, its in layouts.items() if its == layout]
        first, *others = _systems([*named[0], *files] if len(named) == 1 else files, answers)
        if len(named) == 1:
            named[0].extend(file for file in first if file in files)
            groups += [own for each in others if (own := [file for file in each if file in files])]
        else:
            groups += [first, *others]
    return groups


def _layout(file: InputFile) -> object:
    try:
        table = first_table(file)
    except OpenQuestionError:
        return undated(file.name)  # Its draft will ask which sheet is meant.
    return frozenset(column.name.casefold() for column in table.columns)


def _systems(files: Sequence[InputFile], answers: Answers) -> list[list[InputFile]]:
    """Files of one layout are two systems' if they have different names and are about the same payments."""
    by_name: dict[str, list[InputFile]] = {}
    for file in files:
        by_name.setdefault(undated(file.name).casefold(), []).append(file)
    if not 1 < len(by_name) <= MAX_NAMES_COMPARED:
        return [list(files)]
    try:
        drafts = [(draft_of_files("", own, answers), own) for own in by_name.values()]
    except TieoutError:
        return [list(files)]
    systems: list[tuple[Draft, list[InputFile]]] = []
    for draft, own in drafts:
        if same := next((its for first, its in systems if not _record_the_same(first, draft)), None):
            same.extend(own)
        else:
            systems.append((draft, list(own)))
    return [own for _, own in systems]


def _record_the_same(a: Draft, b: Draft) -> bool:
    """An export that overlaps another repeats its rows to the letter, which a second system does not."""
    if a.rows.columns == b.rows.columns:
        repeats = a.rows.hash_rows().is_in(b.rows.hash_rows().implode()).sum()
        if 0 < repeats < min(a.rows.height, b.rows.height) / 2:
            return False
    return any(link.is_reference and link.is_proven for link in find_links(a, b))


def _name_of(files: Sequence[InputFile]) -> str:
    """The words that its files' names share."""
    first, *others = (undated(file.name).casefold().split() for file in sorted(files, key=lambda f: f.name))
    shared = [word for word in first if all(word in each for each in others)]
    return short_name(" ".join(shared or first)) or "file"


def asks_which_way(question: OpenQuestionError) -> bool:
    """Whether it asks which of two columns, or of two flags, is the money that goes out."""
    if question.option == "amount":
        return any(" - " in answer for answer in question.answers)
    return question.option == "sign" and ["=" in answer for answer in question.answers] == [True, True]


def draft_of_files(source: str, files: Sequence[InputFile], answers: Answers) -> Draft:
    """The template is the largest file's. A doubt about its dates or decimals may be settled by another."""
    if len(files) == 1:
        return draft_of(source, files[0], answers)
    questions = []
    for file in sorted(files, key=lambda file: (-len(file.content), file.sha256)):
        try:
            first = draft_of(source, file, answers)
        except OpenQuestionError as question:
            if question.option not in ("order", "decimal"):
                raise
            questions.append(question)
        else:
            return replace(first, rows=draft_from(source, first.template, *files).rows)
    raise questions[0]


def as_answered(draft: Draft, answers: Answers) -> Draft:
    """A column that a person names as the amount is compared, though another may agree more often."""
    named = answers.get(f"{draft.source}:amount", answers.get("amount"))
    is_named = named and "amount" in draft.fields and folded(named) == folded(draft.header("amount"))
    return replace(draft, most_amounts=1) if is_named else draft


def has_a_near_copy(draft: Draft) -> bool:
    """What was claimed and what was paid are mostly the same, and the few that differ are the finding.

    A gross and a net amount may be too, but then a column of fees has the difference, alone or with its tax.
    """
    totals = [draft.rows[name].abs().sum() for name in draft.money[1:]]
    charges = {*totals, *map(sum, combinations(totals, 2))}
    for name in draft.money[1:]:
        gap = (draft.rows["amount"].abs() - draft.rows[name].abs()).abs().drop_nulls()
        if 0 < 2 * (gap != 0).sum() < len(gap) and gap.sum() not in charges:
            return True
    return False
