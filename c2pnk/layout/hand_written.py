"""The heap map of hand-written Pancake, and its faults. A slot is known by the `#define` that gives its offset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.base.frozen import frozen
from c2pnk.layout.heap import RESERVED_BYTES
from c2pnk.layout.table import Row
from c2pnk.layout.uses_in_pancake import Use, Uses
from c2pnk.pancake import tree
from c2pnk.pancake.check import check_text
from c2pnk.pancake.named_numbers import Macro, parse_named
from c2pnk.pancake.preprocess import one_text
from c2pnk.pancake.shapes import Shapes

# Words by which one slot's names differ, as in TAIL and TAIL_SLOT. The first few also name a struct of slots.
_CONTAINER_WORDS = frozenset(["PTR", "BASE"])
_ALIAS_WORDS = _CONTAINER_WORDS | {
    "SLOT",
    "ADDR",
    "ADDRESS",
    "OFFSET",
    "OFF",
    "IDX",
    "INDEX",
    "GET",
    "SET",
    "VAL",
    "VALUE",
}


@frozen
class _Span:
    start: int
    end: int
    use: Use

    @property
    def is_certain(self) -> bool:
        return self.use.address.is_exact and self.use.size.is_exact


@frozen
class _Slot:
    name: str
    location: Location | None
    spans: tuple[_Span, ...]
    is_named: bool = True

    @property
    def start(self) -> int:
        return min(span.start for span in self.spans)

    @property
    def end(self) -> int:
        return max(span.end for span in self.spans)


@frozen
class Findings:
    rows: list[Row]
    diagnostics: list[Diagnostic]
    least_heap: int = 0  # of hand-written Pancake, whose heap is sized elsewhere


def examine(files: Sequence[Path], flags: Sequence[str] = (), heap_size: int | None = None) -> Findings:
    """The files are one program, in this order."""
    text, file = one_text(files)
    diagnostics = check_text(text, file, flags)
    if any(found.code in ("pancake-syntax", "pancake-macro", "pancake-limit") for found in diagnostics):
        raise InputError(diagnostics)
    program = parse_named(text, file, flags)
    try:
        uses = Uses(program)
    except RecursionError:
        raise error("pancake-limit", "calls or blocks nest too deep to follow", Location(file)) from None
    slots = _slots(list(uses.found))
    clashes = [(a, b, spans) for a, b in combinations(slots, 2) if b.start < a.end and (spans := _clash(a, b))]
    rows = list(_rows(slots, clashes, uses, program.declarations))
    top = sum(row.size for row in rows if row.home == "pancake global")
    shared = [use.location for use in uses.found if use.kind == "shared" and use.address.on_heap]
    warned = {found.location for found in diagnostics if found.code == "pancake-address"}
    diagnostics += [_overlap(*clash) for clash in clashes]
    diagnostics += [
        *_misplaced(slots, heap_size and heap_size - top),
        *_unbounded(slots),
        *(_shared(at) for at in shared if at not in warned),
        *_foreign_buffers(list(uses.found)),
        *map(_hidden, uses.hidden_locals),
    ]
    return Findings(rows, list(dict.fromkeys(diagnostics)), max((slot.end for slot in slots), default=0) + top)


def _slots(uses: Sequence[Use]) -> list[_Slot]:
    named: dict[Macro, list[_Span]] = defaultdict(list)
    bare: dict[int, list[_Span]] = defaultdict(list)
    for use in (use for use in uses if use.address.on_heap and use.size.high != 0):
        address = use.address
        span = _Span(address.low, max(address.high or 0, address.low) + max(use.size.high or use.size.low, 1), use)
        (named[address.name] if address.name else bare[address.low]).append(span)
    slots = [_Slot(macro.name, macro.location, tuple(spans)) for macro, spans in named.items()]
    unnamed = (_Slot(f"@base + {at}", spans[0].use.location, tuple(spans), False) for at, spans in bare.items())
    slots += [slot for slot in unnamed if not any(s.start <= slot.start and slot.end <= s.end for s in slots)]
    return sorted(slots, key=lambda slot: (slot.start, -slot.end, slot.name))


def _are_one(first: _Slot, second: _Slot) -> bool:
    words = [set(slot.name.upper().split("_")) for slot in (first, second)]
    if words[0] - _ALIAS_WORDS == words[1] - _ALIAS_WORDS and words[0] != words[1]:
        return first.start == second.start
    return any(
        a & _CONTAINER_WORDS and a - _ALIAS_WORDS < b and not b & _CONTAINER_WORDS for a, b in (words, words[::-1])
    )


def _clash(first: _Slot, second: _Slot) -> tuple[_Span, _Span] | None:
    pairs = [(a, b) for a in first.spans for b in second.spans if a.start < b.end and b.start < a.end]
    if not pairs or _are_one(first, second):
        return None
    return max(pairs, key=lambda pair: pair[0].is_certain and pair[1].is_certain)


def _overlap(first: _Slot, second: _Slot, spans: tuple[_Span, _Span]) -> Diagnostic:
    shared = f"bytes {max(span.start for span in spans)} to {min(span.end for span in spans) - 1}"
    places = zip((first, second), (span.use.location for span in spans), strict=True)
    notes = tuple((at, f"'{slot.name}' is used here") for slot, at in places if at)
    remedy = "move one; if they are one slot, name them alike, as TAIL and TAIL_SLOT"
    if all(span.is_certain for span in spans):
        text = f"'{second.name}' overlaps '{first.name}', in {shared}"
        return Diagnostic("error", "overlap", text, second.location, remedy, notes)
    text = f"'{second.name}' may overlap '{first.name}', in {shared}, as far as the indices can go"
    return Diagnostic("warning", "overlap", text, second.location, remedy, notes)


def _misplaced(slots: Sequence[_Slot], heap_size: int | None) -> Iterator[Diagnostic]:
    if early := [slot for slot in slots if 0 <= slot.start < RESERVED_BYTES]:
        text = f"bytes 0 to {RESERVED_BYTES - 1}, which cake's proof reserves, hold {', '.join(s.name for s in early)}"
        yield Diagnostic("warning", "reserved", text, early[0].location, f"start at offset {RESERVED_BYTES}")
    for slot in slots:
        for span in (span for span in slot.spans if span.is_certain):
            at, size = span.use.location, span.end - span.start
            if span.start < 0 or (heap_size is not None and span.end > heap_size):
                text = f"bytes {span.start} to {span.end - 1}, of '{slot.name}', are outside the heap"
                text += f", which has {heap_size} below any globals" * (span.start >= 0)
                yield Diagnostic("error", "outside-heap", text, at, "move the slot, or enlarge the heap")
            elif span.use.kind == "local" and span.start % min(size, 8):
                text = f"this access of {size} bytes, at offset {span.start} in '{slot.name}', is not aligned"
                yield Diagnostic("error", "misaligned", text, at, "move the slot")


def _unbounded(slots: Sequence[_Slot]) -> Iterator[Diagnostic]:
    for slot in slots:
        uses = [span.use for span in slot.spans if span.use.address.high is None]
        after = next((other for other in slots if other.start >= slot.end and not _are_one(slot, other)), None)
        if uses and after:
            room = (after.start - slot.start) // max(max(use.address.stride, use.size.low) for use in uses)
            text = f"'{slot.name}' has room for {room} elements before '{after.name}', and this index has no bound"
            yield Diagnostic("remark", "overlap", text, uses[0].location, "see that it is always less, or test it")


def _shared(at: Location | None) -> Diagnostic:
    """The compiler's own check does not follow an address through a call or a global."""
    return Diagnostic("warning", "pancake-address", "this shared access is to the heap", at, "use a local access")


