"""Testing an image in QEMU, frame by frame."""

import hashlib
import struct
from collections.abc import Callable
from dataclasses import replace
from ipaddress import IPv4Address
from pathlib import Path

from c2pnk.integrate.board import frames, load, tcp
from c2pnk.integrate.board.frames import Packet, Station
from c2pnk.integrate.board.lan import Lan
from c2pnk.integrate.board.outcome import Outcome
from c2pnk.integrate.board.traffic import EchoFailure, Traffic, require_echo
from c2pnk.toolchain import qemu

_OUR_PORT = 40000
_STRANGER_MAC = bytes.fromhex("02c29e0000fd")
_PING_SIZES = (1, 56, 1472)
_ECHO_REQUEST, _ECHO_REPLY = 8, 0


def check_image(
    program: str, image: Path, traffic: Traffic, address: IPv4Address, servers: int, advance: Callable[[int], None]
) -> Outcome:
    """Boot `image`, and test the `servers` echo servers from `address` upwards. `advance` counts UDP packets."""
    try:
        with qemu.boot(program, image) as machine:
            session = _Session(Lan(machine, address, traffic.timeout), traffic, advance)
            try:
                session.run([address + index for index in range(servers)])
            except (EchoFailure, qemu.Stopped) as failure:
                return session.outcome(str(image), machine.console()).failed(failure)
            return session.outcome(str(image), machine.console())
    except qemu.Stopped as failure:
        return Outcome(str(image)).failed(failure)


class _Link:
    def __init__(self, lan: Lan, server: Station, port: int) -> None:
        self._lan, self._server, self._ports = lan, server, (_OUR_PORT, port)

    def send(self, payloads: list[bytes]) -> None:
        self._lan.send([frames.udp_frame(self._lan.station, self._server, self._ports, each) for each in payloads])

    def receive(self, deadline: float) -> bytes | None:
        packet = self._lan.next_packet(deadline)
        return packet.body[8:] if packet else None


class _Session:
    def __init__(self, lan: Lan, traffic: Traffic, advance: Callable[[int], None]) -> None:
        self._lan, self._traffic, self._advance = lan, traffic, advance
        self._loaded = Outcome("")
        self._replies: list[bytes] = []
        self._udp_packets = self._pings = self._tcp_bytes = 0

    def run(self, addresses: list[IPv4Address]) -> None:
        for server in [self._lan.find(address, self._traffic.boot_timeout) for address in addresses]:
            self._ping(server)
            for step, damage in load.steps(_Link(self._lan, server, self._traffic.port), self._traffic, self._advance):
                self._loaded = self._loaded.with_step(step, damage)
                self._lan.require_no_fault()
            if not self._traffic.rates:
                self._echo_datagrams(server)
            if self._traffic.tcp_port is not None:
                stream = self._traffic.stream()
                require_echo("TCP", stream, tcp.echo(self._lan, server, self._traffic.tcp_port, stream))
                self._tcp_bytes += len(stream)

    def outcome(self, name: str, console: str) -> Outcome:
        return replace(
            self._loaded, name=name, udp_packets=self._loaded.udp_packets + self._udp_packets, pings=self._pings,
            tcp_bytes=self._tcp_bytes, leases=len(self._lan.dhcp.leased), replies=tuple(self._replies), console=console,
        )  # fmt: skip

    def _ping(self, server: Station) -> None:
        for number, size in enumerate(_PING_SIZES):
            what, content = f"ping {number}", struct.pack("!HH", 1, number) + self._traffic.stream()[:size]
            request = bytes((_ECHO_REQUEST, 0, 0, 0)) + content
            self._lan.send([frames.ip_frame(self._lan.station, server, frames.ICMP, request)])
            reply = self._lan.expect(what, server, frames.ICMP)
            if reply.body[0] != _ECHO_REPLY:
                raise EchoFailure(f"{what}: the answer has ICMP type {reply.body[0]}")
            require_echo(what, content, reply.body[4:])
            self._record(reply, what)
            self._pings += 1

    def _echo_datagrams(self, server: Station) -> None:
        us, ports = self._lan.station, (_OUR_PORT, self._traffic.port)
        # Longer bursts start with a frame for another station. An answer to it would show as a wrong reply.
        stray = frames.udp_frame(us, Station(_STRANGER_MAC, server.ip), ports, b"not for you")
        for first, payloads in self._traffic.bursts():
            burst = [frames.udp_frame(us, server, ports, payload) for payload in payloads]
            self._lan.send([stray, *burst] if len(burst) > 1 else burst)
            for number, payload in enumerate(payloads, first):
                what = f"UDP packet {number}"
                reply = self._lan.expect(what, server, frames.UDP, number)
                require_echo(what, payload, reply.body[8:], number, payloads[number - first :])
                if reply.ports != ports[::-1] or int.from_bytes(reply.body[4:6]) != len(reply.body):
                    text = f"{what}: corrupted: the reply has a wrong UDP header: {reply.body[:8].hex(' ')}"
                    raise EchoFailure(text, "corrupted", number)
                self._record(reply, what, number)
                self._udp_packets += 1
            self._advance(len(payloads))

    def _record(self, reply: Packet, what: str, number: int | None = None) -> None:
        reply.require_checksums(what, number)
        # With DHCP, which client has which address and how far its IP counter has run vary from boot to boot.
        compared = reply.body if self._lan.dhcp.leased else reply.frame
        self._replies.append(hashlib.blake2b(compared, digest_size=16).digest())
