"""Running a MaaXBoard image on QEMU's i.MX8MP machine, whose devices sit at the same addresses.

The guest's network is one end of a socket pair. Nothing listens on any address, and no frame leaves this process.
"""

import ctypes
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from c2pnk.base.diagnostics import ToolError
from c2pnk.toolchain.process import run_tool

PROGRAM = "qemu-system-aarch64"
_MACHINE = "imx8mp-evk"
_HOW_TO_GET = "install QEMU 10 or later (Debian: qemu-system-arm, from bookworm-backports on Debian 12)"

# The GIC's group registers for the first core's own interrupts and for the shared ones.
_INTERRUPT_GROUPS = (0x38890080, *range(0x38800084, 0x38800098, 4))
_ETHERNET_INTERRUPT = {
    "path": "/machine/soc/eth0",
    "property": "sysbus-irq[0]",
    "value": "/machine/soc/gic/unnamed-gpio-in[120]",
}
_TIMER_CONTROL = 0x302D0000
_TIMER_ENABLED = 0x1
_TIMER_SOURCE = 0x1C0
_TIMER_STOPPED_SOURCE = 0x040
_TIMER_ON_CRYSTAL = 0x340

_REPLY_SECONDS = 30
_CONSOLE_BYTES = 8192
_PR_SET_PDEATHSIG = 1


class Stopped(Exception):
    """QEMU ended, or no longer responds."""


def find_qemu() -> str:
    program = shutil.which(PROGRAM)
    if program is None:
        raise ToolError(f"{PROGRAM} is not on PATH", _HOW_TO_GET)
    machines = run_tool([program, "-machine", "help"]).stdout
    if _MACHINE.encode() not in machines:
        raise ToolError(f"{program} has no {_MACHINE} machine", _HOW_TO_GET)
    return program


class Machine:
    """A running guest: its network cable and its console."""

    def __init__(self, wire: socket.socket, qtest: socket.socket, console: IO[bytes]) -> None:
        self._wire = wire
        self._qtest = qtest
        self._console = console
        self._received = bytearray()

    def send(self, frames: list[bytes]) -> None:
        self._wire.settimeout(_REPLY_SECONDS)
        try:
            self._wire.sendall(b"".join(len(frame).to_bytes(4) + frame for frame in frames))
        except OSError:
            raise Stopped("the guest takes no more frames") from None

    def receive(self, deadline: float) -> bytes | None:
        """The guest's next frame, or None once time.monotonic() has passed `deadline`."""
        while (remaining := deadline - time.monotonic()) > 0:
            end = 4 + int.from_bytes(self._received[:4])
            if len(self._received) >= end:
                frame = bytes(self._received[4:end])
                del self._received[:end]
                return frame
            self._wire.settimeout(remaining)
            try:
                data = self._wire.recv(1 << 16)
            except TimeoutError:
                break
            except OSError:
                data = b""
            if not data:
                raise Stopped("QEMU ended")
            self._received += data
        return None

    def console(self, whole: bool = False) -> str:
        """The end of what the guest and QEMU have printed, without terminal controls."""
        with Path(self._console.name).open("rb") as log:
            log.seek(0 if whole else max(0, log.seek(0, 2) - _CONSOLE_BYTES))
            text = log.read().decode(errors="replace")
        return re.sub(r"\x1b\[[0-9;]*m|[\x00-\x09\x0b-\x1f]", "", text)

    def mend_timer(self) -> None:
        """If the guest has started its timer on the clock that QEMU never ticks, move it to one that does."""
        control = int(self._access(f"readl {_TIMER_CONTROL:#x}"), 16)
        if control & _TIMER_ENABLED and control & _TIMER_SOURCE == _TIMER_STOPPED_SOURCE:
            self.write_register(_TIMER_CONTROL, _TIMER_ON_CRYSTAL)
            self.write_register(_TIMER_CONTROL, _TIMER_ON_CRYSTAL | _TIMER_ENABLED)

    def write_register(self, address: int, value: int) -> None:
        self._access(f"writel {address:#x} {value:#x}")

    def _access(self, command: str) -> str:
        reply = _ask(self._qtest, command)
        if not reply.startswith("OK"):
            raise Stopped(f"QEMU refused '{command}': {reply}")
        return reply.removeprefix("OK")


@contextmanager
def boot(program: str, image: Path) -> Iterator[Machine]:
    with ExitStack() as stack:
        pairs = [[stack.enter_context(end) for end in socket.socketpair()] for _ in range(3)]
        (wire, qtest, monitor), theirs = zip(*pairs, strict=True)
        console = stack.enter_context(tempfile.NamedTemporaryFile(prefix="c2pnk-console-"))
        descriptors = [end.fileno() for end in theirs]
        process = subprocess.Popen(
            _command(program, image, *descriptors),
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            pass_fds=descriptors,
            preexec_fn=_die_with_parent,
        )
        stack.callback(process.wait)
        stack.callback(process.kill)  # an idle guest can ignore SIGTERM
        for end in theirs:
            end.close()
        machine = Machine(wire, qtest, console)
        try:
            _start(machine, monitor)
        except Stopped as failure:
            raise Stopped(f"{failure}: {machine.console().strip()}") from None
        yield machine


def _command(program: str, image: Path, wire: int, qtest: int, monitor: int) -> list[str]:
    return [
        program, "-machine", _MACHINE, "-accel", "tcg", "-smp", "1", "-m", "2G", "-S", "-no-reboot",
        "-icount", "shift=0",  # without it, a boot now and then stalls in a timer driver
        "-kernel", str(image.absolute()), "-display", "none", "-monitor", "none", "-serial", "stdio",
        "-nic", f"socket,fd={wire}",
        "-chardev", f"socket,id=qtest,fd={qtest}", "-qtest", "chardev:qtest", "-qtest-log", "none",
        "-chardev", f"socket,id=qmp,fd={monitor}", "-mon", "chardev=qmp,mode=control",
    ]  # fmt: skip


def _die_with_parent() -> None:
    """Have Linux end QEMU even if this process is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _start(machine: Machine, monitor: socket.socket) -> None:
    """Do what the board's firmware and wiring would have done, and let the processor go."""
    _execute(monitor, "qmp_capabilities", {})
    for register in _INTERRUPT_GROUPS:
        machine.write_register(register, 0xFFFFFFFF)
    _execute(monitor, "qom-set", _ETHERNET_INTERRUPT)
    _execute(monitor, "cont", {})


def _execute(monitor: socket.socket, command: str, arguments: dict[str, Any]) -> None:
    reply = json.loads(_ask(monitor, json.dumps({"execute": command, "arguments": arguments})))
    while "return" not in reply:
        if "error" in reply:
            raise Stopped(f"QEMU refused '{command}': {reply['error']['desc']}")
        reply = json.loads(_read_line(monitor))


def _ask(channel: socket.socket, line: str) -> str:
    channel.settimeout(_REPLY_SECONDS)
    with suppress(OSError):  # the read reports it
        channel.sendall(f"{line}\n".encode())
    return _read_line(channel)


def _read_line(channel: socket.socket) -> str:
    line = b""
    with suppress(OSError):
        while byte := channel.recv(1):
            if byte == b"\n":
                return line.decode()
            line += byte
    raise Stopped("QEMU ended")
