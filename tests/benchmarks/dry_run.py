"""A dry run as the workbench or a notebook starts it, with its exceptions written: dry_run.py RULES A B."""

import sys
from pathlib import Path

from engine.rules.load import load_rule_set
from engine.workflow.access import local_caller
from engine.workflow.runs import Outputs, RunRequest, start_run

rules, a, b = map(Path, sys.argv[1:])
outputs = Outputs(Path("out"), "exceptions")
request = RunRequest(
    load_rule_set(rules), {"a": [a], "b": [b]}, dry_run=True, rules_file=rules, outputs=outputs
)
started = start_run(local_caller, request)
