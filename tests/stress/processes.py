"""Commands that meet a fault. A new process is forked from one that has only loaded the libraries."""

import io
import multiprocessing
import os
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from engine.cli.app import invoke
from tests.stress.steps import fault_at

KILLED = -signal.SIGKILL
MAX_SECONDS = 150
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.stress.loaded"])


@dataclass(frozen=True)
class Ended:
    """`reached` says whether it came to the step of the fault."""

    code: int
    said: str
    reached: bool


def with_fault(fault, words, step):
    """In this process, which lives on with whatever it has cached, as the workbench would."""
    with redirect_stdout(said := io.StringIO()), redirect_stderr(said), fault_at(step, fault) as steps:
        code = invoke(list(map(str, words)))
    return Ended(code, said.getvalue(), len(steps) >= step)


def killed(settings, words, step):
    """In a new process, which gets SIGKILL at that step."""
    (process := FORKS.Process(target=_until_killed, args=(settings, words, step))).start()
    process.join(MAX_SECONDS)
    if process.exitcode is None:
        process.kill()
        raise TimeoutError(f"The command hung before step {step}.")
    return Ended(process.exitcode, "", process.exitcode == KILLED)


def _until_killed(settings, words, step):
    os.environ.update(settings)
    sys.exit(with_fault(lambda: os.kill(os.getpid(), signal.SIGKILL), words, step).code)
