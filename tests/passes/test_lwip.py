"""A whole library: sDDF's lwIP, with the echo server's options."""

import os
import subprocess
from pathlib import Path

import pytest
from board_support import long_test
from support import BACKENDS, CASES, ROOT, c2pnk, needs_program, needs_sddf
from translating import LEVELS

pytestmark = [needs_sddf, needs_program("gcc", "clang"), long_test]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """The sources, the flags, and what gcc's build prints."""
    sddf, program = Path(os.environ["SDDF"]), tmp_path_factory.mktemp("lwip") / "native"
    lwip, echo = sddf / "network/ipstacks/lwip/src", sddf / "examples/echo_server/include"
    core = [*sorted(lwip.glob("core/*.c")), *sorted(lwip.glob("core/ipv4/*.c")), lwip / "netif/ethernet.c"]
    sources = [CASES / "lwip/exchange.c", *core, lwip / "api/err.c"]
    headers = [ROOT / "corpus/sddf/microkit", sddf / "include/microkit", sddf / "include", echo / "lwip", echo]
    flags = ["-DCONFIG_PLAT_QEMU_ARM_VIRT", *(f"-I{directory}" for directory in (*headers, lwip / "include"))]
    subprocess.run(["gcc", "-w", *flags, *sources, "-o", program], check=True)
    return sources, flags, subprocess.run([program], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", LEVELS)
def test_pools_buffers_udp_and_tcp(native, level, backend):
    sources, flags, expected = native
    assert "tcp: 50000 bytes echoed, intact, 1 closed" in expected
    # The options align the pools to 4 bytes. A processor puts up with that, and the checked stand-in must be told.
    flags = [*flags, "-fmax-type-align=4"] if backend == "stand-in" else flags
    result = c2pnk("run", "--strict", f"-O{level}", "--backend", backend, *sources, "--", *flags, timeout=3600)
    assert (result.stdout, result.returncode) == (expected, 0), result.stderr
