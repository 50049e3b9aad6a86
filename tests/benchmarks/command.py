"""`tieout`, as a script that one process can run twice."""

import sys

from engine.cli.app import invoke

if code := invoke(sys.argv[1:]):
    sys.exit(code)
