"""Each object's home, the heap or C memory, and so which kind of access reaches it."""

from collections.abc import Iterable, Mapping
from typing import Literal

from c2pnk.base import rules
from c2pnk.base.frozen import frozen
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Bulk, Target
from c2pnk.ir.symbols import OUTSIDE, Function, Object, Symbol
from c2pnk.ir.types import Pointer

Space = Literal["heap", "shared", "any"]


@frozen
class Homes:
    escaped: Mapping[Symbol, str]  # what C can reach, with the reason
    pinned: tuple[Object, ...]
    exposed: frozenset[Object]  # those on the heap at which a pointer from C may point
    entered: tuple[Function, ...]  # C can take their addresses for itself
    is_whole: bool = False  # so no function has an address, and the stubs define all that is in C memory
    is_closed: bool = False  # it is whole, and nothing is marked PNK_FFI

    def is_private(self, item: Object) -> bool:
        """Whether only the Pancake touches it. C may touch a pinned object between calls, if there is any C."""
        is_open = item.open_to_c and (item.patchable or not self.is_closed)
        return not (is_open or self.visible_to_c(item))

    def in_c(self, item: Object) -> bool:
        return (item in self.escaped and not item.pins) or item is OUTSIDE

    def has_c_address(self, function: Function) -> bool:
        return not self.is_whole and (function in self.escaped or function in self.entered)

    def visible_to_c(self, item: Object | None) -> bool:
        return item is None or item in self.escaped or item in self.exposed

    def space(self, targets: Iterable[Target]) -> Space:
        """An address that points at nothing known came from outside."""
        items = [target.object for target in targets] or [None]
        heap = any(bool(self.exposed) if item is None else not self.in_c(item) for item in items)
        shared = any(item is None or self.in_c(item) for item in items)
        return "any" if heap and shared else "heap" if heap else "shared"

    def spaces(self, stmt: Bulk) -> list[Space]:
        roles = rules.BULK[stmt.name]["roles"]
        return [self.space(targets) for role, targets in zip(roles, stmt.targets, strict=True) if role != "n"]


def decide(component: Component, escaped: Mapping[Symbol, str], entered: tuple[Function, ...]) -> Homes:
    # Through the layout header, a caller can pass the address of any pinned object.
    marked = (function for function in component.exports if function.name != "main")
    passed = any(isinstance(type_, Pointer) for function in marked for type_ in function.type.parameters)
    pinned = tuple(item for item in component.objects if item.pins)
    exposed = frozenset(item for item in pinned if passed or item in escaped)
    return Homes(escaped, pinned, exposed, entered, bool(component.domain), component.is_closed)
