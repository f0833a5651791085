"""The echo server's structure, from which both the system description and the components' configuration come.

A region has the same virtual address in every protection domain that maps it, and both ends of a channel have
the same number, so each is stated once.
"""

import itertools
from ipaddress import IPv4Address

from c2pnk.base.frozen import frozen
from c2pnk.base.templates import render

DEFAULT_MAC = "02:c2:9e:00:00:01"  # locally administered

_BUFFERS = 512
_DESCRIPTORS = 256
_POOL_SIZE = _BUFFERS * 2048
_QUEUE_SIZE = 0x3000  # a header and 16 bytes for each buffer
_PAGE = 0x1000
_FIRST_ADDRESS = 0x2000_0000
_ADDRESS_STEP = 0x20_0000  # more than any region's size, so each is followed by unmapped pages

_ENET = 0x30BE_0000
_ENET_IRQ = 152
_DMA_MEMORY = 0x6000_0000  # in the board's RAM, clear of the kernel, and within the controller's 32 bits

# A domain runs before those further from the device, so that frames are never left waiting at the wire.
_PRIORITIES = {"ethernet": 105, "virt_tx": 104, "virt_rx": 103, "copy": 102, "client": 101}
DOMAINS = tuple(_PRIORITIES)


@frozen
class Identity:
    """Where the server is found on the network."""

    ip: IPv4Address
    mac: bytes
    port: int


@frozen
class Region:
    name: str
    size: int
    address: int
    permissions: dict[str, str]  # for each domain that maps it
    physical: int | None
    cached: bool


@frozen
class Link:
    ends: tuple[str, str]
    channel: int


_LINKS = {
    "driver_rx": Link(("ethernet", "virt_rx"), 1),
    "driver_tx": Link(("virt_tx", "ethernet"), 2),
    "copier_rx": Link(("virt_rx", "copy"), 3),
    "client_rx": Link(("copy", "client"), 4),
    "client_tx": Link(("client", "virt_tx"), 5),
}


def _regions() -> dict[str, Region]:
    addresses = itertools.count(_FIRST_ADDRESS, _ADDRESS_STEP)
    dma = itertools.count(_DMA_MEMORY, _POOL_SIZE)

    def region(name: str, size: int, physical: int | None = None, cached: bool = True, **permissions: str) -> Region:
        return Region(name, size, next(addresses), permissions, physical, cached)

    regions = [
        region("registers", _PAGE, _ENET, cached=False, ethernet="rw"),
        region("rx_descriptors", _PAGE, next(dma), cached=False, ethernet="rw"),
        region("tx_descriptors", _PAGE, next(dma), cached=False, ethernet="rw"),
        # Nobody can write this pool, so no dirty cache line can land on a frame that the device has stored.
        region("device_pool", _POOL_SIZE, next(dma), virt_rx="r", copy="r"),
        region("client_rx_pool", _POOL_SIZE, copy="rw", client="r"),
        region("client_tx_pool", _POOL_SIZE, next(dma), client="rw", virt_tx="r"),
    ]
    for (name, link), queue in itertools.product(_LINKS.items(), ("active", "free")):
        regions.append(region(f"{name}_{queue}", _QUEUE_SIZE, None, True, **dict.fromkeys(link.ends, "rw")))
    return {region.name: region for region in regions}


def description() -> str:
    """The Microkit system description."""
    return _render("echo_server.system.j2", priorities=_PRIORITIES, irq=_ENET_IRQ)


def configuration(identity: Identity) -> str:
    """C that defines every component's configuration, each in the section that it is to fill."""
    return _render("configuration.c.j2", identity=identity, buffers=_BUFFERS, descriptors=_DESCRIPTORS)


def _render(template: str, **values: object) -> str:
    return render(__package__, template, regions=_regions(), links=_LINKS, irq_channel=0, **values)
