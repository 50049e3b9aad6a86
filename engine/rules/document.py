"""What templates and rule sets share: reading the JSON, checking it, and saying what is wrong."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from difflib import get_close_matches
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from engine.errors import InvalidDocumentError, NotFoundError

if TYPE_CHECKING:
    from jsonschema_rs import Draft202012Validator, ValidationError

Document = dict[str, Any]

SCHEMAS = Path(__file__).with_name("schemas")


def read_document(path: Path) -> Document:
    try:
        return parse_document(path.read_bytes(), path.name)
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None


def parse_document(text: str | bytes, name: str) -> Document:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})"
        raise InvalidDocumentError(name, [problem]) from None
    except (ValueError, RecursionError) as error:
        raise InvalidDocumentError(name, [f"not valid JSON ({error})"]) from None
    if not isinstance(document, dict):
        raise InvalidDocumentError(name, ["the document must be a JSON object, in braces"])
    return document


def _without_repeats(members: list[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in members:
        if key in document:
            raise ValueError(f"the key {key!r} is given twice in one object")
        document[key] = value
    return document


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def canonical(document: object) -> bytes:
    """The same bytes for the same content, for hashing."""
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def exact(number: float | str) -> Decimal:
    """A JSON number as it was typed: 0.1 is one tenth."""
    return Decimal(str(number))


def json_number(value: Decimal) -> int | float:
    """The reverse of `exact`."""
    return int(value) if value == int(value) else float(value)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: its likeliest spelling, or else the choices."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."


@cache
def schema(kind: str) -> Document:
    return read_document(SCHEMAS / f"{kind}.schema.json")


def schema_problems(document: Document, kind: str, at: str = "", part: str = "") -> list[str]:
    """Every way in which the document departs from the published schema of its kind, or from a part of it."""
    try:
        errors = sorted(_validator(kind, part).iter_errors(document), key=lambda e: bool(e.instance_path))
    except ValueError as error:  # Such as half of a character, or a Python object.
        return [f"{at or 'top level'}: it is not valid JSON ({error})"]
    return [problem for error in errors for problem in _explain(error, kind, at)]


@cache
def _validator(kind: str, part: str = "") -> "Draft202012Validator":
    from jsonschema_rs import Draft202012Validator

    rules = {"$ref": f"#/$defs/{part}", "$defs": schema(kind)["$defs"]} if part else schema(kind)
    return Draft202012Validator(rules, validate_formats=True)


def _explain(error: "ValidationError", kind: str, at: str) -> Iterator[str]:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
    path, broken = (at + steps).lstrip("."), error.kind.name
    rule = _found_at(schema(kind), error.schema_path[:-1])
    value: Any = error.instance
    if broken == "propertyNames":
        yield from (
            f"{path}: {problem.partition(': ')[2]}" for problem in _explain(error.kind.value, kind, "")
        )
    elif broken == "additionalProperties":
        for key in (key for key in value if key not in rule["properties"]):
            yield f"{path}.{key}: unknown key. {did_you_mean(key, rule['properties'])}".lstrip(".")
    elif broken == "enum":
        yield f"{path}: {value!r} is not allowed. {did_you_mean(str(value), map(str, rule['enum']))}"
    elif broken in ("anyOf", "oneOf", "pattern") and "description" in rule:
        yield f"{path}: {value!r} is not allowed. {rule['description']}"
    elif broken == "required":
        yield f"{path or 'top level'}: {error.kind.value!r} is a required property"
    elif broken in ("minLength", "minItems", "minProperties") and not value:
        yield f"{path or 'top level'}: this cannot be empty."
    elif broken == "maxItems":
        yield f"{path}: it has {len(value)} entries, and may have at most {rule['maxItems']}."
    else:
        yield f"{path or 'top level'}: {error.message}"


def _found_at(document: Any, path: Iterable[str | int]) -> Any:
    return reduce(getitem, path, document)


def without_unknown_keys(document: Document, kind: str) -> Document:
    """A copy that can still be checked for sense, so that a misspelt key does not hide other problems."""
    known = deepcopy(document)
    with suppress(ValueError):
        for error in _validator(kind).iter_errors(document):
            if error.kind.name == "additionalProperties":
                for key in error.kind.as_dict()["unexpected"]:
                    del _found_at(known, error.instance_path)[key]
    return known
