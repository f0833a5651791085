"""Folds a known configuration into the code, and with it what `init` works out from it and nothing changes later.

Loops over clients unroll, which fixes more addresses, which folds more. The domain checks both kinds of knowledge as it
starts, so neither a wrong configuration nor a fault here gives a wrong result in silence.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from c2pnk.analysis.effects import Effects, is_frozen
from c2pnk.analysis.homes import Homes
from c2pnk.analysis.start_up import StartUp
from c2pnk.ir import build, foreign
from c2pnk.ir.nodes import Access, Address, Binary, Body, Bulk, Const, Foreign, If, Load, Target, Var
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.ir.types import INT, WORD_BYTES
from c2pnk.passes.lower import blocks, division, scalars
from c2pnk.passes.simplify import dead_code, jump_threading, naming, propagate, stops, unroll

Place = tuple[Object, int, int]  # an offset and a size

_WRONG_CONFIGURATION = foreign.stop("wrong_configuration", "the configuration is not the one that this was built for")
_WRONG_START = foreign.stop("wrong_start", "init left other values than those that this was built for")
_ROUNDS = 3  # of nested loops
_MOST_PLACES = 256  # that an indexed divisor may be in


def run(program: Program, homes: Homes, configured: Mapping[Object, bytes]) -> tuple[Program, dict[Place, int]]:
    """Also gives the values that events now take for granted."""
    if not configured:
        return program, {}
    folder = _Folder(program, homes, configured)
    program = program.rewrite_each(folder.function)
    init, events = program.phases.init, program.phases.events
    entries = [function for function in program.functions if function.is_entry]
    first = entries[:1] if homes.is_whole else [f for f in entries if init is None or f not in events]
    copies = {item: _copy(item, content) for item, content in configured.items()}

    def checked(function: Function, definition: Definition) -> Body:
        body = definition.body
        if function is init:
            again = () if homes.is_whole else _same_configuration(copies)  # C has had the chance to write it
            body = stops.before_returns(body, (*again, *_same_start(folder.assumed)))
        return (*_same_configuration(copies), *body) if function in first else body

    program = replace(program.rewrite_each(checked), phases=replace(program.phases, needs_init=init is not None))
    return program, folder.assumed


def _copy(item: Object, content: bytes) -> Object:
    words = ((at, int.from_bytes(content[at : at + WORD_BYTES], "little")) for at in range(0, item.size, WORD_BYTES))
    copy = Object(f"{item.name}_expected", item.type, item.size, kind="static", location=item.location, constant=True)
    copy.initial, copy.is_derived = [(at, WORD_BYTES, build.const(word)) for at, word in words if word], True
    return copy


def _same_configuration(copies: Mapping[Object, Object]) -> Body:
    body: Body = ()
    for pair in copies.items():
        differs, where = Var("differs", INT), pair[0].location
        assert where
        targets = (*(frozenset({Target(item)}) for item in pair), frozenset[Target]())
        compare = Bulk(differs, "memcmp", (*map(Address, pair), Const(pair[0].size)), where, None, targets)
        body += (compare, If(differs, (Foreign((), _WRONG_CONFIGURATION, (), where),)))
    return body


def _same_start(assumed: Mapping[Place, int]) -> Body:
    def test(item: Object, offset: int, size: int) -> Load:
        return build.load_from(item, offset, Access(size, aligned=not offset % size))

    wrong = (Foreign((), _WRONG_START, ()),)
    return tuple(If(Binary("!=", test(*place), Const(value)), wrong) for place, value in assumed.items())


class _Folder:
    def __init__(self, program: Program, homes: Homes, configured: Mapping[Object, bytes]) -> None:
        self._start_up, self._configured = StartUp(program, homes, configured), configured
        self._effects = Effects(homes)
        self.assumed: dict[Place, int] = {}

    def function(self, _: Function, definition: Definition) -> Body:
        body = self._clean(naming.loads(definition.body, self._effects.homes, addresses=False))
        for _round in range(_ROUNDS):
            before, body = body, self._clean(unroll.run(self._clean(jump_threading.run(body)), eagerly=True))
            body = self._clean(scalars.split_locals(body))
            if body == before:
                break
        return division.to_masks(replace(definition, body=body), self._is_power_of_two)

    def _clean(self, body: Body) -> Body:
        return blocks.unnest(blocks.tidy(dead_code.remove(propagate.run(body, self._effects, self._known))))

    def _values(self, load: Load, places: Iterable[tuple[Object, int]]) -> dict[Place, int] | None:
        found, size = {}, load.access.size
        for item, offset in places:
            if item in self._configured and 0 <= offset <= item.size - size:
                value: int | None = int.from_bytes(self._configured[item][offset : offset + size], "little")
            else:
                value = self._start_up.at_end(item, offset, size) if is_frozen(load) else None
            if value is None:
                return None
            found[item, offset, size] = build.signed(value)
        return found

    def _assume(self, values: Mapping[Place, int]) -> None:
        self.assumed |= {place: value for place, value in values.items() if place[0] not in self._configured}

    def _known(self, load: Load) -> int | None:
        place = build.direct(load.address)
        values = self._values(load, [place]) if place else None
        self._assume(values or {})
        return next(iter(values.values())) if values else None

    def _is_power_of_two(self, load: Load) -> bool:
        """Whether every element of an array that it may read holds one, or zero."""
        places: list[tuple[Object, int]] = []
        for item, offset, stride in load.access.targets:
            if item is None or (stride and item.size // stride > _MOST_PLACES):
                return False
            offsets = range(offset % stride, item.size - load.access.size + 1, stride) if stride else (offset,)
            places += ((item, at) for at in offsets)
        values = self._values(load, places)
        if not values or not all(value == 0 or build.is_power_of_two(value) for value in values.values()):
            return False
        self._assume({place: value for place, value in values.items() if value})
        return True
