"""What a test of one image or board found."""

from collections.abc import Sequence
from dataclasses import replace

from c2pnk.base.frozen import frozen
from c2pnk.integrate.board.load import Step
from c2pnk.integrate.board.traffic import EchoFailure, Kind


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
    kind: Kind | None = None
    packet: int | None = None
    byte: int | None = None
    load: tuple[Step, ...] = ()
    contents: str = ""  # as its manifest says
    address: str = ""  # only images at one address can give the same replies

    def failed(self, failure: Exception) -> "Outcome":
        found = failure if isinstance(failure, EchoFailure) else EchoFailure(str(failure))
        return replace(self, failure=str(found), kind=found.kind, packet=found.packet, byte=found.byte)

    def with_step(self, step: Step, damage: EchoFailure | None) -> "Outcome":
        """Loss under load is a measurement. Damage is a failure, and so is a server that has fallen silent."""
        result = replace(self, load=(*self.load, step), udp_packets=self.udp_packets + step.echoed)
        silence = None if step.echoed else EchoFailure(f"lost: every packet at {step.rate} a second", "lost")
        return result.failed(failure) if self.ok and (failure := damage or silence) else result

    @property
    def ok(self) -> bool:
        return not self.failure


def compared(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Fail each image that echoed, but not with the same bytes as the first one that did."""
    references = {outcome.address: outcome for outcome in reversed(outcomes) if outcome.ok}
    return [_against(references[outcome.address], outcome) if outcome.ok else outcome for outcome in outcomes]


def _against(reference: Outcome, outcome: Outcome) -> Outcome:
    for number, (expected, found) in enumerate(zip(reference.replies, outcome.replies, strict=True)):
        if expected != found:
            return outcome.failed(EchoFailure(f"reply {number} is not the same as that of {reference.name}"))
    return outcome
