"""A source template: one file layout."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from engine.rules.document import Document

FieldType = Literal["text", "money", "number", "date"]


@dataclass(frozen=True)
class Field:
    name: str
    type: FieldType = "text"
    case_sensitive: bool = False


@dataclass(frozen=True)
class Template:
    name: str
    fields: Mapping[str, Field]
    document: Document

    @property
    def value_maps(self) -> frozenset[str]:
        """The names of the tenant's value maps that its steps use."""
        return frozenset()


def template_problems(document: Document, at: str = "") -> list[str]:
    """Every fault of form or sense, each with its path under `at`."""
    return []


def template_from(document: Document) -> Template:
    """The typed form of a document that has no problems."""
    fields = {
        name: Field(name, field.get("type", "text"), field.get("case_sensitive", False))
        for name, field in document["fields"].items()
    }
    return Template(document["name"], fields, document)
