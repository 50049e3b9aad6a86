"""How a file is read, through a given template or a suggested one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.errors import UsageError
from engine.ingest.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from engine.ingest.fields import is_flagged
from engine.ingest.input_file import InputFile
from engine.ingest.read import combined, members, read_source, read_table
from engine.ingest.reading import Reading
from engine.ingest.steps import ValueMaps
from engine.ingest.suggest import words
from engine.ingest.suggest.template import Answers, first_table, template_for
from engine.ingest.table import Table
from engine.rules.document import Document
from engine.rules.load import checked_template
from engine.rules.template import Template, template_from

_FORMATS = {DAY_FIRST: "%d/%m/%Y", MONTH_FIRST: "%m/%d/%Y", YEAR_FIRST: "%y/%m/%d"}


@dataclass(frozen=True)
class Inspection:
    template: Template
    reading: Reading


def inspect_file(
    file: InputFile, template: Template | None, answers: Answers, value_maps: ValueMaps | None = None
) -> Inspection:
    if template:
        template = checked_template(answered(template, answers)) if answers else template
        return Inspection(template, read_source(template, [file], value_maps))
    first, *rest = members([file])
    table = first_table(first, answers.get("sheet"))
    template = template_from(template_for(table, answers))
    table = replace(table, warnings=(*table.warnings, *_failed_payments(table)))
    readings = [read_table(template, first, table, {}), *(read_source(template, [other]) for other in rest)]
    return Inspection(template, combined(readings))


def _failed_payments(table: Table) -> Iterator[str]:
    """They moved no money, but are rows all the same: the books may wrongly have them."""
    for column in (column for column in table.columns if words.says(column.name, words.STATUS)):
        cells = table.body[column.key]
        is_failed = is_flagged(cells, words.FAILED)
        if is_failed.any():
            states = " or ".join(map(repr, cells.filter(is_failed).unique().sort()))
            yield (
                f"{table.file} has {is_failed.sum():,} row(s) whose {column.name!r} is {states}. They count "
                "in its total. Leave them out with `file.keep` in a template."
            )


def answered(template: Template, answers: Answers) -> Document:
    """An answer settles what the template leaves open, and overrides nothing."""
    if refused := sorted(answers.keys() - {"order", "decimal", "sheet"}):
        raise UsageError(f"With a template, {' and '.join(refused)} must be set in the template.")
    date = {"format": _FORMATS[answers["order"]]} if "order" in answers else {}
    number = {"decimal": answers["decimal"]} if "decimal" in answers else {}
    pins = {"text": {}, "date": date, "money": number, "number": number}
    document = template.document
    fields = {name: pins[field.type] | document["fields"][name] for name, field in template.fields.items()}
    sheet = {"file": {"sheet": answers["sheet"]} | document.get("file", {})} if "sheet" in answers else {}
    return document | {"fields": fields} | sheet
