"""A DHCP server for the guest, for images that ask for their addresses."""

from ipaddress import IPv4Address

from c2pnk.integrate.board import frames
from c2pnk.integrate.board.frames import Packet, Station

PORTS = (68, 67)

_COOKIE = bytes((99, 130, 83, 99))
_OPTIONS_AT = 240
_PAD, _NETMASK, _LEASE_TIME, _MESSAGE_TYPE, _SERVER, _END = 0, 1, 51, 53, 54, 255
_DISCOVER, _OFFER, _REQUEST, _ACKNOWLEDGE = b"\x01", b"\x02", b"\x03", b"\x05"
_ANSWERS = {_DISCOVER: _OFFER, _REQUEST: _ACKNOWLEDGE}
_DAY = 24 * 60 * 60


class DhcpServer:
    """Hands out consecutive addresses, in the order in which clients first ask."""

    def __init__(self, station: Station, first_address: IPv4Address) -> None:
        self._station = station
        self._first_address = first_address
        self._offered: dict[bytes, bytes] = {}
        self.leased: set[bytes] = set()

    def answer(self, packet: Packet) -> list[bytes]:
        request = packet.body[8:]
        kind = _ANSWERS.get(_message_type(request[_OPTIONS_AT:]))
        if kind is None:
            return []
        transaction, client = request[4:8], request[28:44]
        address = self._offered.setdefault(client, (self._first_address + len(self._offered)).packed)
        if kind == _ACKNOWLEDGE:
            self.leased.add(address)
        header = bytes((2, 1, 6, 0)) + transaction + bytes(8) + address + self._station.ip + bytes(4) + client
        options = {
            _MESSAGE_TYPE: kind,
            _SERVER: self._station.ip,
            _LEASE_TIME: _DAY.to_bytes(4),
            _NETMASK: bytes((255, 255, 255, 0)),
        }
        reply = header.ljust(_OPTIONS_AT - len(_COOKIE), b"\0") + _COOKIE
        reply += b"".join(bytes((code, len(value))) + value for code, value in options.items()) + bytes((_END,))
        return [frames.udp_frame(self._station, frames.EVERYONE, (PORTS[1], PORTS[0]), reply)]


def _message_type(options: bytes) -> bytes:
    at = 0
    while at + 2 < len(options) and options[at] != _END:
        if options[at] == _MESSAGE_TYPE:
            return options[at + 2 : at + 3]
        at += 1 if options[at] == _PAD else 2 + options[at + 1]
    return b""
