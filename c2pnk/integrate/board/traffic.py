"""What is sent, and how a reply is judged. The same seed gives the same traffic in QEMU and on a real board."""

import random
from collections.abc import Iterator
from ipaddress import IPv4Address

from c2pnk.base.frozen import frozen

DEFAULT_ADDRESS = IPv4Address("10.0.2.15")
DEFAULT_PORT = 1235
MAX_PAYLOAD = 1472

_BURST_SIZES = (1, 1, 1, 4, 32)
_EDGE_SIZES = (1, MAX_PAYLOAD, 17, 18, 19)  # 18 bytes fill the shortest Ethernet frame exactly
_STREAM_BYTES = 1 << 16


class EchoFailure(Exception):
    """The server did not echo as it should."""


@frozen
class Traffic:
    packets: int = 1000
    seed: int = 1
    port: int = DEFAULT_PORT
    tcp_port: int | None = None
    timeout: float = 10  # seconds for each reply
    boot_timeout: float = 90  # seconds for an image to answer at all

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


def require_echo(what: str, sent: bytes, received: bytes) -> None:
    if len(received) != len(sent):
        raise EchoFailure(f"{what}: sent {len(sent)} bytes but got {len(received)} back")
    if received != sent:
        at = next(index for index in range(len(sent)) if sent[index] != received[index])
        raise EchoFailure(f"{what}: byte {at} was sent as {sent[at]:#04x} but came back as {received[at]:#04x}")
