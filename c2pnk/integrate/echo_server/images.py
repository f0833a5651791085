"""Building both images, and the manifest that says what is in them."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import sealed
from c2pnk.integrate import proving
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.integrate.echo_server import programs, system
from c2pnk.request import Request
from c2pnk.request.edited import with_pancake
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
    settings: Request,
    backend: Backend,
    announce: Callable[[str], None],
    edited: Mapping[str, Path],
) -> EchoServer:
    programs.require_tools()
    files: dict[str, str | bytes] = {programs.DESCRIPTION: sealed(programs.DESCRIPTION, system.description())}
    diagnostics: list[Diagnostic] = []
    in_pancake: dict[str, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory:
        work = Path(directory)
        announce("building c.img")
        objects = programs.compile_all(board, identity, work)
        images = {"c.img": programs.make_image(board, objects, work / "c")}
        for component in bundled_components(board.sdk, board.config):
            if component.name in translated:
                announce(f"translating and compiling {component.name}")
                own = component.request
                request = replace(settings, sources=own.sources, name=own.name, libraries=own.libraries)
                request = with_pancake(request, edited.get(component.name))
                translation = proving.translated(request)
                how = {"language": "Pancake", "backend": backend.name, "level": request.level, "whole": request.whole}
                in_pancake[component.name] = {**how, "edited": True} if request.pancake else how
                objects[component.name] = work / f"{component.name}.pnk.o"
                build_object(translation, backend, objects[component.name], [programs.COMPILER])
                files |= translation.files(backend.name)
                diagnostics += translation.diagnostics
        announce("building pancake.img")
        images["pancake.img"] = programs.make_image(
            board, objects, work / "pancake", in_pancake if settings.whole else ()
        )

    def entry(image: str, others: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
        plain = {"language": "C", "backend": programs.COMPILER}
        components = {name: others.get(name, plain) for name in system.DOMAINS}
        return {"sha256": hashlib.sha256(images[image]).hexdigest(), "components": components}

    manifest = {
        "version": MANIFEST_VERSION,
        "board": board.name,
        "config": board.config,
        "ip": str(identity.ip),
        "mac": identity.mac.hex(":"),
        "port": identity.port,
        "images": {"c.img": entry("c.img", {}), "pancake.img": entry("pancake.img", in_pancake)},
    }
    files |= {**images, "manifest.json": json.dumps(manifest, indent=2) + "\n"}
    return EchoServer(files, manifest, tuple(diagnostics))
