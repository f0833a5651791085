"""Turning the bundled sources and the list of upstream components into translation requests."""

import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from c2pnk.base import resources
from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen
from c2pnk.request import Request, Source
from c2pnk.toolchain import microkit

BUNDLED = ("ethernet", "virt_rx", "virt_tx", "copy")
BUNDLED_BOARD = "maaxboard"
MINIMAL_MICROKIT = resources.CORPUS / "microkit"

# What an SDK's headers would define for each configuration, as far as sDDF looks.
_CONFIG_MACROS = {
    "debug": ("CONFIG_DEBUG_BUILD", "CONFIG_PRINTING"),
    "benchmark": ("CONFIG_ENABLE_BENCHMARKS",),
    "release": (),
}


@frozen
class Component:
    name: str  # "copy" if bundled, "network/copy" if upstream
    origin: Literal["bundled", "upstream"]
    architecture: str
    request: Request  # at -O1, not strict; change it with dataclasses.replace


def bundled_flags(sdk: Path | None = None, config: str = "release") -> tuple[str, ...]:
    """The flags for a bundled source on its board, against the minimal declarations if there is no SDK."""
    headers = microkit.find_board(sdk, BUNDLED_BOARD, config).include if sdk else MINIMAL_MICROKIT
    return (*microkit.FLAGS["aarch64"], f"-I{headers}", f"-I{resources.ANNOTATIONS}")


def bundled_components(sdk: Path | None = None, config: str = "release") -> tuple[Component, ...]:
    flags = bundled_flags(sdk, config)
    return tuple(
        Component(name, "bundled", "aarch64", Request((Source(resources.CORPUS / f"{name}.c", flags),), name))
        for name in BUNDLED
    )


def upstream_components(
    sddf: Path, sdk: Path | None = None, config: str = "release", patterns: tuple[str, ...] = ()
) -> tuple[Component, ...]:
    """sDDF's components, or only those whose names match one of the glob `patterns`."""
    if not (sddf / "include" / "sddf").is_dir():
        remedy = "name a checkout of github.com/au-ts/sddf at tag 0.7.0"
        raise error("corpus", "not an sDDF checkout: it has no include/sddf", Location(str(sddf)), remedy)
    listing = tomllib.loads((resources.CORPUS / "upstream.toml").read_text(encoding="utf-8"))
    return tuple(
        _upstream(name, listing, sddf.absolute(), sdk, config)
        for name in listing["components"]
        if is_selected(name, patterns)
    )


def is_selected(name: str, patterns: tuple[str, ...]) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


def _upstream(name: str, listing: dict[str, Any], sddf: Path, sdk: Path | None, config: str) -> Component:
    entry = listing["components"][name]
    board = listing["boards"][entry["board"]]
    defines = list(entry.get("defines", ()))
    if sdk:
        headers = microkit.find_board(sdk, entry["board"], config).include
    else:
        headers = MINIMAL_MICROKIT
        defines += [board["platform"], *_CONFIG_MACROS[config]]
    flags = (
        *microkit.FLAGS[board["architecture"]],
        f"-I{headers}",
        *(f"-I{sddf / directory}" for directory in (*listing["includes"], *entry.get("includes", ()))),
        *(f"-D{macro}" for macro in defines),
    )
    sources = tuple(Source(sddf / file, flags) for file in entry["sources"])
    return Component(name, "upstream", board["architecture"], Request(sources, re.sub(r"\W", "_", name)))
