"""Where the files that ship beside the code are: the app, notebooks, rule sets and demo data."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries them inside the package, and a checkout beside it. Either way they are read-only.
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
RULE_SETS = ROOT / "rulesets"
TEMPLATES = RULE_SETS / "templates"
NOTEBOOKS = ROOT / "notebooks"
DEMO_DATA = ROOT / "data"
