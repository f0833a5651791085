"""Sending UDP at stepped rates, whether or not the server keeps up, and measuring what comes back."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Protocol

from c2pnk.base.frozen import frozen
from c2pnk.integrate.board.traffic import EchoFailure, Traffic, require_echo

NUMBER_BYTES = 8  # each payload starts with its number, twice, so that damage there shows
_LONGEST_BURST = 32
_POLL_SECONDS = 0.0002
_QUIET_SECONDS = 1.0  # after which the rest of a step's packets count as lost


class Link(Protocol):
    def send(self, payloads: list[bytes]) -> None: ...

    def receive(self, deadline: float) -> bytes | None:
        """The next reply's payload, or None once time.monotonic() has passed `deadline`."""


@frozen
class Step:
    rate: int  # packets a second, as asked for
    offered: float  # as this host managed to send them
    sent: int
    echoed: int
    corrupted: int  # or of the wrong length
    lost: int
    megabits: float  # of payload echoed whole, each second
    round_trip: dict[str, float]  # milliseconds, by percentile; empty if nothing came back


def steps(link: Link, traffic: Traffic, advance: Callable[[int], None]) -> Iterator[tuple[Step, EchoFailure | None]]:
    """Each comes with its first damaged reply."""
    filling = random.Random(traffic.seed).randbytes(2 * traffic.size)
    first = 0
    for rate in traffic.rates:
        numbers = range(first, first := first + traffic.packets_at(rate))
        yield _Sender(link, traffic, filling, numbers).run(rate)
        advance(len(numbers))


class _Sender:
    def __init__(self, link: Link, traffic: Traffic, filling: bytes, numbers: range) -> None:
        self.link, self.traffic, self.filling, self.numbers = link, traffic, filling, numbers
        self.waiting: dict[int, float] = {}  # when each packet that has not come back was sent
        self.times: list[float] = []
        self.damaged: list[EchoFailure] = []
        self.last_reply = 0.0

    def payload(self, number: int) -> bytes:
        start = number % self.traffic.size
        return 2 * number.to_bytes(4) + self.filling[start : start + self.traffic.size - NUMBER_BYTES]

    def run(self, rate: int) -> tuple[Step, EchoFailure | None]:
        start, sent, count = time.monotonic(), 0, len(self.numbers)
        while sent < count:
            now = time.monotonic()
            due = self.numbers[sent : min(int((now - start) * rate) + 1, sent + _LONGEST_BURST)]
            self.waiting |= dict.fromkeys(due, now)
            self.link.send([self.payload(number) for number in due])
            sent += len(due)
            # Replies are read even when the sending is behind, or this host's own buffer would lose them.
            for _ in range(2 * _LONGEST_BURST):
                if not self.take(max(start + sent / rate, time.monotonic() + _POLL_SECONDS)):
                    break
                if time.monotonic() > start + sent / rate and not self.waiting:
                    break
        sending = max(time.monotonic() - start, count / rate)
        deadline = time.monotonic() + self.traffic.timeout
        while self.waiting and self.take(min(time.monotonic() + _QUIET_SECONDS, deadline)):
            continue
        echoed, corrupted = len(self.times), len(self.damaged)
        megabits = 8 * self.traffic.size * echoed / max(self.last_reply - start, sending) / 1e6
        lost = max(count - echoed - corrupted, 0)
        step = Step(rate, count / sending, count, echoed, corrupted, lost, megabits, percentiles(self.times))
        return step, next(iter(self.damaged), None)

    def take(self, deadline: float) -> bool:
        if (reply := self.link.receive(deadline)) is None:
            return False
        copies = [int.from_bytes(reply[at : at + 4]) for at in (0, 4)]
        if copies[0] == copies[1] and copies[0] < self.numbers.stop and copies[0] not in self.waiting:
            return True  # late, or a duplicate
        number = next((n for n in copies if n in self.waiting and reply[8:] == self.payload(n)[8:]), None)
        number = next((n for n in (number, *copies, *self.waiting) if n in self.waiting), None)
        if number is not None:
            self.last_reply = time.monotonic()
            sent_at = self.waiting.pop(number)
            try:
                require_echo(f"UDP packet {number}", self.payload(number), reply, number)
                self.times.append(1000 * (self.last_reply - sent_at))
            except EchoFailure as failure:
                self.damaged.append(failure)
        return True


def percentiles(times: Sequence[float]) -> dict[str, float]:
    """By nearest rank."""
    ordered = sorted(times)
    return {f"p{share}": ordered[ceil(len(ordered) * share / 100) - 1] for share in (50, 90, 99, 100) if ordered}
