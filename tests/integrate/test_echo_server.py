"""The bundled echo server, built with an SDK and booted in QEMU."""

import hashlib
import json
import re
import subprocess
from ipaddress import IPv4Address
from xml.etree import ElementTree

import pytest
from board_support import long_test, needs_qemu, path_in, succeed
from support import BACKENDS, c2pnk, needs_cake, needs_sdk, needs_variable

from c2pnk.base import resources
from c2pnk.integrate.corpus.components import BUNDLED, bundled_flags
from c2pnk.integrate.echo_server import programs, system
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.component import build_object

IDENTITY = system.Identity(IPv4Address("10.0.2.15"), bytes.fromhex("02c29e000001"), 1235)


def test_only_the_driver_maps_the_device_and_no_client_maps_its_pool():
    maps = {
        domain.get("name"): {entry.get("mr"): entry.get("perms") for entry in domain.iter("map")}
        for domain in ElementTree.fromstring(system.description()).iter("protection_domain")
    }
    assert [name for name, regions in maps.items() if "registers" in regions] == ["ethernet"]
    assert {name: r["device_pool"] for name, r in maps.items() if "device_pool" in r} == {"virt_rx": "r", "copy": "r"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "github.com/seL4/microkit"),
        (("--sdk", "."), "is not a Microkit SDK"),
        (("--translate", "ethernet,nothing"), "choose from ethernet"),
        (("--mac", "01:00:00:00:00:01"), "first is even"),
        (("--ip", "224.0.0.1"), "cannot be one station's address"),
        (("--board", "odroidc4"), "maaxboard"),
    ],
)
def test_a_missing_sdk_or_a_bad_setting_is_one_message(tmp_path, arguments, message):
    result = c2pnk("echo-server", *arguments, cwd=tmp_path, env={"MICROKIT_SDK": ""})
    assert result.returncode == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@needs_sdk
@needs_qemu
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", [1, 2])
def test_both_images_echo_alike(tmp_path, level, backend):
    out = tmp_path / "out é"
    succeed("echo-server", "--board", "maaxboard", "-o", out, f"-O{level}", "--backend", backend)
    described = json.loads((out / "manifest.json").read_bytes())["images"]["pancake.img"]
    assert described["sha256"] == hashlib.sha256((out / "pancake.img").read_bytes()).hexdigest()
    assert {name for name, built in described["components"].items() if built["backend"] == backend} == {*BUNDLED}
    assert all((out / f"{name}.pnk").is_file() for name in BUNDLED)
    assert (out / "c.img").read_bytes() != (out / "pancake.img").read_bytes()

    rows = succeed("board-test", out / "c.img", out / "pancake.img", "--packets", 2000)["rows"]
    assert [(row["udp_packets"], row["pings"]) for row in rows] == [(2000, 3)] * 2


@needs_sdk
@needs_qemu
def test_the_address_and_the_translated_components_can_be_chosen(tmp_path):
    where = ("--ip", "192.168.7.200", "--port", 7)
    succeed("echo-server", "-o", tmp_path, "--translate", "copy", "--config", "release", *where)
    assert [file.name for file in tmp_path.glob("*.pnk")] == ["copy.pnk"]
    assert succeed("board-test", tmp_path / "pancake.img", "--packets", 100)["ok"]  # the manifest gives the address
    measured = succeed("board-test", tmp_path / "pancake.img", "--load", "--rates", "100,400", "--seconds", 0.5)
    assert [step["echoed"] for step in measured["rows"][0]["load"]] == [50, 200]
    assert "not a board's" in measured["note"]


@needs_sdk
@needs_qemu
def test_edited_pancake_goes_into_the_image(tmp_path):
    succeed("echo-server", "-o", tmp_path, "--translate", "copy", "-O1")
    edited = tmp_path / "copy.pnk"
    edited.write_text(re.sub(r"fun deliver\(.*", r"\g<0> var nowhere = 8; !stw nowhere, 0;", edited.read_text()))
    succeed("echo-server", "-o", tmp_path, "--translate", "copy", "--pancake", edited)
    assert "nowhere" in edited.read_text()
    (row,) = json.loads(c2pnk("board-test", tmp_path / "pancake.img", "--format", "json").stdout)["rows"]
    assert (row["kind"], row["failure"].split()[-1]) == ("crash", "copy")
    assert "copy in edited Pancake at -O1" in row["contents"]


