"""Which of the Pancake's reads of one address each read of the C's is given."""

from collections.abc import Iterator

from c2pnk.prove import reads
from c2pnk.prove.advice import Choice
from c2pnk.prove.state import State

MOST_WAYS = 30


def ways() -> Iterator[Choice]:
    """Each is to be used before the next is asked for, which differs from it in the last choice that is still open."""
    script: list[int] = []
    counts: list[int] = []

    def choose(state: State, found: list[int]) -> int:
        """The next read that waits is the likeliest, and then the last that was taken, as reads merge."""
        first = reads.waiting(state)[:1]
        options = [n for n in reversed(found) if state.reads[n].is_taken]
        options += [n for n in found if not state.reads[n].is_taken]
        options.sort(key=lambda n: state.reads[n] not in first)
        counts.append(len(options))
        return found.index(options[(script[len(counts) - 1 :] or [0])[0] % len(options)])

    for _ in range(MOST_WAYS):
        yield choose
        script += [0] * len(counts)
        last = max((n for n, count in enumerate(counts) if script[n] + 1 < count), default=None)
        if last is None:
            return
        script[last:], counts[:] = [script[last] + 1], []
