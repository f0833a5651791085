"""Building and reading Ethernet frames that hold ARP or IPv4."""

import struct

from c2pnk.base.frozen import frozen
from c2pnk.integrate.board.traffic import EchoFailure

ICMP, TCP, UDP = 1, 6, 17
ARP_REQUEST, ARP_REPLY = 1, 2

_ETHERTYPE_IP, _ETHERTYPE_ARP = b"\x08\x00", b"\x08\x06"
_ETHERNET_HEADER = 14
_MIN_FRAME = 60
_ARP = struct.Struct("!HHBBH6s4s6s4s")
_IP = struct.Struct("!BBHHHBBH4s4s")
_CHECKSUM_AT = {ICMP: 2, TCP: 16, UDP: 6}
_HEADER_SIZE = {ICMP: 8, TCP: 20, UDP: 8}


@frozen
class Station:
    mac: bytes
    ip: bytes


EVERYONE = Station(b"\xff" * 6, b"\xff" * 4)


@frozen
class Arp:
    operation: int
    sender: Station
    target: Station


@frozen
class Packet:
    source: Station
    destination: Station
    protocol: int
    body: bytes  # the ICMP, TCP or UDP header and what follows it
    frame: bytes
    is_sound: bool = True

    def require_checksums(self, what: str, packet: int | None = None) -> None:
        """Call it after looking at the payload, which can tell the byte that is wrong."""
        if not self.is_sound:
            raise EchoFailure(f"{what}: corrupted: the reply has a wrong checksum", "corrupted", packet)

    @property
    def ports(self) -> tuple[int, int]:
        return int.from_bytes(self.body[:2]), int.from_bytes(self.body[2:4])


def checksum(data: bytes) -> int:
    """The Internet checksum. A one's complement sum of 16-bit words is the whole number modulo 0xffff."""
    number = int.from_bytes(data + bytes(len(data) % 2))
    return 0xFFFF - (number % 0xFFFF or (0xFFFF if number else 0))


def arp_frame(operation: int, sender: Station, target: Station) -> bytes:
    message = _ARP.pack(1, 0x0800, 6, 4, operation, sender.mac, sender.ip, target.mac, target.ip)
    return (target.mac + sender.mac + _ETHERTYPE_ARP + message).ljust(_MIN_FRAME, b"\0")


def ip_frame(source: Station, destination: Station, protocol: int, body: bytes) -> bytes:
    """`body` has zero where its checksum goes."""
    body = _with_checksum(body, _CHECKSUM_AT[protocol], _pseudo_header(source, destination, protocol, body))
    header = _IP.pack(0x45, 0, _IP.size + len(body), 0, 0, 64, protocol, 0, source.ip, destination.ip)
    frame = destination.mac + source.mac + _ETHERTYPE_IP + _with_checksum(header, 10, b"") + body
    return frame.ljust(_MIN_FRAME, b"\0")


def udp_frame(source: Station, destination: Station, ports: tuple[int, int], payload: bytes) -> bytes:
    return ip_frame(source, destination, UDP, struct.pack("!HHHH", *ports, 8 + len(payload), 0) + payload)


def parse(frame: bytes) -> Arp | Packet | None:
    """What a frame holds, or None for a protocol of no interest here."""
    ethertype, content = frame[12:_ETHERNET_HEADER], frame[_ETHERNET_HEADER:]
    if ethertype == _ETHERTYPE_ARP and len(content) >= _ARP.size:
        *_, operation, sender_mac, sender_ip, target_mac, target_ip = _ARP.unpack_from(content)
        return Arp(operation, Station(sender_mac, sender_ip), Station(target_mac, target_ip))
    if ethertype != _ETHERTYPE_IP or len(content) < _IP.size:
        return None
    version, _, length, _, _, _, protocol, _, source_ip, destination_ip = _IP.unpack_from(content)
    if protocol not in _HEADER_SIZE:
        return None
    header = content[: 4 * (version & 0xF)]
    body = content[len(header) : length]
    if length > len(content) or len(body) < _HEADER_SIZE[protocol]:
        raise EchoFailure(f"a frame of {len(frame)} bytes does not hold its IP packet of {length}", "wrong length")
    source, destination = Station(frame[6:12], source_ip), Station(frame[:6], destination_ip)
    pseudo_header = _pseudo_header(source, destination, protocol, body)
    is_sound = _is_sound(header, 10, b"") and _is_sound(body, _CHECKSUM_AT[protocol], pseudo_header)
    return Packet(source, destination, protocol, body, frame, is_sound)


def _pseudo_header(source: Station, destination: Station, protocol: int, body: bytes) -> bytes:
    return b"" if protocol == ICMP else source.ip + destination.ip + struct.pack("!HH", protocol, len(body))


def _with_checksum(data: bytes, at: int, prefix: bytes) -> bytes:
    return data[:at] + (checksum(prefix + data) or 0xFFFF).to_bytes(2) + data[at + 2 :]


def _is_sound(data: bytes, at: int, prefix: bytes) -> bool:
    # A driver may leave a zero for the controller to fill in, which QEMU's model of it does not do.
    return data[at : at + 2] == b"\0\0" or checksum(prefix + data) == 0
