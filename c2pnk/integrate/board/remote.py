"""Testing a real board, through this host's own sockets."""

import socket
from collections.abc import Callable

from c2pnk.integrate.board.outcome import Outcome
from c2pnk.integrate.board.traffic import EchoFailure, Traffic, require_echo

_PIECE = 1460


def check_host(host: str, traffic: Traffic, advance: Callable[[int], None]) -> Outcome:
    packets = tcp_bytes = 0
    failure = ""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.settimeout(traffic.timeout)
            udp.connect((host, traffic.port))
            for first, payloads in traffic.bursts():
                for payload in payloads:
                    udp.send(payload)
                for number, payload in enumerate(payloads, first):
                    what = f"UDP packet {number}"
                    require_echo(what, payload, _receive(udp, what))
                    packets += 1
                advance(len(payloads))
        if traffic.tcp_port is not None:
            tcp_bytes = _echo_stream(host, traffic.tcp_port, traffic)
    except (EchoFailure, UnicodeError) as problem:  # the resolver raises UnicodeError for a malformed name
        failure = str(problem)
    except OSError as problem:
        failure = problem.strerror or str(problem)
    return Outcome(host, failure, udp_packets=packets, tcp_bytes=tcp_bytes)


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


def _receive(connection: socket.socket, what: str) -> bytes:
    try:
        return connection.recv(1 << 16)
    except TimeoutError:
        raise EchoFailure(f"{what}: no reply within {connection.gettimeout():g} seconds") from None
