"""Times whole processes, checks what they answer, and sets them side by side."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
TIEOUT = Path(sys.executable).with_name("tieout")
PEER_PYTHON = Path(os.environ.get("TIEOUT_PEER_PYTHON", Path(sys.prefix, "peers", "bin", "python")))
STORE, PRINTED, WARM = "store.db", "printed.txt", "warm.txt"
MAX_SECONDS = 1800
HEADERS = (
    *("work", "rows", "seconds", "peak MB", "stored MB", "F1"),
    *("beside", "time ratio", "memory ratio", "stored ratio", "time growth", "memory growth"),
)


@dataclass(frozen=True)
class Timing:
    """Commands that run one after another in an empty folder, where TIEOUT_DB is `STORE`.

    `answer` reads that folder afterwards, in which `PRINTED` has the last command's output.
    `before` runs first and is not timed. `beside` names the timing that this one is a ratio of.
    `f1` says, from the same folder, how right the pairs are, where that is a matter of degree.
    """

    name: str
    commands: Sequence[Sequence[object]]
    answer: Callable[[Path], object]
    expected: object
    beside: str | None = None
    before: Sequence[Sequence[object]] = ()
    f1: Callable[[Path], float] | None = None


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int
    stored_bytes: int
    f1: float | None = None

    @property
    def costs(self):
        return self.seconds, self.peak_bytes, self.stored_bytes


class WrongAnswerError(Exception):
    pass


def peer(script, *arguments):
    return [PEER_PYTHON, HERE / "peers" / f"{script}.py", *arguments]


def warm(command, first_arguments):
    """A script's command, timed only once the script has run in that process on other files."""
    python, script, *arguments = command
    return [python, HERE / "warm.py", script, *first_arguments, "--", *arguments]


def measure_all(timings, repeats):
    """Each timing's median, or why it has none. They take turns, so that a busy spell slows them alike."""
    taken, faults = {timing.name: [] for timing in timings}, {}
    for timing in timings * repeats:
        try:
            if timing.name not in faults:
                taken[timing.name].append(measure(timing))
        except WrongAnswerError as error:
            faults[timing.name] = str(error)
    return {name: _median(measures) for name, measures in taken.items() if name not in faults}, faults


def measure(timing):
    with tempfile.TemporaryDirectory(prefix="tieout-timing-") as name:
        folder = Path(name)
        for command in timing.before:
            _run(command, folder)
        seconds, peaks = zip(*[_run(command, folder) for command in timing.commands], strict=True)
        if (answer := timing.answer(folder)) != timing.expected:
            raise WrongAnswerError(f"it answered {answer}, and the right answer is {timing.expected}")
        stored = sum(path.stat().st_size for path in folder.glob(f"{STORE}*"))
        return Measure(sum(seconds), max(peaks), stored, timing.f1 and timing.f1(folder))


def _run(command, folder):
    environment = os.environ | {"TIEOUT_DB": f"sqlite:///{folder / STORE}"}
    timed = [sys.executable, "-S", HERE / "stopwatch.py", "stopwatch.txt", *map(str, command)]
    with (folder / PRINTED).open("w") as printed:
        process = subprocess.Popen(
            timed, cwd=folder, env=environment, stdout=printed, stderr=subprocess.PIPE, process_group=0
        )
    said = _wait(process)
    if process.returncode:
        said += (folder / PRINTED).read_bytes()
        raise WrongAnswerError(f"it exited {process.returncode}: {said.decode(errors='replace')[-2000:]}")
    seconds, peak = (folder / "stopwatch.txt").read_text().split()
    return float((folder / WARM).read_text() if (folder / WARM).exists() else seconds), int(peak)


def _wait(process):
    try:
        return process.communicate(timeout=MAX_SECONDS)[1]
    except subprocess.TimeoutExpired:
        raise WrongAnswerError(f"it had not finished after {MAX_SECONDS} s") from None
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _median(measures):
    seconds = median(measure.seconds for measure in measures)
    return replace(measures[0], seconds=seconds, peak_bytes=max(measure.peak_bytes for measure in measures))


def table_line(timing, rows, measures, at_last_size):
    """Every ratio is this timing over the other, so above 1 it takes more."""
    if (own := measures.get(timing.name)) is None:
        return [timing.name, f"{rows:,}", "failed"]
    figures = [f"{own.seconds:.2f}", f"{own.peak_bytes / 1e6:,.0f}", f"{own.stored_bytes / 1e6:.1f}"]
    beside, growth = _ratios(own, measures.get(timing.beside)), _ratios(own, at_last_size.get(timing.name))
    figures[2] = figures[2] if own.stored_bytes else ""
    figures.append("" if own.f1 is None else f"{own.f1:.2%}")
    return [timing.name, f"{rows:,}", *figures, timing.beside or "", *beside, *growth[:2]]


def _ratios(own, other):
    if other is None:
        return ["", "", ""]
    pairs = zip(own.costs, other.costs, strict=True)
    return [f"{mine / theirs:.2f}×" if mine and theirs else "" for mine, theirs in pairs]


def markdown(lines):
    """The table, without the columns that no line fills."""
    lines = [[*line, *[""] * (len(HEADERS) - len(line))] for line in lines]
    columns = [column for column in zip(HEADERS, *lines, strict=True) if any(column[1:])]
    ruled = [(header, "---" if header in ("work", "beside") else "--:", *cells) for header, *cells in columns]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*ruled, strict=True))
