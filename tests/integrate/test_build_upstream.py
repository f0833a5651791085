"""sDDF's own echo server, through `c2pnk build` and into QEMU.

SDDF_ECHO_BUILD is your command that builds it for the MaaXBoard. A shell runs it with BUILD_DIR set to an empty
directory, where it must leave loader.img.
"""

import os
from pathlib import Path

import pytest
from board_support import long_test, needs_qemu, succeed
from support import needs_cake, needs_variable

from c2pnk.base import resources

NETWORK = ["network/imx/ethernet.c", *(f"network/components/{name}.c" for name in ("virt_rx", "virt_tx", "copy"))]
OTHERS = ["serial/imx/uart.c", "timer/imx/timer.c", "serial/components/virt_tx.c"]
ANNOTATED = [f"--annotations={glob}={resources.ANNOTATIONS / 'sddf' / Path(glob).stem}.toml" for glob in NETWORK]


@long_test
@needs_cake
@needs_qemu
@needs_variable("SDDF_ECHO_BUILD", "a command that builds sDDF's echo server")
@pytest.mark.parametrize("form", [["-O1"], ["-O2"], ["-O2", *ANNOTATED]], ids=["O1", "O2", "O2_annotated"])
@pytest.mark.parametrize("globs", [NETWORK, NETWORK + OTHERS], ids=["network", "with_serial_and_timer"])
def test_it_gets_its_leases_and_echoes_udp_and_tcp(tmp_path, globs, form):
    options = (*form, "--strict", "--backend", "cake", "--translate", *globs)
    command = ("sh", "-c", os.environ["SDDF_ECHO_BUILD"])
    linked = succeed("build", *options, "--", *command, env={"BUILD_DIR": str(tmp_path)})["rows"]
    assert [row["left_in_c"] for row in linked] == [[]] * len(globs)

    settings = ("--servers", 2, "--tcp-port", 1236, "--boot-timeout", 600)
    (row,) = succeed("board-test", tmp_path / "loader.img", *settings)["rows"]
    assert (row["leases"], row["udp_packets"], row["tcp_bytes"]) == (2, 2000, 2 * 65536)
    # This text has come through the serial virtualiser and the serial driver.
    assert row["console"].count("DHCP request finished") == 2
