"""A condition on one field of a row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import InvalidOperation
from typing import Any

from engine.rules.document import Document, did_you_mean, exact


@dataclass(frozen=True)
class Filter:
    field: str
    op: str
    value: Any = None

    @property
    def values(self) -> list[Any]:
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self.value]


def filters_from(documents: list[Document]) -> tuple[Filter, ...]:
    return tuple(Filter(**document) for document in documents)


def filter_problems(filters: tuple[Filter, ...], types: Mapping[str, str], at: str) -> Iterator[str]:
    """`types` gives the type of each field that the filters may name."""
    for number, condition in enumerate(filters):
        if problem := _problem(condition, types):
            yield f"{at}[{number}]: {problem}"


def _problem(condition: Filter, types: Mapping[str, str]) -> str | None:
    field, op = condition.field, condition.op
    if field not in types:
        return f"unknown field {field!r}. {did_you_mean(field, types)}"
    if (op in ("blank", "not_blank")) != (condition.value is None):
        return f"{op!r} needs a value." if condition.value is None else f"{op!r} takes no value."
    if (op in ("in", "not_in")) != isinstance(condition.value, list):
        return "'in' and 'not_in' take a list of values, and the other conditions take one value."
    if op == "contains" and types[field] != "text":
        return f"'contains' needs a text field, and {field!r} is {types[field]}."
    if op in ("gt", "ge", "lt", "le") and types[field] == "text":
        return f"{op!r} needs a money, number or date field, and {field!r} is text."
    for value in condition.values:
        if not _is_of_type(value, types[field]):
            example = "2026-03-31" if types[field] == "date" else "1250.50"
            return f"{value!r} does not suit the {types[field]} field {field!r}. Write it like {example}."
    return None


def _is_of_type(value: Any, kind: str) -> bool:
    try:
        if kind == "date":
            date.fromisoformat(value)
        return kind in ("text", "date") or exact(value).is_finite()
    except (TypeError, ValueError, InvalidOperation):
        return False
