"""`tieout validate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.cli.inputs import named_rule_set
from engine.cli.options import Json, StoreOptions, with_store
from engine.cli.printing import print_json, say


@with_store
def validate(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="A template or a rule set.")],
    as_json: Json = False,
) -> None:
    """Check a template or rule set, and list every problem in it."""
    from engine.rules.document import read_document
    from engine.rules.load import load_template

    is_rule_set = read_document(file).keys() & {"stages", "sources"}
    kind, name = (
        ("rule_set", named_rule_set(store, str(file)).name)
        if is_rule_set
        else ("template", load_template(file).name)
    )
    if as_json:
        print_json({"valid": True, "kind": kind, "name": name})
    else:
        say(f"The {kind.replace('_', ' ')} {name} is valid.")
