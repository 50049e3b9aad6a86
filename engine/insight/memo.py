"""Keeping what was worked out from a large thing for as long as that thing is kept."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

KEPT_ANSWERS = 12

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class _Answer:
    """Whoever asks while it is being worked out waits for it."""

    lock: Lock = field(default_factory=Lock)
    known: bool = False
    value: Any = None


def kept_with_first(function: Function) -> Function:
    """Caches the latest answers by the identity of the first argument, and forgets them along with it.

    A stored result belongs to one store and one tenant, so no answer can reach another.
    """
    kept: WeakKeyDictionary[object, dict[Hashable, _Answer]] = WeakKeyDictionary()
    lock = Lock()

    @wraps(function)
    def cached(owner: object, *arguments: Hashable) -> Any:
        with lock:
            answers = kept.setdefault(owner, {})
            answer = answers[arguments] = answers.pop(arguments, _Answer())
            for oldest in list(answers)[:-KEPT_ANSWERS]:
                del answers[oldest]
        with answer.lock:
            if not answer.known:
                answer.value, answer.known = function(owner, *arguments), True
            return answer.value

    return cast(Function, cached)
