"""`c2pnk board-test`."""

from collections.abc import Callable
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import click

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.cli import output
from c2pnk.cli.microkit_options import PORT, host_address
from c2pnk.cli.options import PATH
from c2pnk.cli.progress import progress
from c2pnk.integrate.board.emulated import check_image
from c2pnk.integrate.board.outcome import Outcome, compared
from c2pnk.integrate.board.remote import check_host
from c2pnk.integrate.board.traffic import DEFAULT_ADDRESS, Traffic
from c2pnk.toolchain import qemu

_EXAMPLES = "Examples: c2pnk board-test echo/c.img echo/pancake.img; c2pnk board-test --host 192.168.1.50"
_CONSOLE_LINES = 30
_USUAL = Traffic()
_SECONDS = click.FloatRange(0.01, 86400)


@click.command("board-test", context_settings={"show_default": True}, epilog=_EXAMPLES)
@click.argument("images", nargs=-1, type=PATH, metavar="IMAGE...")
@click.option("--host", metavar="ADDRESS", help="Test the board that runs at this address, instead of an image.")
@click.option("--packets", type=click.IntRange(1), default=_USUAL.packets, help="UDP packets for each server.")
@click.option("--seed", type=int, default=_USUAL.seed, help="Chooses the sizes, contents and bursts.")
@click.option("--ip", type=host_address, default=DEFAULT_ADDRESS, metavar="ADDRESS", help="The image's address.")
@click.option("--servers", type=click.IntRange(1, 64), default=1, help="Test this many addresses, from --ip up.")
@click.option("--port", type=PORT, default=_USUAL.port, help="The UDP echo port.")
@click.option("--tcp-port", type=PORT, help="Also test TCP echo, on this port.")
@click.option("--timeout", type=_SECONDS, default=_USUAL.timeout, metavar="SECONDS", help="The wait for each reply.")
@click.option("--boot-timeout", type=_SECONDS, default=_USUAL.boot_timeout, metavar="SECONDS", help="And for a boot.")
@output.format_option
def command(images: tuple[Path, ...], host: str | None, ip: IPv4Address, servers: int, **settings: Any) -> None:
    """Check that echo servers echo, and all alike.

    Each MaaXBoard image is booted in QEMU on a closed network, which has a DHCP server for images that want one.
    """
    if bool(images) == bool(host):
        raise click.UsageError("name either images or, with --host, a board")
    traffic = Traffic(**settings)
    if host:
        with progress(traffic.packets) as advance:
            outcomes = [check_host(host, traffic, _counter(advance, host))]
    else:
        for image in images:
            image.open("rb").close()  # report a missing file before anything is booted
        program = qemu.find_qemu()
        with progress(traffic.packets * servers * len(images)) as advance:
            outcomes = compared(
                [check_image(program, image, traffic, ip, servers, _counter(advance, str(image))) for image in images]
            )

    ok = all(outcome.ok for outcome in outcomes)
    lines = [_summary(outcome) for outcome in outcomes]
    if ok and len(outcomes) > 1:
        lines.append(f"all {len(outcomes[0].replies)} replies are the same from every image")
    result = {"ok": ok, "rows": [_row(outcome) for outcome in outcomes]}
    output.finish(result, "\n".join(lines), [_diagnostic(outcome) for outcome in outcomes if not outcome.ok])
    click.get_current_context().exit(0 if ok else 1)


def _counter(advance: Callable[[str, int], None], name: str) -> Callable[[int], None]:
    advance(name, 0)
    return lambda packets: advance(name, packets)


def _row(outcome: Outcome) -> dict[str, Any]:
    fields = ("name", "ok", "failure", "udp_packets", "pings", "tcp_bytes", "leases", "console")
    return {field: getattr(outcome, field) for field in fields}


def _summary(outcome: Outcome) -> str:
    extras = {"pings": outcome.pings, "TCP bytes": outcome.tcp_bytes, "DHCP leases": outcome.leases}
    counts = [f"{outcome.udp_packets} UDP packets", *(f"{count} {what}" for what, count in extras.items() if count)]
    return f"{outcome.name}: {'ok:' if outcome.ok else 'FAILED after'} {', '.join(counts)}"


def _diagnostic(outcome: Outcome) -> Diagnostic:
    where = Location(outcome.name)
    console = "".join(f"\n    {line}" for line in outcome.console.splitlines()[-_CONSOLE_LINES:])
    notes = ((where, f"the console ends with:{console}"),) if console else ()
    return Diagnostic("error", "echo", outcome.failure, where, notes=notes)
