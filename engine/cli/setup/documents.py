"""`tieout rules`, `templates` and `maps`, which have the same three verbs, and `validate` and `roll-ups`."""

from pathlib import Path

from click import Group, argument, command, option

from engine import rules
from engine.cli.inputs import named_rule_set
from engine.cli.options import StoreOptions, json_option, note_option, with_store
from engine.cli.printing import print_done, print_exactly, print_json, print_table, when
from engine.workflow import jobs, queries, runs, setup

name_argument = argument("name", help="Its name in the store.")


def commands_for(kind: "setup.Kind", name: str) -> Group:
    noun = kind.replace("_", " ")
    group = Group(name, help=f"Save, list and show stored {noun}s.")

    @group.command(help=f"Check a {noun} and store it as the next version of its name.")
    @argument("file", type=Path, help="Its JSON file.")
    @note_option
    @json_option
    @with_store
    def save(store: StoreOptions, file: Path, note: str, as_json: bool) -> None:
        body = _read(kind, file)
        saved = setup.save_document(store.caller(), kind, body, note)
        print_done(f"The {noun} {saved.name} is stored as version {saved.version}.", saved, as_json)

    @group.command("list", help=f"List the latest version of each {noun}, or every version of one.")
    @argument("name", required=False, help="List this one's versions.")
    @json_option
    @with_store
    def list_(store: StoreOptions, name: str | None, as_json: bool) -> None:
        caller = store.caller()
        found = setup.document_versions(caller, kind, name) if name else setup.list_documents(caller, kind)
        lines = ((each.name, each.version, when(each.at), each.actor, each.note) for each in found)
        print_json(found) if as_json else print_table(("Name", "Version", "Saved", "By", "Note"), lines)

    @group.command(help=f"Print a {noun} as JSON, ready to edit and save again.")
    @name_argument
    @option("--version", type=int, help="An earlier version.")
    @json_option
    @with_store
    def show(store: StoreOptions, name: str, version: int | None, as_json: bool) -> None:
        print_exactly(setup.load_document(store.caller(), kind, name, version).body)

    return group


def _read(kind: "setup.Kind", file: Path) -> "rules.Document":
    """A template that lies beside a rule set goes into it, since the store has no folder to look in."""
    body = rules.read_document(file)
    sources = body.get("sources") if kind == "rule_set" else None
    for source in sources.values() if isinstance(sources, dict) else ():
        match source:
            case {"template": str(name)} if (file.parent / name).is_file():
                source["template"] = rules.read_document(file.parent / name)
    return body


rule_sets = commands_for("rule_set", "rules")
templates = commands_for("template", "templates")
maps = commands_for("value_map", "maps")


@command()
@argument("file", type=Path, help="A template, a rule set, a value map, a query or a job.")
@json_option
@with_store
def validate(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Check a template, rule set, value map, query or job, and list every problem in it."""
    kind, name = _checked(store, file)
    said = f"The {kind.replace('_', ' ')} {name} is valid."
    print_done(said, {"valid": True, "kind": kind, "name": name}, as_json)


def _checked(store: StoreOptions, file: Path) -> tuple[str, str]:
    """A document's kind, told by keys that only that kind has, and its name."""
    body = rules.read_document(file)
    if body.keys() & {"stages", "sources"}:
        return "rule_set", named_rule_set(store, str(file)).name
    if body.keys() & {"sql", "url_variable"}:
        return "query", queries.checked_query(body).name
    if "fields" in body or not body.keys() & {"values", "folder", "files", "queries"}:
        return "template", rules.load_template(file).name
    if "values" in body:
        return "value_map", setup.checked_value_map_name(body)
    return "job", jobs.checked_job(body).name


@command()
@argument("file", type=Path, required=False, help="A column of locations, then one for each level.")
@json_option
@with_store
def roll_ups(store: StoreOptions, file: Path | None, as_json: bool) -> None:
    """Show how locations roll up, after replacing that with a file if one is given."""
    caller = store.caller()
    if file:
        setup.save_roll_ups(caller, setup.roll_ups_in(runs.read_file(file)))
    levels = setup.load_roll_ups(caller)
    locations = sorted({location for groups in levels.values() for location in groups})
    lines = ((location, *(groups.get(location) for groups in levels.values())) for location in locations)
    print_json(levels) if as_json else print_table(("Location", *levels), lines)
