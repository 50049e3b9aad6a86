"""From JSON to a checked template or rule set."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.bundled import TEMPLATES
from engine.errors import InvalidDocumentError, NotFoundError
from engine.rules.build import build_rule_set
from engine.rules.document import Document, did_you_mean, read_document, schema_problems, without_unknown_keys
from engine.rules.ruleset import RuleSet
from engine.rules.sense import sense_problems
from engine.rules.template import Template, template_from, template_problems

FindTemplate = Callable[[str], Document | None]


def _library_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(TEMPLATES.glob("*.json"))}


def library_templates() -> dict[str, Document]:
    return {name: read_document(path) for name, path in _library_paths().items()}


def _from_library(name: str) -> Document | None:
    path = _library_paths().get(name)
    return read_document(path) if path else None


def checked_template(document: Document) -> Template:
    if problems := template_problems(document):
        raise InvalidDocumentError(_subject("template", document), problems)
    return template_from(document)


def load_template(name_or_path: str | Path) -> Template:
    path = Path(name_or_path)
    is_path = path.is_file() or path.suffix.lower() == ".json"
    document = read_document(path) if is_path else _from_library(str(name_or_path))
    if document is None:
        raise NotFoundError(_no_template(str(name_or_path)))
    return checked_template(document)


def load_rule_set(path: Path, find_template: FindTemplate | None = None) -> RuleSet:
    """A template is looked for beside the rule set, then by `find_template`, then in the library."""

    def beside(name: str) -> Document | None:
        if (path.parent / name).is_file():
            return read_document(path.parent / name)
        return find_template(name) if find_template else None

    return rule_set_from(read_document(path), beside)


def rule_set_from(document: Document, find_template: FindTemplate | None = None) -> RuleSet:
    """Raises InvalidDocumentError with every problem. Reads no file but the library's."""
    problems = schema_problems(document, "ruleset")
    known = without_unknown_keys(document, "ruleset") if problems else document
    sources, faults = _inline_sources(known, find_template or _from_library)
    well_formed = not problems or not schema_problems(known, "ruleset")
    problems += faults
    if well_formed and not faults:
        rule_set, faults = build_rule_set(known | {"sources": sources})
        problems += [*faults, *sense_problems(rule_set)]
        if not problems:
            return rule_set
    raise InvalidDocumentError(_subject("rule set", document), problems)


def rule_set_problems(document: Document, templates: Mapping[str, Document]) -> list[str]:
    try:
        rule_set_from(document, templates.get)
    except InvalidDocumentError as error:
        return error.problems
    return []


def _inline_sources(document: Document, find: FindTemplate) -> tuple[Document, list[str]]:
    """Each source with its template in full. One that is not listed is the template of its name."""
    listed = document.get("sources")
    sources = dict(listed) if isinstance(listed, dict) else {}
    for name in _named_sources(document.get("stages")):
        if name not in sources and (template := find(name) or _from_library(name)):
            sources[name] = {"template": template}
    problems = []
    for name, source in sources.items():
        template = source.get("template") if isinstance(source, dict) else None
        if isinstance(template, str):
            found = find(template) or _from_library(template)
            if found is None:
                problems.append(f"sources.{name}.template: {_no_template(template)}")
            template = found
        if isinstance(template, dict):
            problems += template_problems(template, f"sources.{name}.template")
            sources[name] = source | {"template": template}
    return sources, problems


def _named_sources(stages: Any) -> Iterator[str]:
    for stage in stages if isinstance(stages, list | tuple) else []:
        for key in ("side_a", "side_b"):
            match stage.get(key) if isinstance(stage, dict) else None:
                case {"source": str(name)} if ":" not in name:
                    yield name


def _no_template(name: str) -> str:
    return f"There is no template {name!r}. {did_you_mean(name, _library_paths())}"


def _subject(kind: str, document: Document) -> str:
    return f"The {kind} {document['name']!r}" if "name" in document else f"The {kind}"
