"""Commands in processes of their own. Each is forked from one that has only loaded the libraries."""

import itertools
import multiprocessing
import os
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from engine.cli.app import invoke
from tests.stress.steps import before_each_step

KILLED = -signal.SIGKILL
MAX_SECONDS = 150
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.stress.loaded"])


@dataclass(frozen=True)
class Ended:
    """`steps` are those that it came to, and `said` is all that it printed."""

    code: int
    said: str
    steps: list[str]


def kill_this_process():
    os.kill(os.getpid(), signal.SIGKILL)


def run_command(words, settings, fault=None, at=0):
    """`fault` is called in the command's process, just before its step of that number, counted from 1."""
    with tempfile.TemporaryDirectory() as name:
        said, steps = Path(name, "said"), Path(name, "steps")
        process = FORKS.Process(
            target=_command, args=(list(map(str, words)), settings, fault, at, said, steps)
        )
        process.start()
        process.join(MAX_SECONDS)
        if process.exitcode is None:
            process.kill()
            process.join()
            raise TimeoutError(f"{words} hung at {steps.read_text().splitlines()[-1:]}")
        return Ended(process.exitcode, said.read_text(), steps.read_text().splitlines())


def _command(words, settings, fault, at, said, steps):
    os.environ.update(settings)
    output, taken = (os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND) for path in (said, steps))
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    numbers = itertools.count(1)

    def step(name):
        os.write(taken, f"{name}\n".encode())
        if next(numbers) == at:
            fault()

    before_each_step(step)
    sys.exit(invoke(words))
