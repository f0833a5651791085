"""Takes one step of one side. A step that the outside world would see is not taken, but described as an `Event`."""

import re
from dataclasses import dataclass

from c2pnk.prove import intrinsics, reads, terms
from c2pnk.prove.advice import Choice, Guide
from c2pnk.prove.code import Access, Copy, Event, Function, Local, Object, Signature, Step, Unknown
from c2pnk.prove.link import BOUNDS, HANDLERS, Linked
from c2pnk.prove.memory import Memory, Place, fits, objects
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import Block, Frame, Mismatch, Read, Side, State, Undefined, Wait
from c2pnk.prove.terms import ONE, ZERO, Term, const

_OWN = ("private", "constant")
_TEXT_ROUTINES = {"strlen": (64,), "strcmp": (64, 64), "strncmp": (64, 64, 64), "memcmp": (64, 64, 64)}
_LEAST_PART = 2040  # of the heap and of the stack: with less, cake divides the memory in its own way
_DEEPEST = 200
RETURN, STORE = "a return", "a store"
STARTED = Object("cml_main", "private", 8)  # in the glue's memory once Pancake has started


@dataclass(frozen=True)
class Urge:
    """What the Pancake has done, that the C is to catch up with."""

    is_forced: bool = False  # the C may make reads that the Pancake has not
    event: Event | None = None
    routine: Function | None = None  # the Pancake is at a loop in this function
    choice: Choice | None = None
    callee: str | None = None  # the Pancake has just entered this recursive function
    is_peek: bool = False  # only to learn what may be assumed


