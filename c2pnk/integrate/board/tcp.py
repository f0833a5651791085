"""Just enough of a TCP client to echo one stream, on a link that neither loses nor reorders."""

import struct

from c2pnk.integrate.board import frames
from c2pnk.integrate.board.frames import Station
from c2pnk.integrate.board.lan import Lan
from c2pnk.integrate.board.traffic import EchoFailure

_HEADER = struct.Struct("!HHIIBBHHH")
_SYN, _RST, _PUSH, _ACK = 0x02, 0x04, 0x08, 0x10
_OUR_PORT = 40001
_SEGMENT = 1460
_SEGMENT_OPTION = struct.pack("!BBH", 2, 4, _SEGMENT)
_WINDOW = 0xFFFF
_WRAP = 1 << 32


class _Connection:
    def __init__(self, lan: Lan, server: Station, port: int) -> None:
        self._lan, self._server, self._port = lan, server, port
        self._our_next = 0
        self._their_next = 0

    def send(self, flags: int, data: bytes = b"") -> None:
        options = _SEGMENT_OPTION if flags & _SYN else b""
        words = (_HEADER.size + len(options)) // 4
        header = _HEADER.pack(_OUR_PORT, self._port, self._our_next, self._their_next, words << 4, flags, _WINDOW, 0, 0)
        self._lan.send([frames.ip_frame(self._lan.station, self._server, frames.TCP, header + options + data)])
        self._our_next += len(data) + bool(flags & _SYN)

    def receive(self, what: str) -> bytes:
        """The new data in the next segment, which may be none."""
        packet = self._lan.expect(what, self._server, frames.TCP)
        packet.require_checksums(what)
        segment = packet.body
        _, _, sequence, _, words, flags, *_ = _HEADER.unpack_from(segment)
        if flags & _RST:
            raise EchoFailure(f"{what}: the server reset the connection")
        data = segment[4 * (words >> 4) :]
        if not flags & _SYN and (not data or sequence != self._their_next):
            return b""
        self._their_next = (sequence + len(data) + bool(flags & _SYN)) % _WRAP
        self.send(_ACK)
        return data


def echo(lan: Lan, server: Station, port: int, stream: bytes) -> bytes:
    """Send `stream` a segment at a time, and return what came back."""
    connection = _Connection(lan, server, port)
    connection.send(_SYN)
    connection.receive(f"connecting to TCP port {port}")
    echoed = b""
    for start in range(0, len(stream), _SEGMENT):
        piece = stream[start : start + _SEGMENT]
        connection.send(_ACK | _PUSH, piece)
        # A server that only ever acknowledges must not keep the test going.
        for _ in range(2 * _SEGMENT):
            echoed += connection.receive(f"TCP byte {len(echoed)}")
            if len(echoed) >= start + len(piece):
                break
        else:
            break
    connection.send(_RST | _ACK)
    return echoed
