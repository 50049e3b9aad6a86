"""Keeping what was worked out from a large thing for as long as that thing is kept."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

KEPT_ANSWERS = 12

Function = TypeVar("Function", bound=Callable[..., Any])


def kept_with_first(function: Function) -> Function:
    """Caches the latest answers by the identity of the first argument, and forgets them along with it.

    A stored result belongs to one store and one tenant, so no answer can reach another.
    """
    kept: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()
    lock = Lock()

    @wraps(function)
    def cached(owner: object, *arguments: Hashable) -> Any:
        with lock:
            answers = kept.setdefault(owner, {})
            if arguments in answers:
                answers[arguments] = answers.pop(arguments)
                return answers[arguments]
        answer = function(owner, *arguments)
        with lock:
            answers[arguments] = answer
            for oldest in list(answers)[:-KEPT_ANSWERS]:
                del answers[oldest]
        return answer

    return cast(Function, cached)
