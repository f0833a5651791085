"""Where the output has to test an address at run time, and which objects on the heap are the cause."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from c2pnk.analysis.call_graph import reach
from c2pnk.analysis.homes import Homes
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.frozen import frozen
from c2pnk.base.resources import RULES
from c2pnk.ir import walk
from c2pnk.ir.nodes import Bulk, Target
from c2pnk.ir.symbols import Object, Program

_NAMED = 5  # objects in one remark


@frozen
class Cause:
    """Objects that share pointers with C memory. The tests at these sites go when all of them leave the heap."""

    objects: tuple[Object, ...]  # the one with most sites first
    sites: tuple[Location | None, ...]

    @property
    def to_mark(self) -> list[str]:
        """As an annotation file names them. A string or a temporary has no name, and a pinned object must stay."""
        names = (item.name if item.kind == "global" else item.qualified for item in self.objects if not item.pins)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def remark(self) -> Diagnostic:
        shown = self.objects[:_NAMED]
        names = ", ".join(dict.fromkeys(map(_title, shown))) + f" or {len(self.objects) - _NAMED} more" * (
            len(self.objects) > _NAMED
        )
        subject = "this address" if len(self.sites) == 1 else f"this address, and {len(self.sites) - 1} more,"
        text = f"{subject} may be in C memory or on the heap, in {names}, and so must be tested at run time"
        marked = [f"'{name}'" for name in self.to_mark[:_NAMED]]
        marked += ["and the rest of the report's 'to_mark'"] * (len(self.to_mark) > _NAMED)
        remedy = f"mark {', '.join(marked)} PNK_SHARED, or " * bool(marked) + "keep the two kinds of pointer apart"
        notes = tuple((item.location, f"{_title(item)} is here") for item in shown[:1] if item.location)
        return Diagnostic("remark", "address-test", text, self.sites[0], remedy, notes)


def _title(item: Object) -> str:
    return "a string" if item.kind == "string" else f"{'the local ' * (item.kind == 'local')}'{item.name}'"


def address_tests(program: Program, homes: Homes) -> list[Cause]:
    sites: dict[Location | None, dict[Object, None]] = {}
    for site, targets in _tested(program, homes):
        if homes.is_whole and site and Path(site.file).resolve().is_relative_to(RULES):
            continue  # c2pnk's own printing, which no user can change
        items = (item for target in targets for item in ((target.object,) if target.object else homes.exposed))
        on_heap = sorted(
            (item for item in items if not homes.in_c(item)), key=lambda item: (item.name, str(item.location))
        )
        sites.setdefault(site, {}).update(dict.fromkeys(on_heap))
    together: dict[Object, dict[Object, None]] = {}
    for first, *others in map(list, sites.values()):
        together.setdefault(first, {}).update(dict.fromkeys(others))
        for other in others:
            together.setdefault(other, {})[first] = None
    leaders: dict[Object, Object] = {}
    for item in together:
        leaders |= {} if item in leaders else dict.fromkeys(reach([item], together.__getitem__), item)
    groups: dict[Object, list[Location | None]] = {}
    for site, items_there in sites.items():
        groups.setdefault(leaders[next(iter(items_there))], []).append(site)
    return [
        Cause(tuple(item for item, _ in Counter(i for site in found for i in sites[site]).most_common()), tuple(found))
        for found in groups.values()
    ]


def _tested(program: Program, homes: Homes) -> Iterator[tuple[Location | None, frozenset[Target]]]:
    body = program.statements()
    for node in walk.accesses(body):
        if homes.space(node.access.targets) == "any":
            yield node.access.location, node.access.targets or frozenset({Target(None)})
    for stmt in walk.statements(body):
        if isinstance(stmt, Bulk):
            operands = zip(homes.spaces(stmt), stmt.targets, strict=False)
            yield from (
                (stmt.location, found or frozenset({Target(None)})) for space, found in operands if space == "any"
            )
