"""What the manifest that `echo-server` wrote beside an image says of it."""

import hashlib
import json
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen


@frozen
class Described:
    ip: IPv4Address
    port: int
    contents: str


def describe(image: Path) -> Described | None:
    """An image is known by its hash, so a manifest of some other build, or of another program, says nothing."""
    digest, path = hashlib.sha256(image.read_bytes()).hexdigest(), image.with_name("manifest.json")
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    if digest not in text:
        return None
    try:
        manifest = json.loads(text)
        [components, *_] = [entry["components"] for entry in manifest["images"].values() if entry["sha256"] == digest]
        return Described(IPv4Address(manifest["ip"]), int(manifest["port"]), contents(components))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise error("echo", "not a manifest that echo-server wrote", Location(str(path)), "build it again") from None


def contents(components: dict[str, Any]) -> str:
    ways: dict[str, list[str]] = {}
    for name, how in components.items():
        if how["language"] == "Pancake":
            way = f"in {'edited ' * how.get('edited', False)}Pancake at -O{how['level']}, built with {how['backend']}"
            ways.setdefault(way, []).append(name)
    return "; ".join(f"{', '.join(names)} {way}" for way, names in ways.items()) or "all in C"
