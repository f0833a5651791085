"""The largest input that is translated. Each limit is far above real code, and is refused before the work starts."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from c2pnk.diagnostics import Diagnostic
from c2pnk.layout.heap import HeapMap

T = TypeVar("T")

HEAP_BYTES = 256 << 20


def with_deep_stack(work: Callable[[], T]) -> T:
    """The passes recurse as deeply as the C nests, and so does clang."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as failure:
            outcome.set_exception(failure)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), 100_000))
    threading.stack_size(512 << 20)
    threading.Thread(target=run, daemon=True).start()
    threading.stack_size(0)
    return outcome.result()


def check_heap(heap: HeapMap) -> Iterator[Diagnostic]:
    if heap.size > HEAP_BYTES:
        last = max(heap.placed.values(), key=lambda place: place.end).symbol
        text = f"'{last.name}' makes the heap {heap.size} bytes, and the limit is {HEAP_BYTES}"
        yield Diagnostic("error", "limit", text, last.location, "keep large objects in C memory with PNK_SHARED")
