"""A cache that works an answer out once, even when a page asks while it is being read ahead."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

MAX_ANSWERS = 12

Function = TypeVar("Function", bound=Callable[..., Any])


class Answers:
    """The latest answers, each worked out by the first thread that asks for it."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, tuple[Lock, list[Any]]] = {}
        self._lock = Lock()

    def get(self, question: Hashable, work_out: Callable[[], Any]) -> Any:
        with self._lock:
            working_out, answer = self._answers[question] = self._answers.pop(question, (Lock(), []))
            for oldest in list(self._answers)[:-MAX_ANSWERS]:
                del self._answers[oldest]
        with working_out:
            if not answer:
                answer.append(work_out())
        return answer[0]


def cached_with_first(function: Function) -> Function:
    """Caches the latest answers by the identity of the first argument, and forgets them along with it.

    A stored result belongs to one store and one tenant, so no answer can reach another.
    """
    by_owner: WeakKeyDictionary[object, Answers] = WeakKeyDictionary()
    lock = Lock()

    @wraps(function)
    def cached(owner: object, *arguments: Hashable) -> Any:
        with lock:
            answers = by_owner.setdefault(owner, Answers())
        return answers.get(arguments, lambda: function(owner, *arguments))

    return cast(Function, cached)
