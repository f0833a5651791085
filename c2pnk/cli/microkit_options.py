"""The options of the commands that use a Microkit SDK or name the echo server's address."""

from collections.abc import Callable
from ipaddress import IPv4Address

import click

from c2pnk.cli.options import PATH
from c2pnk.toolchain import microkit

sdk_option = click.option("--sdk", type=PATH, envvar="MICROKIT_SDK", show_envvar=True, help="The Microkit SDK.")


def config_option(default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--config", type=click.Choice(microkit.CONFIGS), default=default, show_default=True,
        help="The Microkit configuration.",
    )  # fmt: skip


def host_address(text: str | IPv4Address) -> IPv4Address:
    """A click type for an address that one station can have."""
    address = IPv4Address(text)
    if address.is_multicast or address.is_reserved or address.is_unspecified:
        raise ValueError(f"{address} cannot be one station's address")
    return address


PORT = click.IntRange(1, 65535)
