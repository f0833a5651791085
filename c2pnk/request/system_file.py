"""The variables that a Microkit system description has the tool set, and the regions that it maps."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from c2pnk.base.diagnostics import Location, error


def variables(paths: Iterable[Path], component: str) -> Iterator[tuple[str, Location, bool]]:
    """Each with whether its domain is sure to be this component's. If none is named after it, any may be."""
    for path in paths:
        domains = _domains(path)
        own = [found for names, found in domains if component in names]
        for found in own or [found for _, found in domains]:
            yield from ((name, where, bool(own)) for name, where in found)


def regions(paths: Iterable[Path], component: str) -> Iterator[tuple[str, int, int, bool]]:
    """The name, address and size of each that the component's domain maps, and whether it may write there."""
    for root in (ElementTree.parse(path).getroot() for path in paths):
        sizes = {region.get("name"): region.get("size", "") for region in root.iter("memory_region")}
        for domain in root.iter("protection_domain"):
            names = (
                domain.get("name"),
                *(Path(image.get("path", "")).stem for image in domain.findall("program_image")),
            )
            for place in domain.findall("map") if component in names else ():
                with suppress(ValueError):  # the Microkit tool says what is wrong
                    span = int(place.get("vaddr", ""), 0), int(sizes.get(place.get("mr"), ""), 0)
                    yield (
                        re.sub(r"\W", "_", f"region_{place.get('mr')}", flags=re.ASCII),
                        *span,
                        "w" in place.get("perms", "rw"),
                    )


def _domains(path: Path) -> list[tuple[set[str], list[tuple[str, Location]]]]:
    parser = expat.ParserCreate()
    domains: list[tuple[set[str], list[tuple[str, Location]]]] = []
    open_: list[int] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag == "protection_domain":
            open_.append(len(domains))
            domains.append(({attributes.get("name", "")}, []))
        if open_:
            names, found = domains[open_[-1]]
            names.update([Path(attributes.get("path", "")).stem] if tag == "program_image" else [])
            where = Location(str(path), parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)
            found += (
                (v, where)
                for key, v in attributes.items()
                if key.startswith("setvar") or (tag, key) == ("setvar", "symbol")
            )

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_.pop() if tag == "protection_domain" else None
    try:
        parser.Parse(path.read_bytes(), True)
    except OSError as failure:
        raise error(
            "missing-file", f"cannot read it: {failure.strerror}", Location(str(path)), "check the path"
        ) from None
    except expat.ExpatError as failure:
        where = Location(str(path), failure.lineno, failure.offset + 1)
        raise error("setvar", f"not valid XML: {expat.ErrorString(failure.code)}", where) from None
    return domains
