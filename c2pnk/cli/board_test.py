"""`c2pnk board-test`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.ownership import require_ours, sealed
from c2pnk.cli import output, saving
from c2pnk.cli.microkit_options import PORT, host_address
from c2pnk.cli.options import PATH
from c2pnk.cli.progress import progress
from c2pnk.cli.tables import table
from c2pnk.integrate.board import plot
from c2pnk.integrate.board.emulated import check_image
from c2pnk.integrate.board.load import NUMBER_BYTES, Step
from c2pnk.integrate.board.manifest import describe
from c2pnk.integrate.board.outcome import Outcome, compared
from c2pnk.integrate.board.remote import check_host
from c2pnk.integrate.board.traffic import DEFAULT_ADDRESS, MAX_PAYLOAD, Traffic
from c2pnk.toolchain import qemu

_EXAMPLES = "Examples: c2pnk board-test echo/c.img echo/pancake.img; c2pnk board-test --host 192.168.1.50"
_CONSOLE_LINES = 30
_USUAL = Traffic()
_SECONDS = click.FloatRange(0.01, 86400)
_RATES = "500,1000,2000,4000,8000,16000,32000"
_NOT_A_BOARD = "These figures are of QEMU on this host, and are not a board's."


def _rates(text: str) -> tuple[int, ...]:
    rates = tuple(map(int, text.split(",")))
    if not all(0 < rate <= 1_000_000 for rate in rates):
        raise ValueError("each rate must be from 1 to 1000000")
    return rates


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
@click.option("--load", is_flag=True, help="Send at stepped rates, and report throughput, loss and round-trip times.")
@click.option("--rates", type=_rates, default=_RATES, metavar="N,N...", help="With --load: packets a second.")
@click.option("--seconds", type=click.FloatRange(0.01, 600), default=_USUAL.seconds, help="With --load: at each rate.")
@click.option("--size", type=click.IntRange(NUMBER_BYTES, MAX_PAYLOAD), default=_USUAL.size, help="And each payload.")
@click.option("--svg", type=click.Path(dir_okay=False, path_type=Path), help="With --load: plot it in this file.")
@saving.force_option
@output.format_option
def command(
    images: tuple[Path, ...], host: str | None, ip: IPv4Address, servers: int, load: bool, svg: Path | None,
    **settings: Any,
) -> None:  # fmt: skip
    """Check that echo servers echo, and all alike; or measure them under load.

    Each MaaXBoard image is booted in QEMU on a closed network, which has a DHCP server for images that want one. A
    manifest beside an image gives its address and port.
    """
    if bool(images) == bool(host):
        raise click.UsageError("name either images or, with --host, a board")
    if not load and any(map(_is_given, ("rates", "seconds", "size", "svg"))):
        raise click.UsageError("--rates, --seconds, --size and --svg go with --load")
    if load and servers > 1:
        raise click.UsageError("--load measures one server; choose it with --ip")
    traffic = replace(Traffic(**settings), rates=settings["rates"] if load else ())
    if svg and not saving.is_forced():
        require_ours({svg: sealed(".svg", "")})  # before the measuring, which takes a while
    if host:
        with progress(traffic.total) as advance:
            outcomes = [check_host(host, traffic, _counter(advance, host))]
    else:
        outcomes = compared(list(_in_qemu(images, traffic, ip, servers)))

    ok = all(outcome.ok for outcome in outcomes)
    lines = [_summary(outcome) for outcome in outcomes]
    if load:
        caption = f"UDP echo, {traffic.size}-byte payloads{'' if host else f'. {_NOT_A_BOARD}'}"
        lines += [_load_table(outcomes), caption]
        if svg:
            saving.write({svg: sealed(".svg", plot.picture(outcomes, caption))}, images)
    elif ok and len(outcomes) > 1 and len({outcome.address for outcome in outcomes}) == 1:
        lines.append(f"all {len(outcomes[0].replies)} replies are the same from every image")
    result = {"ok": ok, "emulated": not host, "rows": [_row(outcome) for outcome in outcomes]}
    result |= {"note": _NOT_A_BOARD} if load and not host else {}
    output.finish(result, "\n".join(lines), [_diagnostic(outcome) for outcome in outcomes if not outcome.ok])
    click.get_current_context().exit(0 if ok else 1)


def _is_given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) != ParameterSource.DEFAULT


def _in_qemu(images: Sequence[Path], traffic: Traffic, ip: IPv4Address, servers: int) -> Iterator[Outcome]:
    manifests = list(map(describe, images))  # this reports a missing file before anything is booted
    program = qemu.find_qemu()
    with progress(traffic.total * servers * len(images)) as advance:
        for image, known in zip(images, manifests, strict=True):
            address = known.ip if known and not _is_given("ip") else ip
            port = known.port if known and not _is_given("port") else traffic.port
            counter = _counter(advance, str(image))
            outcome = check_image(program, image, replace(traffic, port=port), address, servers, counter)
            yield replace(outcome, contents=known.contents if known else "", address=f"{address}:{port}")


def _load_table(outcomes: Sequence[Outcome]) -> str:
    def cells(name: str, step: Step) -> tuple[object, ...]:
        times = [f"{time:.2f}" for time in step.round_trip.values()] or ["-"] * 4
        rates = (step.rate, f"{step.offered:.0f}", f"{step.megabits:.1f}")
        return (name, *rates, f"{step.lost / step.sent:.2%}", step.corrupted, *times)

    headings = ("", "asked/s", "sent/s", "Mbit/s", "lost", "corrupted", "p50 ms", "p90 ms", "p99 ms", "max ms")
    return table("<>>>>>>>>>", headings, (cells(outcome.name, step) for outcome in outcomes for step in outcome.load))


def _counter(advance: Callable[[str, int], None], name: str) -> Callable[[int], None]:
    advance(name, 0)
    return lambda packets: advance(name, packets)


def _row(outcome: Outcome) -> dict[str, Any]:
    fields = ("name", "ok", "failure", "udp_packets", "pings", "tcp_bytes", "leases", "console")
    row = {field: getattr(outcome, field) for field in (*fields, "kind", "packet", "byte", "contents", "address")}
    return {**row, "load": list(map(asdict, outcome.load))}


def _summary(outcome: Outcome) -> str:
    extras = {"pings": outcome.pings, "TCP bytes": outcome.tcp_bytes, "DHCP leases": outcome.leases}
    counts = [f"{outcome.udp_packets} UDP packets", *(f"{count} {what}" for what, count in extras.items() if count)]
    contents = f" ({outcome.contents})" if outcome.contents else ""
    return f"{outcome.name}: {'ok:' if outcome.ok else 'FAILED after'} {', '.join(counts)}{contents}"


def _diagnostic(outcome: Outcome) -> Diagnostic:
    where = Location(outcome.name)
    console = "".join(f"\n    {line}" for line in outcome.console.splitlines()[-_CONSOLE_LINES:])
    notes = ((where, f"the console ends with:{console}"),) if console else ()
    return Diagnostic("error", "echo", outcome.failure, where, notes=notes)
