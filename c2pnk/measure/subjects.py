"""The components that `bench` knows a workload for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from c2pnk.base import resources
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus import components
from c2pnk.measure.bench import Subject
from c2pnk.request import Request
from c2pnk.toolchain import microkit

SCENARIOS = resources.CORPUS / "scenarios"

_CONFIG = "benchmark"
# By the name of its scenario. The first four are measured by default.
_UPSTREAM = {
    "ethernet": "ethernet/imx", "virt_rx": "network/virt_rx", "virt_tx": "network/virt_tx", "copy": "network/copy",
    "serial_virt_rx": "serial/virt_rx", "serial_virt_tx": "serial/virt_tx", "blk_virt": "blk/virt",
    "virtio_net": "ethernet/virtio-mmio",
}  # fmt: skip


def names(sddf: Path | None) -> list[str]:
    return list(_UPSTREAM if sddf else components.BUNDLED)


def find(
    template: Request, chosen: Sequence[str], sddf: Path | None, sdk: Path | None, annotated: bool, architecture: str
) -> list[Subject]:
    """Bundled or upstream's, with the settings of `template`."""
    listed = components.read_listing(sddf)
    board = next(board for board in listed.boards.values() if board.architecture == architecture)
    config = _CONFIG if sdk is None or (sdk / "board" / board.name / _CONFIG).is_dir() else "release"
    built = [microkit.find_board(sdk, board.name, config).library] if sdk and template.whole else []
    if sddf and template.whole:
        built += sorted((sddf / "util" / "custom_libc" / architecture).glob("mem*.[Sc]"))
    subjects = []
    for name in chosen or components.BUNDLED:
        if sddf:
            entry = replace(listed.entries[_UPSTREAM[name]], board=board)
            own = components.listed_component(entry, sdk, config).request
            shipped = resources.ANNOTATIONS / "sddf" / f"{name}.toml"
            own = replace(own, annotations=(shipped,) if annotated and shipped.is_file() else ())
        else:
            flags = (*components.bundled_flags(sdk, config, board), *["-DC2PNK_NO_PROMISES"] * (not annotated))
            own = components.bundled_component(name, flags).request
        request = replace(template, sources=own.sources, libraries=own.libraries, name=name, strict=True)
        scenario = load_scenario(SCENARIOS / ("upstream" if sddf else "") / f"{name}.toml")
        subjects.append(
            Subject(name, replace(request, annotations=request.annotations + own.annotations), scenario, tuple(built))
        )
    return subjects
