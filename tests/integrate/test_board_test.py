"""board-test without an SDK: its traffic and frames, --host against a mock on loopback, and images that are junk."""

import hashlib
import json
import random
import socket
import socketserver
import threading
from contextlib import contextmanager
from ipaddress import IPv4Address
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from board_support import needs_qemu
from hypothesis import given, settings
from hypothesis import strategies as st
from support import c2pnk

from c2pnk.integrate.board import frames
from c2pnk.integrate.board.dhcp import DhcpServer
from c2pnk.integrate.board.frames import Station
from c2pnk.integrate.board.lan import Lan
from c2pnk.integrate.board.load import percentiles
from c2pnk.integrate.board.manifest import describe
from c2pnk.integrate.board.outcome import Outcome, compared
from c2pnk.integrate.board.traffic import EchoFailure, Traffic

IN_A_BURST = next(first for first, payloads in Traffic().bursts() if len(payloads) > 1)
LOOPBACK = "127.0.0.1"
US, THEM = Station(b"\x02aaaaa", bytes((10, 0, 2, 254))), Station(b"\x02bbbbb", bytes((10, 0, 2, 15)))


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
    thread.start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


def udp_mock(answer):
    """`answer` takes a packet's number and payload, and gives the reply or None."""
    seen = []

    def handle(request, client, _server):
        payload, connection = request
        if (reply := answer(len(seen), payload)) is not None:
            connection.sendto(reply, client)
        seen.append(payload)

    return serving(socketserver.UDPServer((LOOPBACK, 0), handle))


def tcp_mock(answer):
    def handle(connection, _client, _server):
        while (data := connection.recv(4096)) and (reply := answer(data)):
            connection.sendall(reply)

    return serving(socketserver.TCPServer((LOOPBACK, 0), handle))


def on_host(port, *more):
    result = c2pnk("board-test", "--host", LOOPBACK, "--port", port, "--packets", 200, "--format", "json", *more)
    return result.returncode, json.loads(result.stdout)["rows"][0]


def test_traffic_is_seeded_and_has_both_extreme_sizes_singly_and_in_bursts():
    bursts = [payloads for _, payloads in Traffic(packets=500).bursts()]
    sizes = [len(payload) for burst in bursts for payload in burst]
    assert (len(sizes), min(sizes), max(sizes)) == (500, 1, 1472)
    assert {1, 32} <= set(map(len, bursts))
    assert bursts == [payloads for _, payloads in Traffic(packets=500).bursts()]
    assert bursts != [payloads for _, payloads in Traffic(packets=500, seed=2).bursts()]


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary(max_size=64))
def test_checksum_is_the_ones_complement_sum(data):
    total = sum(byte << 8 * (1 - index % 2) for index, byte in enumerate(data))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    assert frames.checksum(data) == ~total & 0xFFFF


def test_a_frame_reads_back_and_damage_is_noticed():
    frame = frames.udp_frame(US, THEM, (7, 9), b"x" * 40)
    packet = frames.parse(frame)
    assert (packet.source, packet.destination, packet.ports, packet.body[8:]) == (US, THEM, (7, 9), b"x" * 40)
    with pytest.raises(EchoFailure, match="checksum"):
        frames.parse(frame[:-1] + b"y").require_checksums("it")
    with pytest.raises(EchoFailure, match="does not hold"):
        frames.parse(frame[:-1])


def test_dhcp_gives_each_client_an_address_of_its_own():
    server = DhcpServer(US, IPv4Address("10.0.2.15"))

    def ask(client, kind):
        request = (bytes(28) + client).ljust(240, b"\0") + bytes((0, 12, 1, 65, 53, 1, kind, 255))
        (reply,) = server.answer(frames.parse(frames.udp_frame(THEM, frames.EVERYONE, (68, 67), request)))
        return frames.parse(reply).body[8 + 19]

    assert (ask(b"one", 1), ask(b"two", 1), len(server.leased)) == (15, 16, 0)
    assert (ask(b"two", 3), ask(b"one", 3), len(server.leased)) == (16, 15, 2)


def test_images_that_echo_differently_do_not_pass_together():
    outcomes = [Outcome("dead", "no reply"), Outcome("a", replies=(b"1", b"2")), Outcome("b", replies=(b"1", b"3"))]
    assert [o.failure for o in compared(outcomes)] == ["no reply", "", "reply 1 is not the same as that of a"]


