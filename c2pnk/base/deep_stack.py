"""Runs the translator on a stack that is deep enough for the nesting that it accepts."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def run(work: Callable[[], T]) -> T:
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as failure:
            outcome.set_exception(failure)

    threading.stack_size(512 << 20)
    try:
        threading.Thread(target=attempt, daemon=True).start()
    except RuntimeError:  # there is no room for the stack
        raise MemoryError from None
    finally:
        threading.stack_size(0)
    return outcome.result()
