"""A condition on one field of a row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import InvalidOperation
from typing import Any

from engine.rules.document import Document, did_you_mean, exact

WITH_NO_VALUE, _WITH_A_LIST = ("blank", "not_blank"), ("in", "not_in")


@dataclass(frozen=True)
class Filter:
    field: str
    op: str
    value: Any = None

    @property
    def values(self) -> list[Any]:
        if self.value is None:
            return []
        return list(self.value) if isinstance(self.value, list | tuple) else [self.value]


def filters_from(documents: list[Document]) -> tuple[Filter, ...]:
    return tuple(Filter(**document) for document in documents)


def suits(op: str, kind: str) -> bool:
    """Whether a field of this type can be tested so. Text has no order, and only text contains anything."""
    return op not in (("gt", "ge", "lt", "le") if kind == "text" else ("contains",))


def change_filter(condition: Document, types: Mapping[str, str], option: str, chosen: str) -> None:
    """Sets its `field` or its `op`, and makes the rest fit. Another field starts with no value."""
    condition[option] = chosen
    if not suits(condition["op"], types.get(condition["field"], "text")):
        condition["op"] = "eq"
    values = [] if option == "field" else Filter(**condition).values
    condition.pop("value", None)
    if condition["op"] in _WITH_A_LIST:
        condition["value"] = values
    elif values and condition["op"] not in WITH_NO_VALUE:
        condition["value"] = values[0]


def filter_problems(filters: tuple[Filter, ...], types: Mapping[str, str], at: str) -> Iterator[str]:
    """`types` gives the type of each field that the filters may name."""
    for number, condition in enumerate(filters):
        if problem := _problem(condition, types):
            yield f"{at}[{number}]: {problem}"


def _problem(condition: Filter, types: Mapping[str, str]) -> str | None:
    field, op = condition.field, condition.op
    if field not in types:
        return f"unknown field {field!r}. {did_you_mean(field, types)}"
    if (op in WITH_NO_VALUE) != (condition.value is None):
        return f"{op!r} needs a value." if condition.value is None else f"{op!r} takes no value."
    if (op in _WITH_A_LIST) != isinstance(condition.value, list | tuple):
        return "'in' and 'not_in' take a list of values, and the other conditions take one value."
    if not suits(op, types[field]):
        needed = "a text" if op == "contains" else "a money, number or date"
        return f"{op!r} needs {needed} field, and {field!r} is {types[field]}."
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
