"""Testing a real board, through this host's own sockets."""

import select
import socket
import time
from collections.abc import Callable
from dataclasses import replace

from c2pnk.integrate.board import load
from c2pnk.integrate.board.outcome import Outcome
from c2pnk.integrate.board.traffic import EchoFailure, Traffic, no_reply, require_echo

_PIECE = 1460
_BUFFER_BYTES = 1 << 22


class _Link:
    def __init__(self, udp: socket.socket) -> None:
        self.udp = udp

    def send(self, payloads: list[bytes]) -> None:
        for payload in payloads:
            self.udp.send(payload)

    def receive(self, deadline: float) -> bytes | None:
        is_ready = select.select([self.udp], [], [], max(deadline - time.monotonic(), 0))[0]
        return self.udp.recv(1 << 16) if is_ready else None


def check_host(host: str, traffic: Traffic, advance: Callable[[int], None]) -> Outcome:
    outcome = Outcome(host)
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
            udp.settimeout(traffic.timeout)
            udp.connect((host, traffic.port))
            for step, damage in load.steps(_Link(udp), traffic, advance):
                outcome = outcome.with_step(step, damage)
            for first, payloads in () if traffic.rates else traffic.bursts():
                for payload in payloads:
                    udp.send(payload)
                for number, payload in enumerate(payloads, first):
                    what = f"UDP packet {number}"
                    require_echo(what, payload, _receive(udp, what, number), number, payloads[number - first :])
                    outcome = replace(outcome, udp_packets=number + 1)
                advance(len(payloads))
        if traffic.tcp_port is not None:
            outcome = replace(outcome, tcp_bytes=_echo_stream(host, traffic.tcp_port, traffic))
    except (EchoFailure, UnicodeError) as problem:  # the resolver raises UnicodeError for a malformed name
        return outcome.failed(problem)
    except OSError as problem:
        return outcome.failed(EchoFailure(problem.strerror or str(problem)))
    return outcome


def _echo_stream(host: str, port: int, traffic: Traffic) -> int:
    stream, echoed = traffic.stream(), b""
    with socket.create_connection((host, port), traffic.timeout) as tcp:
        for start in range(0, len(stream), _PIECE):
            tcp.sendall(stream[start : start + _PIECE])
            while len(echoed) < min(start + _PIECE, len(stream)):
                data = _receive(tcp, f"TCP byte {len(echoed)}")
                if not data:
                    raise EchoFailure(f"TCP byte {len(echoed)}: the server closed the connection")
                echoed += data
    require_echo("TCP", stream, echoed)
    return len(echoed)


def _receive(connection: socket.socket, what: str, packet: int | None = None) -> bytes:
    try:
        return connection.recv(1 << 16)
    except TimeoutError:
        raise no_reply(what, connection.gettimeout() or 0, packet) from None
