"""`c2pnk echo-server`."""

import re
from ipaddress import IPv4Address
from pathlib import Path

import click

from c2pnk.cli import output, saving
from c2pnk.cli.backend_options import backend_options, backend_remarks
from c2pnk.cli.microkit_options import PORT, config_option, host_address, sdk_option
from c2pnk.cli.options import PATH, by_component, components_pancake_option, level_option, prove_option, whole_option
from c2pnk.cli.progress import progress
from c2pnk.integrate.board.manifest import contents
from c2pnk.integrate.board.traffic import DEFAULT_ADDRESS, DEFAULT_PORT
from c2pnk.integrate.corpus.components import BUNDLED, BUNDLED_BOARD
from c2pnk.integrate.echo_server import images, system
from c2pnk.request import Request
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import Backend


def _mac(text: str) -> bytes:
    if not re.fullmatch(r"[0-9a-f][02468ace](:[0-9a-f]{2}){5}", text.lower()):
        raise ValueError(f"expected six bytes of which the first is even, such as {system.DEFAULT_MAC}")
    return bytes.fromhex(text.replace(":", ""))


def _components(text: str) -> list[str]:
    names = [name.strip().removesuffix(".c") for name in text.split(",")]
    if not set(names) <= set(BUNDLED):
        raise ValueError(f"choose from {', '.join(BUNDLED)}")
    return names


@click.command(context_settings={"show_default": True}, epilog="Example: c2pnk echo-server --board maaxboard -o echo")
@click.option("--board", type=click.Choice([BUNDLED_BOARD]), default=BUNDLED_BOARD, help="The Microkit board.")
@click.option("-o", "directory", type=PATH, default="echo-server", help="Where to write.")
@click.option(
    "--translate", "chosen", type=_components, multiple=True, metavar="NAME[,NAME...]",
    help=f"Translate only these of {', '.join(BUNDLED)}.",
)  # fmt: skip
@click.option("--ip", type=host_address, default=DEFAULT_ADDRESS, metavar="ADDRESS", help="The server's address.")
@click.option("--mac", type=_mac, default=system.DEFAULT_MAC, metavar="ADDRESS", help="Its Ethernet address.")
@click.option("--port", type=PORT, default=DEFAULT_PORT, help="Its UDP echo port.")
@components_pancake_option
@sdk_option
@config_option("debug")
@level_option(2)
@whole_option
@prove_option
@backend_options
@saving.force_option
@output.format_option
def command(
    board: str, directory: Path, chosen: tuple[list[str], ...], ip: IPv4Address, mac: bytes, port: int,
    edits: tuple[Path, ...], sdk: Path | None, config: str, level: int, whole: bool, prove: bool, backend: Backend,
) -> None:  # fmt: skip
    """Build the bundled echo server as c.img and pancake.img.

    The generated Pancake, the system description and a manifest are written beside them.
    """
    translated = [name for name in BUNDLED if not chosen or any(name in names for names in chosen)]
    edited = by_component(edits, translated)
    found = microkit.find_board(sdk, board, config)
    with progress(len(translated) + images.OTHER_STEPS) as advance:
        identity = system.Identity(ip, mac, port)
        server = images.build(
            found,
            identity,
            translated,
            Request((), "", level, True, whole=whole, prove=prove),
            backend,
            lambda step: advance(step, 1),
            edited,
        )
    diagnostics = [*server.diagnostics, *backend_remarks(backend)]
    output.stop_if_fatal(diagnostics)
    saving.write({directory / name: content for name, content in server.files.items()}, edits)
    text = (
        f"{directory / 'c.img'}: all in C\n"
        f"{directory / 'pancake.img'}: {contents(server.manifest['images']['pancake.img']['components'])}\n"
        f"both answer at {ip}, UDP port {port}"
    )
    result = {"ok": True, "files": [str(directory / name) for name in server.files], "manifest": server.manifest}
    output.finish(result, text, diagnostics)
