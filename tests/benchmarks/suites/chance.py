"""Estimated chance matches beside the real false matches, on files whose true partners are known.

A line fails if there are 50 or more false matches and the estimate is over 30% out.
"""

import json
from functools import partial

from tests.benchmarks.harness import PRINTED, TIEOUT, Timing
from tests.benchmarks.workload import SEED
from tests.known_truth import KINDS, estimated_and_real, files_of, manifest_of

ROWS = (4_000, 12_000)
ENOUGH, MARGIN = 50, 0.3


def calibrated(false, folder):
    (tier,) = json.loads((folder / PRINTED).read_text("utf-8"))
    return false < ENOUGH or abs(tier["chance_matches"] - false) <= MARGIN * false


def timings(folder, rows):
    for number, (name, kind) in enumerate(KINDS.items()):
        files, rules = files_of(kind, rows, SEED), folder / f"{number}.json"
        rules.write_text(json.dumps(manifest_of(files, kind.tier).rule_set.document))
        run = [TIEOUT, "run", rules]
        for side, (file,) in files.items():
            (path := folder / f"{number}{side}.csv").write_bytes(file.content)
            run += ["--file", f"{side}={path}"]
        chance, false = estimated_and_real(kind, rows, SEED)
        line = f"{name}: {chance.expected:,.0f} estimated, {false:,} real, of {chance.matches:,}"
        yield Timing(
            line, [[TIEOUT, "chance", "latest", "--json"]], partial(calibrated, false), True, before=[run]
        )
