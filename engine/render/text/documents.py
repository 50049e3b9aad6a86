"""Places and values in a template or rule set, for someone who never sees its JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from engine.render.text.tiers import OPERATORS
from engine.render.text.wording import plain
from engine.rules.document import Document
from engine.rules.versions import Path, differences, name_of

OPTIONS = {
    "side_a": "Side A",
    "side_b": "Side B",
    "keys": "Must agree",
    "unless_different": "Must not contradict",
    "date_window_days": "Date window",
    "match_mode": "Shape of a match",
    "on_ambiguous": "When rows compete",
    "max_rows": "Most rows",
    "texts": "Look for names and numbers in",
    "differences": "Differences to suggest",
    "threshold": "Match from probability",
    "rarity": "What is rare is judged among",
    "alone": "No partner",
    "lag": "Lag, from day",
    "a": "Side A",
    "b": "Side B",
    "carry_fields": "Carried fields",
    "negate": "Reverse signs",
    "aging_days": "Aging buckets",
    "pct": "Percent",
    "tax_pct": "Tax, %",
    "op": "Rule",
    "of": "Parts",
    "max": "Limit",
    "min": "Least likeness",
    "metric": "Measure",
    "derive": "Calculation",
    "table": "Value map",
    "n": "Length",
}
STEPS = {
    "upper": "Make upper case",
    "lower": "Make lower case",
    "digits": "Keep only digits",
    "alnum": "Keep only letters and digits",
    "strip_zeros": "Drop leading zeros",
    "lpad": "Pad on the left",
    "first": "Keep the first characters",
    "last": "Keep the last characters",
    "remove": "Remove characters",
    "replace": "Replace text",
    "extract": "Pick out by pattern",
    "map": "Translate values",
    "abs": "Drop the sign",
    "negate": "Reverse the sign",
}
JOB_LABELS = {
    "name": "Job name",
    "template": "Template",
    "account": "Account",
    "cron": "Schedule, as cron",
    "folder": "Folder",
    "host": "Host",
    "user": "User",
    "port": "Port",
    "host_key": "Host key",
    "key_file": "Private key's file",
    "password_variable": "Password's variable",
    "senders": "Allowed senders",
    "ca_file": "Certificates to trust",
    "days": "Days back",
    "marker": "Marker file's ending",
    "settle_seconds": "Seconds unchanged",
    "patience_hours": "Hours to wait for the rest",
    "reports": "Folder for reports",
    "file_password_variable": "Variable of the files' password",
    "webhook_variable": "Webhook's variable",
}
QUERY_LABELS = {
    "name": "Query name",
    "url_variable": "URL's variable",
    "sql": "SQL",
    "max_rows": "Most rows",
    "timeout_seconds": "Most seconds",
}
_SERVERS = {"sftp": "SFTP server", "imap": "Mailbox"}
_JOB_KEY = re.compile(rf"\b({'|'.join(key for key in JOB_LABELS if '_' in key)})\b")
_CODES = {
    "op": OPERATORS | STEPS,
    "type": {"abs": "An amount", "pct": "A percentage", "any": "Any sum"},
    "method": {"a_in_b": "A is found in B", "b_in_a": "B is found in A", "tokens": "Shared words"},
}
_CODED = {
    *_CODES,
    "metric",
    "match_mode",
    "role",
    "field",
    "fields",
    "source",
    "amount",
    "date",
    "fee",
    "equals",
}
_CODED |= {"references", "differences", "rarity", "a", "b"}
_CODED |= {"keys", "unless_different", "group_by", "identity", "compare", "carry_fields"}
_MEMBER = {"stages": "Stage", "tiers": "Tier", "checks": "Check", "gates": "Gate", "filters": "Filter"}
_MEMBER |= {"keep": "Filter", "where": "Filter", "steps": "Step", "rates": "Rate", "sources": "Source"}
_MEMBER |= {"fields": "Field", "values": "Value", "postings": "Posting rule", "splits": "Share"}
_MEMBER |= {"aliases": "Alias", "fees": "Fee"}
_AS_TYPED = {"values", "aliases"}  # Their keys and values are people's own text.
_REQUIRED = re.compile(r"'(\w+)' is a required property")
_PHRASES = {
    r"'' is not allowed\. Give one line of text\.": "this cannot be empty.",
    r"\bunknown field\b": "there is no field",
}
_NAME = re.compile(r"'([a-z][a-z0-9_]*)'|\b([a-z]+(?:_[a-z0-9]+)+)\b")
_CHOICES = re.compile(r"(?<=Choose from: )[a-z0-9_, ]+|(?<=It is for )[a-z0-9_, ]+")
_TYPED = {"name", "label", "pattern", "format", "timezone", "encoding", "holidays", "value", "values"}


def change_lines(old: Document, new: Document) -> pl.DataFrame:
    """A line for each difference: its place, and the value before and after."""
    lines = [
        (
            place_words(each.path, old if each.after is None else new),
            *(
                value_words(value, "" if _AS_TYPED & {*each.path[:-1]} else str(each.path[-1]))
                for value in (each.before, each.after)
            ),
        )
        for each in differences(old, new)
    ]
    return pl.DataFrame(lines, dict.fromkeys(("place", "before", "after"), pl.String), orient="row")


def problem_words(problem: str, document: Document) -> str:
    """One of the validator's problems, with the place named as the forms name it."""
    at, found, fault = problem.partition(": ")
    if not found or at.startswith("line "):
        return problem
    at, _, side = at.partition(", side ")
    path = tuple(int(place) if place else key for key, place in re.findall(r"([^.\[\]]+)|\[(\d+)\]", at))
    fault = _fault_words(fault, OPTIONS)
    fault = fault if at == "top level" or _TYPED.intersection(path[-1:]) else _worded(fault, path)
    place = "" if at == "top level" else place_words(path, document) + (side and f", side {side}")
    return f"{place}: {fault}" if place else fault[:1].upper() + fault[1:]