def _foreign_buffers(uses: Sequence[Use]) -> Iterator[Diagnostic]:
    """One for each foreign function, since its calls all have the same cause."""
    sites: dict[str, dict[Location | None, None]] = defaultdict(dict)
    for use in uses:
        if use.kind == "buffer" and use.size.high != 0 and use.address.is_exact and not use.address.on_heap:
            sites[use.callee][use.location] = None
    for callee, (first, *others) in sites.items():
        text = f"a buffer of @{callee} is outside the heap, so the call is undefined unless its length is 0"
        text += f" (also at {len(others)} more)" if others else ""
        remedy = "store the values on the heap, and pass their address and size"
        yield Diagnostic("warning", "outside-heap", text, first, remedy)


def _hidden(name: tree.Name) -> Diagnostic:
    text = f"ld32 and st32 cannot name a local, so this is the global '{name.name}'"
    return Diagnostic("error", "pancake-scope", text, name.location, "rename the local, and pass it through a global")


def _rows(
    slots: Sequence[_Slot], clashes: Sequence[tuple[_Slot, _Slot, object]], uses: Uses,
    declarations: Sequence[tree.Declaration],
) -> Iterator[Row]:  # fmt: skip
    end, open_slot = 0, ""
    if not slots or slots[0].start >= RESERVED_BYTES:
        yield Row("(reserved)", "heap", 0, end := RESERVED_BYTES, "the compiler's proof reserves it")
    for index, slot in enumerate(slots):
        others = tuple((b if a is slot else a).name for a, b, _ in clashes if slot is a or slot is b)
        if not others and any(slot.end <= outer.end and _are_one(outer, slot) for outer in slots[:index]):
            continue
        if slot.start > end:
            yield Row("", "gap", end, slot.start - end, open_slot and f"perhaps more of {open_slot}")
        is_open = any(span.use.address.high is None for span in slot.spans)
        inner = [s.name for s in slots[index + 1 :] if s.end <= slot.end and _are_one(slot, s)]
        why = "indexed, so it may be longer" if is_open else f"also {', '.join(inner)}" if inner else "a fixed offset"
        at = slot.location.brief if slot.location else None
        yield Row(slot.name, "heap", slot.start, slot.end - slot.start, why, slot.is_named, others, at)
        end, open_slot = max(end, slot.end), slot.name * is_open
    shapes = Shapes()
    for node in declarations:
        if isinstance(node, tree.Struct):
            shapes.declare(node)
        elif isinstance(node, tree.Declare):
            yield Row(
                node.name, "pancake global", None, 8 * shapes.size(shapes.normal(node.shape)), "at the heap's top"
            )
    reach: dict[str, int] = defaultdict(int)
    for use in uses.found:
        if use.kind == "shared" and (pointer := use.address.loaded_from) and not use.address.on_heap:
            reach[pointer.name] = max(reach[pointer.name], use.address.low + use.size.low)
    yield from (Row(f"*{name}", "C memory", None, size, "at least; shared accesses") for name, size in reach.items())
