"""The only other station on the guest's network. It answers ARP and DHCP by itself, and hands on the rest."""

import re
import time
from ipaddress import IPv4Address, IPv4Network

from c2pnk.integrate.board import dhcp, frames
from c2pnk.integrate.board.frames import Arp, Packet, Station
from c2pnk.integrate.board.traffic import EchoFailure, no_reply
from c2pnk.toolchain.qemu import Machine

_OUR_MAC = bytes.fromhex("02c29e0000fe")
_POLL_SECONDS = 0.1
_CONSOLE_SECONDS = 1.0
_FAULT_MARK = "MON|ERROR"  # how Microkit's monitor reports a fault, in the debug configuration
_FAULTING_DOMAIN = re.compile(r"MON\|ERROR: faulting PD: .*")


class Lan:
    def __init__(self, machine: Machine, first_address: IPv4Address, timeout: float) -> None:
        # The far end of the guest's /24, where no lease will collide with it.
        network = IPv4Network((first_address, 24), strict=False)
        self.station = Station(_OUR_MAC, network[254 if first_address < network[128] else 1].packed)
        self.dhcp = dhcp.DhcpServer(self.station, first_address)
        self.send = machine.send
        self._machine = machine
        self._timeout = timeout
        self._neighbours: dict[bytes, Station] = {}

    def find(self, address: IPv4Address, timeout: float) -> Station:
        """Ask for an address until the guest has booted and answers."""
        deadline = time.monotonic() + timeout
        question = frames.arp_frame(frames.ARP_REQUEST, self.station, Station(frames.EVERYONE.mac, address.packed))
        while address.packed not in self._neighbours:
            if time.monotonic() > deadline:
                raise EchoFailure(f"nothing answered for {address} within {timeout:g} seconds", "lost")
            self.require_no_fault()
            self._machine.mend_timer()
            self.send([question])
            pause = time.monotonic() + _POLL_SECONDS
            while self.next_packet(pause):
                continue
        return self._neighbours[address.packed]

    def expect(self, what: str, server: Station, protocol: int, number: int | None = None) -> Packet:
        """The next packet, which must be from `server` to us."""
        deadline = time.monotonic() + self._timeout
        while (packet := self.next_packet(min(deadline, time.monotonic() + _CONSOLE_SECONDS))) is None:
            self.require_no_fault()
            if time.monotonic() > deadline:
                raise no_reply(what, self._timeout, number)
        if (packet.source, packet.destination, packet.protocol) != (server, self.station, protocol):
            text = f"{what}: corrupted: the reply has the wrong addresses or protocol: {packet.frame[:34].hex(' ')}"
            raise EchoFailure(text, "corrupted", number)
        return packet

    def next_packet(self, deadline: float) -> Packet | None:
        while (frame := self._machine.receive(deadline)) is not None:
            match frames.parse(frame):
                case Arp(frames.ARP_REQUEST, sender, target) if target.ip == self.station.ip:
                    self.send([frames.arp_frame(frames.ARP_REPLY, self.station, sender)])
                case Arp(frames.ARP_REPLY, sender, target) if target == self.station:
                    self._neighbours[sender.ip] = sender
                case Packet(protocol=frames.UDP, ports=dhcp.PORTS) as packet:
                    packet.require_checksums("DHCP")
                    self.send(self.dhcp.answer(packet))
                case Packet() as packet:
                    return packet
        return None

    def require_no_fault(self) -> None:
        if _FAULT_MARK in self._machine.console():
            time.sleep(_CONSOLE_SECONDS)  # for the rest of the report
            named = _FAULTING_DOMAIN.search(self._machine.console(whole=True))
            raise EchoFailure(f"crash: {named[0] if named else 'a protection domain faulted'}", "crash")