def job_problem_words(problem: str) -> str:
    """As `problem_words`, for a job."""
    at, _, fault = problem.partition(": ")
    fault = _JOB_KEY.sub(lambda found: f"“{JOB_LABELS[found[1]]}”", _fault_words(fault, JOB_LABELS))
    if at == "top level":
        return fault[:1].upper() + fault[1:]
    if at.startswith("files"):
        return f"{at.replace('files', 'Files', 1).replace('.', ' of ', 1)}: {fault}"
    key = at.rpartition(".")[2].partition("[")[0]
    return f"{(JOB_LABELS | _SERVERS).get(key) or plain(at)}: {fault}"


def query_problem_words(problem: str) -> str:
    """As `problem_words`, for a query."""
    at, _, fault = problem.partition(": ")
    fault = _fault_words(fault, QUERY_LABELS)
    return f"{QUERY_LABELS[at]}: {fault}" if at in QUERY_LABELS else fault[:1].upper() + fault[1:]


def _fault_words(fault: str, labels: Mapping[str, str]) -> str:
    """What a JSON Schema says of a value, as a form would say it. `labels` are those of its boxes."""
    fault = _REQUIRED.sub(lambda found: f"fill in “{labels.get(found[1]) or plain(found[1])}”.", fault)
    for phrase, words in _PHRASES.items():
        fault = re.sub(phrase, words, fault)
    return fault


def place_words(path: Path, document: Document) -> str:
    return " › ".join(_steps(path, document))


def value_words(value: Any, option: str = "") -> str:
    if isinstance(value, dict) and option == "aliases":
        return "; ".join(f"{wording} = {name}" for wording, name in value.items())
    if isinstance(value, dict):
        return "; ".join(f"{_option(key)}: {value_words(each, key)}" for key, each in value.items())
    if isinstance(value, list):
        between = " to " if option == "date_window_days" else ", "
        return between.join(
            f"({value_words(v, option)})" if isinstance(v, dict | list) else value_words(v, option)
            for v in value
        )
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if option in _CODED and isinstance(value, str):
        return _CODES.get(option, {}).get(value) or plain(value)
    return "Not set" if value is None else str(value)


def _worded(fault: str, path: Path) -> str:
    """The validator calls options, codes and fields by their names in the JSON."""
    codes = STEPS if "steps" in path else _CODES["type"] if "amount_tolerance" in path else OPERATORS
    quoted = _CHOICES.sub(lambda found: ", ".join(map(repr, found[0].split(", "))), fault)
    return _NAME.sub(lambda found: f"“{codes.get(name := found[1] or found[2]) or _option(name)}”", quoted)


def _option(key: str) -> str:
    return OPTIONS.get(key) or plain(key)


def _steps(path: Path, node: Any) -> Iterator[str]:
    for place, step in enumerate(path):
        node, holder = _child(node, step), path[place - 1] if place else ""
        if holder in _MEMBER and (node is not None or step != "order"):
            yield f"{_MEMBER[str(holder)]} {_member(step, node, holder)}"
        elif isinstance(step, str) and not (
            step in _MEMBER and path[place + 1 : place + 2] not in ((), ("order",))
        ):
            yield _option(step)


def _member(step: str | int, node: Any, holder: object) -> str:
    name = (isinstance(node, dict) and node.get("label")) or name_of(node)
    if not name and isinstance(step, int):
        return str(step + 1)
    return f"“{step if holder in _AS_TYPED else plain(str(name or step))}”"


def _child(node: Any, step: str | int) -> Any:
    if isinstance(node, list):
        return next((each for place, each in enumerate(node) if step in (place, name_of(each))), None)
    return node.get(step) if isinstance(node, dict) else None
