"""What a test of one image or board found."""

from collections.abc import Sequence
from dataclasses import replace

from c2pnk.base.frozen import frozen


@frozen
class Outcome:
    name: str
    failure: str = ""
    udp_packets: int = 0
    pings: int = 0
    tcp_bytes: int = 0
    leases: int = 0
    replies: tuple[bytes, ...] = ()  # a digest of each reply, in order, to compare with other images'
    console: str = ""

    @property
    def ok(self) -> bool:
        return not self.failure


def compared(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Fail each image that echoed, but not with the same bytes as the first one that did."""
    reference = next((outcome for outcome in outcomes if outcome.ok), None)
    return [_against(reference, outcome) if reference and outcome.ok else outcome for outcome in outcomes]


def _against(reference: Outcome, outcome: Outcome) -> Outcome:
    for number, (expected, found) in enumerate(zip(reference.replies, outcome.replies, strict=True)):
        if expected != found:
            return replace(outcome, failure=f"reply {number} is not the same as that of {reference.name}")
    return outcome
