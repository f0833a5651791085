"""Building both images, and the manifest that says what is in them."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from c2pnk import pipeline
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import sealed
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.integrate.echo_server import programs, system
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.component import build_object
from c2pnk.toolchain.microkit import Board

MANIFEST_VERSION = 1
OTHER_STEPS = 2  # the two images; each translated component is one step more


@frozen
class EchoServer:
    files: dict[str, str | bytes]
    manifest: dict[str, Any]
    diagnostics: tuple[Diagnostic, ...]


def build(
    board: Board,
    identity: system.Identity,
    translated: Collection[str],
    level: int,
    backend: Backend,
    announce: Callable[[str], None],
) -> EchoServer:
    programs.require_tools()
    files: dict[str, str | bytes] = {programs.DESCRIPTION: sealed(programs.DESCRIPTION, system.description())}
    diagnostics: list[Diagnostic] = []
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory:
        work = Path(directory)
        announce("building c.img")
        objects = programs.compile_all(board, identity, work)
        images = {"c.img": programs.make_image(board, objects, work / "c")}
        for component in bundled_components(board.sdk, board.config):
            if component.name in translated:
                announce(f"translating and compiling {component.name}")
                translation = pipeline.translate(replace(component.request, level=level, strict=True))
                objects[component.name] = work / f"{component.name}.pnk.o"
                build_object(translation, backend, objects[component.name], [programs.COMPILER])
                files |= translation.files(backend.name)
                diagnostics += translation.diagnostics
        announce("building pancake.img")
        images["pancake.img"] = programs.make_image(board, objects, work / "pancake")

    def entry(image: str, in_pancake: Collection[str]) -> dict[str, Any]:
        pancake = {"language": "Pancake", "backend": backend.name, "level": level}
        plain = {"language": "C", "backend": programs.COMPILER}
        components = {name: pancake if name in in_pancake else plain for name in system.DOMAINS}
        return {"sha256": hashlib.sha256(images[image]).hexdigest(), "components": components}

    manifest = {
        "version": MANIFEST_VERSION,
        "board": board.name,
        "config": board.config,
        "ip": str(identity.ip),
        "mac": identity.mac.hex(":"),
        "port": identity.port,
        "images": {"c.img": entry("c.img", ()), "pancake.img": entry("pancake.img", translated)},
    }
    files |= {**images, "manifest.json": json.dumps(manifest, indent=2) + "\n"}
    return EchoServer(files, manifest, tuple(diagnostics))