@long_test
@needs_sdk
@needs_qemu
@needs_cake
@pytest.mark.parametrize("level", [1, 2])
def test_70000_packets_take_the_queue_indices_past_16_bits(tmp_path, level):
    succeed("echo-server", "-o", tmp_path, f"-O{level}", "--backend", "cake")
    rows = succeed("board-test", tmp_path / "c.img", tmp_path / "pancake.img", "--packets", 70000)["rows"]
    assert [row["udp_packets"] for row in rows] == [70000] * 2


@pytest.fixture
def board():
    return microkit.find_board(path_in("MICROKIT_SDK"), "maaxboard", "debug")


@needs_sdk
@needs_qemu
@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("copy", "frame.address, frame.length);", "frame.address, frame.length & 1023);", "no reply"),
        ("virt_tx", "frame.length <= MAX_SENT_SIZE", "frame.length < MAX_SENT_SIZE", "ping 2: lost"),
        ("virt_rx", "recycle(offset);", "(void)0;", "no reply"),
        ("virt_rx", "!same_address(destination, config.clients[index].mac)", "false", "sent"),
        ("ethernet", "enet = config.registers;", "enet = (void *)8;", "faulting PD: ethernet"),
        ("client", "ip->hops = IP_HOP_LIMIT;", "ip->hops = 63;", "reply 0 is not the same"),
    ],
)
def test_board_test_fails_on_a_broken_image(tmp_path, board, name, right, wrong, message):
    objects = programs.compile_all(board, IDENTITY, tmp_path)
    (tmp_path / "good.img").write_bytes(programs.make_image(board, objects, tmp_path / "good"))
    text = (resources.CORPUS / f"{name}.c").read_text()
    assert text.count(right) == 1
    (tmp_path / "broken.c").write_text(text.replace(right, wrong))
    flags = (*bundled_flags(board.sdk, board.config), f"-I{resources.CORPUS}")
    translation = translate(Request((Source(tmp_path / "broken.c", flags),), name))
    build_object(translation, choose_backend(), objects[name])
    (tmp_path / "broken.img").write_bytes(programs.make_image(board, objects, tmp_path / "broken"))

    result = c2pnk("board-test", "good.img", "broken.img", "--format", "json", cwd=tmp_path)
    good, broken = json.loads(result.stdout)["rows"]
    assert (result.returncode, good["ok"], broken["ok"]) == (1, True, False)
    assert message in broken["failure"]


@needs_sdk
@needs_qemu
@needs_variable("MICROKIT_SOURCE", "a Microkit 2.3.0 checkout")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", [1, 2])
def test_libmicrokits_event_loop_runs_in_pancake(tmp_path, board, level, backend):
    source = Source(path_in("MICROKIT_SOURCE") / "libmicrokit/src/main.c", bundled_flags(board.sdk, board.config))
    translation = translate(Request((source,), "event_loop", level, strict=True))
    assert {"main", "handler_loop"} <= {function["name"] for function in translation.report["functions"]["translated"]}
    build_object(translation, choose_backend(None, backend), tmp_path / "event_loop.o")

    # Every domain links the support library, so the loop goes in with that and the SDK's own is never wanted.
    objects = programs.compile_all(board, IDENTITY, tmp_path)
    combined = tmp_path / "combined.o"
    subprocess.run(["ld.lld", "-r", objects["support"], tmp_path / "event_loop.o", "-o", combined], check=True)
    (tmp_path / "loop.img").write_bytes(programs.make_image(board, {**objects, "support": combined}, tmp_path / "w"))
    assert succeed("board-test", tmp_path / "loop.img")["rows"][0]["udp_packets"] == 1000