class Machine(Memory):
    def __init__(self, linked: Linked, solver: Solver, guide: Guide) -> None:
        super().__init__(linked, solver, guide)
        self.longest_copy = 4096  # that is followed piece by piece
        self.reached: set[tuple[Function, int]] = set()  # the C's jumps' targets

    def draw(self, state: State, site: object, bits: int) -> Term:
        """An answer from the outside world."""
        return state.fresh(terms.low(bits))

    def step(self, state: State, side: Side, urge: Urge) -> Event | None:
        frame = side.frames[-1]
        step, variables = frame.function.steps[frame.at], frame.variables
        op = step.op
        args = [variables[arg] if isinstance(arg, str) else arg for arg in step.args] if op != "end" else []
        if op == "set":
            function, bits, is_exact = step.data
            result = function(*args) if is_exact or not any(arg.undefined for arg in args) else terms.UNDEFINED
            result = terms.extract(result, 0, bits) if result.mask >> bits else result
            if result.op in ("sext", "bits") and result not in args and self.guide.unwraps(frame, result):
                plain = terms.modulo(result, result.data if result.op == "sext" else result.mask.bit_length())
                result = plain if self.solver.holds(state.facts, terms.eq(result, plain)) else result
            variables[step.to[0]] = result
        elif op in ("jump", "branch"):
            frame.at = step.data[0 if op == "jump" or self.decide(state, _known(args[0])) else 1]
            self.reached.add((frame.function, frame.at))
            return None
        elif op == "check":
            if not (side.is_source and args[0].undefined):
                self.need(state, side, _known(args[0]), step.data)
        elif op == "load":
            variables[step.to[0]] = self._load(state, side, urge, _known(args[0]), step.data)
        elif op == "store":
            if event := self._store(state, side, urge, _known(args[0]), args[1], step.data):
                return event
        elif op in ("copy", "fill"):
            return self._copy(state, side, urge, step, args)
        elif op == "call":
            return self._call(state, side, urge, step, args)
        elif op == "event":
            return Event(step.data, tuple(args))
        elif op == "return":
            return self._return(state, side, args)
        elif op == "ffi":
            self._foreign(state, step.data, args)
            return None
        elif op == "library":
            self._enter(side, self.linked.library(step.data), list(map(_known, args)))
            return None
        elif op == "wait":
            raise Wait
        elif op != "head":
            self._local(state, side, urge, step, args)
        frame.at += 1
        return None

    def complete(self, state: State, side: Side, event: Event, results: list[Term]) -> None:
        """Takes the step that was described as this event."""
        frame, size = side.frames[-1], event.signature.result_size
        if event.piece:
            frame.variables["!done"] = terms.add(frame.variables["!done"], const(event.piece))
        elif event.signature.what == RETURN:
            self._leave(side)
        else:
            for offset in range(0, size, 8):
                address = terms.add(frame.value(frame.step.args[1]), const(offset))
                self._store(state, side, Urge(True), address, results[offset // 8], Access(min(size - offset, 8)))
            frame.variables.update(zip(frame.step.to, results, strict=False))
            frame.at += 1

    def _local(self, state: State, side: Side, urge: Urge, step: Step, args: list[Term]) -> None:
        frame = side.frames[-1]
        if step.op == "new":
            frame.variables[step.to[0]] = self._new(side, step.data, step.to[0]).address
        elif step.op in ("begin", "end"):
            item = frame.variables[f"!local{step.args[0]}"].data[0]
            side.memory.pop(item, None)
            if step.op == "begin":
                self.begin(state, side, item)
        elif step.op == "barrier" and side.is_source:
            if not urge.is_forced and state.reads and not reads.waiting(state):
                state.reads = ()
            reads.signal_fence(state)
        elif step.op == "freeze":
            self.freeze(state)
        elif step.op == "varargs":
            size, pointer, marks = intrinsics.VA_LIST[self.linked.glue.triple.split("-")[0]]
            for offset in range(0, size, 8):
                word = frame.variables["!varargs"] if offset == pointer else const(marks.get(offset, 0))
                self._store(state, side, urge, terms.add(args[0], const(offset)), word, Access(8, 8))
        elif step.op != "barrier":
            raise Unknown(step.data)

    def _new(self, side: Side, local: Local, name: str) -> Object:
        """The object lives at most as long as the frame on top."""
        item = self.linked.local((name, local.size, *side.context), local, side.is_source)
        side.frames[-1].variables[f"!local{name}"] = item.address
        return item

    # Loads and stores

    def _place(self, state: State, side: Side, urge: Urge, address: Term, access: Access) -> Place | None:
        self.aligned(state, side, address, access.align)
        if access.mode == "shared":
            place = self.locate(state, side, address, access.size, ("constant",))
            if place and not place[0].visible:
                raise Undefined("a shared access inside the heap")
            return place
        if access.mode == "heap" or (not side.is_source and self._is_heap(address)):
            return self.on_heap(state, address, access.size)
        place = self.locate(state, side, address, access.size, _OWN)
        if not place and not side.is_source and access.mode != "volatile":
            raise Unknown("the glue's own access to shared memory")
        if place and access.mode == "volatile" and place[0].kind != "shared" and side.is_source:
            raise Unknown(f"a volatile access to {place[0].name}, which the glue does not define")
        if not place and urge.is_peek:
            offset = terms.sub(address, self.linked.heap.address)
            state.assume(terms.is_zero(terms.ult(offset, const(self.linked.heap.size))))
        return place

    def _is_heap(self, address: Term) -> bool:
        return any(item.kind == "heap" or item.within for item in objects(address))

    def _in_buffer(self, state: State, address: Term, size: int, is_store: bool) -> None:
        """A wrapper may read only the two buffers of its foreign call, and write only the second."""
        frames = [frame for frame in state.target.frames if "!ffi" in frame.variables]
        if frames and self._is_heap(address):
            a, a_size, b, b_size = map(frames[0].value, frames[0].step.args)
            inside = ZERO
            for start, length in [(b, b_size)] if is_store else [(a, a_size), (b, b_size)]:
                within = terms.ule(terms.sub(address, start), terms.sub(length, const(size)))
                inside = terms.or_(inside, terms.and_(within, terms.ule(const(size), length)))
            self.need(state, state.target, inside, "a wrapper's access outside its buffers")

    def _load(self, state: State, side: Side, urge: Urge, address: Term, access: Access) -> Term:
        place = self._place(state, side, urge, address, access)
        if not side.is_source:
            self._in_buffer(state, address, access.size, is_store=False)
        if place and not (access.mode == "volatile" and place[0].kind == "shared"):
            value = self.read(state, side, place, access.size, access.align)
            if access.size == 8 <= access.align:
                value = self.choose_pointer(state, side, place, value)
            if access.mode in ("heap", "shared") and value.symbols:
                self.loaded[value] = (*place, access.size)
            return value
        if side.is_source:
            return self._shared(state, urge, address, access.size, access.mode, in_pieces=False)[1]
        value = self.observe(state, address, access.size)
        offset, parts = terms.linear(address)
        owner = next(iter(parts)).data[0] if [(part.op, k) for part, k in parts.items()] == [("address", 1)] else None
        is_spare = bool(owner and owner.is_plain and 0 <= offset <= owner.size - access.size)
        state.reads = (*state.reads, Read(side.position, side.location, address, access.size, value, is_spare=is_spare))
        return value

    def observe(self, state: State, address: Term, size: int) -> Term:
        return self.draw(state, state.target.context, 8 * size)

    def _shared(
        self, state: State, urge: Urge, address: Term, size: int, mode: str, in_pieces: bool
    ) -> tuple[int, Term]:
        """The C's read of these bytes, or with `in_pieces` of as many of the first as it says."""
        found = reads.inside(state, self.solver, address, size, mode)
        if mode == "volatile" and not in_pieces:
            found = [(n, offset) for n, offset in found if state.reads[n].size == size]
        if not urge.is_forced and all(state.reads[n].is_taken for n, _ in found):
            raise Wait
        if in_pieces and (gap := min([8, size, *(offset for _, offset in found)])):
            size, found = gap, []
        if not found:
            if mode == "volatile" and not urge.is_peek:
                if not urge.event:
                    raise Wait
                raise Mismatch(
                    f"the C makes a volatile read of {size} bytes at {{}}, and the Pancake does not", values=(address,)
                )
            return size, self.draw(state, state.source.context, 8 * size)
        options = [n for n, offset in found if not (in_pieces and offset)]
        index = options[urge.choice(state, options) if urge.choice else 0]
        width, offset, value = state.reads[index].size, dict(found)[index], reads.take(state, index, mode == "volatile")
        if in_pieces or width == size:
            return width, value
        return size, terms.insert(self.draw(state, state.source.context, 8 * size), 8 * offset, 8 * width, value)

    def _store(self, state: State, side: Side, urge: Urge, address: Term, value: Term, access: Access) -> Event | None:
        place = self._place(state, side, urge, address, access)
        value = terms.extract(value, 0, 8 * access.size)
        if place and place[0].kind == "shared" and side.is_source and not urge.is_peek:
            if self.linked.starts_in_c and side.frames[0].function.name not in HANDLERS:
                raise Undefined("a broken promise")  # it is one of the functions that init may call
            raise Unknown(f"a store to {place[0].name} after init, though it is taken to be frozen")
        if not place or place[0].kind == "shared":
            return Event(Signature(STORE, (64, 8 * access.size)), (address, value), access.mode == "volatile")
        if not side.is_source:
            self._in_buffer(state, address, access.size, is_store=True)
        elif value.undefined and place[0].twin and not urge.is_forced:
            raise Wait
        self.write(state, side, place, access.size, access.align, value)
        return None

    def _copy(self, state: State, side: Side, urge: Urge, step: Step, args: list[Term]) -> Event | None:
        """One piece at a time, so that shared memory can be read and written in the Pancake's own widths."""
        frame, how = side.frames[-1], Copy(*step.data)
        if "!done" not in frame.variables:
            return self._start_copy(state, side, urge, how, args)
        done = frame.variables["!done"].data
        if not (left := frame.variables["!size"].data - done):
            del frame.variables["!done"], frame.variables["!size"]
            frame.at += 1
            return None
        to, source = (terms.add(address, const(done)) for address in args[:2])
        to_align, align = (min(align, done & -done or align) for align in how.aligns)
        size, mode = min(left, 8), "volatile" if how.is_volatile else "plain"
        place = self._place(state, side, urge, to, Access(1, to_align))
        origin = self._place(state, side, urge, source, Access(1, align)) if step.op == "copy" else None
        if is_event := not place or place[0].kind == "shared":
            if not urge.event:
                raise Wait
            wanted = urge.event.signature.widths[1] // 8 if urge.event.signature.what == STORE else 8
            size = min(wanted, left)
        if step.op == "fill":
            value = terms.mul(_known(args[1]), const(0x0101010101010101))
        elif origin:
            value = self._load(state, side, urge, source, Access(size, align))
            if side.is_source and origin[0].size == done + left and (not place or place[0].twin):
                padding = origin[0].padding >> 8 * done & terms.low(8 * size)  # a struct's copy need not keep it
                value = terms.or_(
                    terms.moved(value, 0, terms.ONES & ~padding), terms.moved(terms.UNDEFINED, 0, padding)
                )
        elif not is_event:
            size, value = self._shared(state, urge, source, left, mode, in_pieces=True)
        else:
            value, have = ZERO, 0
            while have < size:
                more, part = self._shared(
                    state, urge, terms.add(source, const(have)), size - have, mode, in_pieces=True
                )
                value, have = terms.or_(value, terms.moved(part, 8 * have)), have + more
        if event := self._store(state, side, urge, to, value, Access(size, to_align)):
            return event._replace(piece=size, is_barrier=how.is_volatile)
        frame.variables["!done"] = const(done + size)
        return None

    def _start_copy(self, state: State, side: Side, urge: Urge, how: Copy, args: list[Term]) -> Event | None:
        to, source, size = _known(args[0]), args[1], _known(args[2])
        frame, fixed = side.frames[-1], self.solver.constant(state.facts, size) if side.is_source else size.value
        if how.library:
            call = Event(Signature(f"a call of {how.library}"), (to, source, size))
            is_outside = all(item.visible for item in (*objects(to), *objects(source)))
            if is_outside and (not side.is_source or (urge.event and urge.event.signature == call.signature)):
                return call
            is_long = fixed is None or fixed > self.longest_copy
            may_differ = is_long or (is_outside and not urge.is_peek)  # as the Pancake calls the library or not
            if side.is_source and may_differ and not urge.event and not _is_routine(urge, how.library):
                raise Wait
            if side.is_source and is_long:
                steps = urge.routine.steps if urge.routine else []
                is_wide = len({step.data.size for step in steps if step.op == "store"} & {2, 8})
                self._enter(side, self.linked.library(how.library), [to, source, size, const(is_wide)])
                return None
        if fixed is None or fixed > self.longest_copy:
            raise Unknown("a long copy")
        if how.library == "memmove" and not self.solver.holds(state.facts, terms.ule(size, terms.sub(to, source))):
            self._enter(side, self.linked.library(how.library), [to, source, size, ZERO])
            return None
        frame.variables |= {"!done": ZERO, "!size": const(fixed)}
        return None

    # Calls

    def _call(self, state: State, side: Side, urge: Urge, step: Step, args: list[Term]) -> Event | None:
        pointer, given, signature = _known(args[0]), args[1:], step.data
        known = objects(pointer, "function")
        callee = next((item for item in known if self.decide(state, terms.eq(pointer, item.address))), None)
        if not callee and side.is_source:  # a pointer from outside, which the Pancake has found to be an entry point
            equal = (item for item in self.linked.entered if terms.eq(pointer, item.address) in state.facts)
            callee = next(equal, None)
        if not callee and (terms.is_pointer(pointer) or pointer is ZERO):
            raise Undefined("a call through an invalid pointer")
        if callee and callee.code and (side.is_source or not callee.visible):
            self._invoke(state, side, callee.code(), signature, given)
            return None
        if callee and side.is_source and _TEXT_ROUTINES.get(callee.name) == signature.widths and not callee.size > 1:
            if not urge.event and not _is_routine(urge, callee.name):
                raise Wait
            if not urge.event or urge.event.values[:1] != (pointer,):
                self._enter(side, self.linked.library(callee.name), given)
                return None
        values = [pointer]
        for position, value in enumerate(given):
            if size := dict(signature.copied).get(position):
                starts = [(terms.add(value, const(at)), Access(min(size - at, 8))) for at in range(0, size, 8)]
                values += [self._load(state, side, urge, *start) for start in starts]
            elif position or not signature.result_size:
                values.append(value)
        return Event(signature._replace(what=f"a call{signature.what}"), tuple(values))

    def _invoke(
        self, state: State, side: Side, function: Function, signature: Signature | None, given: list[Term]
    ) -> None:
        if signature and not function.signature:
            return self._export(state, function, signature, given)
        if not signature or not function.signature:
            if function.name in self.linked.pancake.comparisons and self._is_expected(state, *given):
                given = [*given[:2], ZERO]  # as they are equal, it gives what it does for no bytes
            self._enter(side, function, given)
            if re.match("_*mem(set|cpy)", function.name) and len(given) == 3:
                size = self.solver.constant(state.facts, given[2])
                side.frames[-1].variables |= {"!unroll": ONE} if size is not None and size <= self.longest_copy else {}
            return None
        fixed, what = len(function.parameters), function.signature.what
        if (
            signature.what.partition("...")[:2] != what.partition("...")[:2]
            or signature.results != function.signature.results
        ):
            raise Unknown(f"a call of {function.name} that does not match its definition")
        if signature.widths[:fixed] != function.signature.widths or any(n >= fixed for n, _ in signature.copied):
            raise Unknown(f"a call of {function.name} that does not match its definition")
        copies = {}
        for position, size in signature.copied:
            starts = {
                at: (terms.add(given[position], const(at)), Access(min(size - at, 8))) for at in range(0, size, 8)
            }
            if not terms.is_pointer(given[position]):
                raise Unknown("a large struct in shared memory, passed by value")
            copies[position] = {at: self._load(state, side, Urge(), *start) for at, start in starts.items()}, size
        if "..." in what:
            extra = [terms.insert(terms.UNDEFINED, 0, *pair) for pair in zip(signature.widths, given, strict=True)][
                fixed:
            ]
            copies[fixed] = {8 * n: word for n, word in enumerate(extra)}, 8 * len(extra)
        self._enter(side, function, given[:fixed])
        for position, (words, size) in copies.items():
            item = self._new(side, Local("arguments", size, 8), str(position))
            side.memory[item] = Block(terms.ZEROS, words)
            side.frames[-1].variables[(*function.parameters, "!varargs")[position]] = item.address
        return None

    def _is_expected(self, state: State, section: Term, copy: Term, size: Term) -> bool:
        """Whether the heap holds, at `copy`, just the bytes that the section is given."""
        item = section.data[0] if section.op == "address" else None
        if item not in self.linked.configured or size.value != item.size or not self._is_heap(copy):
            return False
        region, offset = self.on_heap(state, copy, item.size)
        ours, theirs = state.source.memory[item], state.target.memory[region]
        return offset is ZERO and ours.table is theirs.table and ours.words == theirs.words

    def _enter(self, side: Side, function: Function, given: list[Term]) -> None:
        if len(side.frames) > _DEEPEST:
            raise Unknown(f"the recursion of {function.name}")
        self.reached.add((function, 0))
        side.frames.append(Frame(function, dict(zip(function.parameters, given, strict=True))))

    def _export(self, state: State, function: Function, signature: Signature, given: list[Term]) -> None:
        side, linked = state.target, self.linked
        is_start, count = function is linked.pancake.start, len(function.parameters)
        if (STARTED in side.memory) == is_start or any(not frame.function.signature for frame in side.frames):
            raise Undefined("Pancake is entered before it has started, or while it is running")
        if (
            signature.widths[:count] != (64,) * count
            or len(signature.results) > 1
            or signature.result_size
            or signature.copied
        ):
            raise Unknown(f"a call of {function.name} that does not pass words")
        if is_start:
            bounds = [linked.object(linked.glue.symbols[name]) for name in BOUNDS if name in linked.glue.symbols]
            offsets = [terms.sub(side.memory[item].word(ZERO), linked.heap.address).value for item in bounds]
            end = offsets[-1] or 0
            if (
                offsets != [0, linked.heap_bytes, end]
                or (linked.heap_bytes | end) % 8
                or not 8192 <= end <= linked.heap.size
            ):
                raise Undefined("the heap and stack are not one aligned block of 8,192 bytes or more, in one object")
            if min(linked.heap_bytes, end - linked.heap_bytes) < _LEAST_PART:
                raise Undefined("the heap or the stack is too small")
            side.memory[STARTED] = Block(terms.ZEROS, {})
        self._enter(side, function, list(map(_known, given[:count])))

    def _foreign(self, state: State, name: str, args: list[Term]) -> None:
        side, regions = state.target, self.linked.regions
        size = sum(region.size for region in regions)
        for start, length in (args[:2], args[2:]):
            offset = terms.sub(start, regions[0].within or ZERO)
            inside = terms.and_(terms.ule(length, const(size)), terms.ule(offset, terms.sub(const(size), length)))
            self.need(state, side, terms.or_(terms.is_zero(length), inside), "a foreign call's buffer outside the heap")
        wrapper = self.linked.wrapper(name)
        if (
            not wrapper.signature
            or wrapper.signature.widths != (64,) * len(wrapper.parameters)
            or len(wrapper.parameters) > 4
        ):
            raise Unknown(f"{name}, which does not take four words")
        side.frames[-1].variables["!ffi"] = ONE
        self._enter(side, wrapper, args[: len(wrapper.parameters)])

    def _return(self, state: State, side: Side, results: list[Term]) -> Event | None:
        if len(side.frames) == 1:
            return Event(Signature(RETURN), tuple(results))
        is_pancake = not side.frames[-1].function.signature
        caller = side.frames[-2]
        state.returned = side.location if is_pancake else state.returned
        if is_pancake and caller.function.signature and caller.step.to:  # on x64, only 32 bits come back
            self.need(
                state,
                side,
                fits(results[0], 0, terms.low(min(31, *caller.step.data.results))),
                "an export's large result",
            )
        self._leave(side)
        caller.variables.update(zip(caller.step.to, results, strict=False))
        caller.variables.pop("!ffi", None)
        caller.at += 1
        return None

    def _leave(self, side: Side) -> None:
        for name, address in side.frames.pop().variables.items():
            if name.startswith("!local"):
                side.memory.pop(address.data[0], None)


def _known(term: Term) -> Term:
    if term.undefined:
        raise Undefined("a use of an indeterminate value")
    return term


def _is_routine(urge: Urge, name: str) -> bool:
    return urge.routine is not None and urge.routine.name.lstrip("_")[:3] == name[:3]
