"""What is sent, and how a reply is judged. The same seed gives the same traffic in QEMU and on a real board."""

import random
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address
from typing import Literal

from c2pnk.base.frozen import frozen

DEFAULT_ADDRESS = IPv4Address("10.0.2.15")
DEFAULT_PORT = 1235
MAX_PAYLOAD = 1472

_BURST_SIZES = (1, 1, 1, 4, 32)
_EDGE_SIZES = (1, MAX_PAYLOAD, 17, 18, 19)  # 18 bytes fill the shortest Ethernet frame exactly
_STREAM_BYTES = 1 << 16

Kind = Literal["lost", "corrupted", "wrong length", "crash", "protocol"]


class EchoFailure(Exception):
    """The server did not echo as it should. `byte` is the first wrong one of the UDP packet, or of the stream."""

    def __init__(self, text: str, kind: Kind = "protocol", packet: int | None = None, byte: int | None = None) -> None:
        super().__init__(text)
        self.kind, self.packet, self.byte = kind, packet, byte


@frozen
class Traffic:
    packets: int = 1000
    seed: int = 1
    port: int = DEFAULT_PORT
    tcp_port: int | None = None
    timeout: float = 10  # seconds for each reply
    boot_timeout: float = 90  # seconds for an image to answer at all
    rates: tuple[int, ...] = ()  # of the load test, in packets a second
    seconds: float = 2  # at each rate
    size: int = MAX_PAYLOAD

    def packets_at(self, rate: int) -> int:
        return max(round(rate * self.seconds), 1)

    @property
    def total(self) -> int:
        """UDP packets for each server."""
        return sum(map(self.packets_at, self.rates)) or self.packets

    def bursts(self) -> Iterator[tuple[int, list[bytes]]]:
        """UDP payloads to send back to back, with the number of the first."""
        generator = random.Random(self.seed)
        sent = 0
        while sent < self.packets:
            numbers = range(sent, min(sent + generator.choice(_BURST_SIZES), self.packets))
            sizes = [_EDGE_SIZES[n] if n < len(_EDGE_SIZES) else generator.randint(1, MAX_PAYLOAD) for n in numbers]
            yield sent, [generator.randbytes(size) for size in sizes]
            sent = numbers.stop

    def stream(self) -> bytes:
        """What is sent over TCP."""
        return random.Random(self.seed).randbytes(_STREAM_BYTES)


def require_echo(
    what: str, sent: bytes, received: bytes, packet: int | None = None, later: Sequence[bytes] = ()
) -> None:
    """`later` holds the packets that were sent after this one, and have not come back yet."""
    if received == sent:
        return
    if received in later:
        raise EchoFailure(f"{what}: lost: a later packet came back in its place", "lost", packet)
    common = min(len(sent), len(received))
    at = next((index for index in range(common) if sent[index] != received[index]), common)
    if len(received) != len(sent):
        text = f"wrong length: sent {len(sent)} bytes but got {len(received)} back, wrong from byte {at}"
        raise EchoFailure(f"{what}: {text}", "wrong length", packet, at)
    text = f"corrupted: byte {at} was sent as {sent[at]:#04x} but came back as {received[at]:#04x}"
    raise EchoFailure(f"{what}: {text}", "corrupted", packet, at)


def no_reply(what: str, seconds: float, packet: int | None = None) -> EchoFailure:
    return EchoFailure(f"{what}: lost: no reply within {seconds:g} seconds", "lost", packet)