def test_a_host_that_echoes_passes():
    with udp_mock(lambda _, payload: payload) as port, tcp_mock(lambda data: data) as tcp_port:
        status, row = on_host(port, "--tcp-port", tcp_port)
    assert (status, row["udp_packets"], row["tcp_bytes"]) == (0, 200, 65536)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n, payload: payload[:-1] + bytes((payload[-1] ^ (n == 1),)), "UDP packet 1: corrupted: byte 1471"),
        (lambda n, payload: payload + b"!" * (n == 0), "UDP packet 0: wrong length: sent 1 bytes but got 2"),
        (lambda n, payload: None, "UDP packet 0: lost: no reply"),
        (lambda n, payload: None if n == IN_A_BURST else payload, f"UDP packet {IN_A_BURST}: lost: a later"),
    ],
)
def test_a_host_that_does_not_echo_fails(answer, message):
    with udp_mock(answer) as port:
        status, row = on_host(port, "--timeout", 0.2 if "no reply" in message else 30)
    assert status == 1
    assert message in row["failure"]
    assert row["failure"].startswith(f"UDP packet {row['packet']}: {row['kind']}")


@pytest.mark.parametrize(("answer", "message"), [(bytes.upper, "came back as"), (lambda _: None, "closed")])
def test_a_host_with_faulty_tcp_fails(answer, message):
    with udp_mock(lambda _, payload: payload) as port, tcp_mock(answer) as tcp_port:
        status, row = on_host(port, "--tcp-port", tcp_port)
    assert status == 1
    assert message in row["failure"]


def test_a_refused_connection_is_a_message():
    with udp_mock(lambda _, payload: payload) as port, socket.socket() as not_listening:
        not_listening.bind((LOOPBACK, 0))
        status, row = on_host(port, "--tcp-port", not_listening.getsockname()[1])
    assert (status, row["failure"]) == (1, "Connection refused")


def test_usage_errors_and_missing_things(tmp_path):
    (tmp_path / "some.img").write_bytes(b"\0")
    assert c2pnk("board-test").returncode == 2
    assert c2pnk("board-test", "some.img", "--ip", "10.0.2", cwd=tmp_path).returncode == 2
    missing = c2pnk("board-test", "missing.img", cwd=tmp_path)
    assert (missing.returncode, missing.stderr.split(": error")[0]) == (1, "missing.img")
    no_qemu = c2pnk("board-test", "some.img", cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert no_qemu.returncode == 2
    assert "install QEMU 10" in no_qemu.stderr


def processes_that_mention(text):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if str(text).encode() in file.read_bytes() else []
        except OSError:  # it has just ended
            continue
    return found


@needs_qemu
@pytest.mark.parametrize("content", [b"", random.Random(1).randbytes(4096)], ids=["empty", "noise"])
def test_a_junk_image_fails_and_leaves_no_process(tmp_path, content):
    image = tmp_path / "junk, é.img"
    image.write_bytes(content)
    result = c2pnk("board-test", image, "--boot-timeout", 0.5)
    assert result.returncode == 1
    assert "FAILED after 0 UDP packets" in result.stdout
    assert "Traceback" not in result.stderr
    assert not processes_that_mention(image)


def test_load_counts_what_a_server_drops_and_corrupts(tmp_path):
    def answer(n, payload):
        at = 2 if n == 13 else 40  # one is damaged in its number
        return None if n % 10 == 0 else payload[:at] + bytes((payload[at] ^ (n % 10 == 3),)) + payload[at + 1 :]

    with udp_mock(answer) as port:
        options = ("--load", "--rates", "200,400", "--seconds", 0.25, "--size", 64, "--svg", tmp_path / "load.svg")
        status, row = on_host(port, *options)
    assert [(s["sent"], s["echoed"], s["lost"], s["corrupted"]) for s in row["load"]] == [
        (50, 40, 5, 5),
        (100, 80, 10, 10),
    ]
    assert (status, row["kind"], row["packet"], row["byte"]) == (1, "corrupted", 3, 40)
    assert len(ElementTree.parse(tmp_path / "load.svg").findall(".//{*}circle")) == 2 * 4


def test_percentiles():
    assert percentiles(range(200, 0, -1)) == {"p50": 100, "p90": 180, "p99": 198, "p100": 200}


def test_a_manifest_counts_only_for_its_own_image(tmp_path):
    (tmp_path / "a.img").write_bytes(b"one")
    how = {"copy": {"language": "Pancake", "backend": "cake", "level": 2}, "client": {"language": "C"}}
    images = {"pancake.img": {"sha256": hashlib.sha256(b"one").hexdigest(), "components": how}}
    (tmp_path / "manifest.json").write_text(json.dumps({"ip": "10.1.1.7", "port": 7, "images": images}))
    found = describe(tmp_path / "a.img")
    assert (str(found.ip), found.port, found.contents) == ("10.1.1.7", 7, "copy in Pancake at -O2, built with cake")
    (tmp_path / "a.img").write_bytes(b"two")
    assert describe(tmp_path / "a.img") is None


def test_a_crash_names_its_domain():
    console = "MON|ERROR: received message 6\nMON|ERROR: faulting PD: copy\n" + "MON|ERROR: x0 : 0\n" * 40
    with pytest.raises(EchoFailure, match=r"crash: .*faulting PD: copy$"):
        Lan(
            SimpleNamespace(send=None, console=lambda whole=False: console), IPv4Address("10.0.2.15"), 1
        ).require_no_fault()
