"""Reads an address as the C wrote it, such as `config.clients[i].id`, so that a macro can be named after it."""

from dataclasses import replace

from c2pnk.analysis import ranges
from c2pnk.base.frozen import frozen
from c2pnk.ir import build
from c2pnk.ir.nodes import Address, Binary, Body, Const, Expr, Load, Read, Store, Wrap
from c2pnk.ir.types import Array, Field, Int, Pointer, Record, Type, as_int, is_scalar


@frozen
class Index:
    value: Expr  # `build.ZERO` itself, if the address has no term for it
    element: Type


@frozen
class Path:
    base: Expr
    steps: tuple[Const | Index, ...]  # a constant is a field's offset
    type: Type
    is_rooted: bool  # the steps start from the type that the base was said to have
    bit_field: Field | None = None  # its offset's step may name another in the same unit

    @property
    def names(self) -> list[str]:
        found = [field.name for step in self.steps if (field := member(step))]
        return [*found[:-1], self.bit_field.name] if self.bit_field else found

    @property
    def indices(self) -> list[Expr]:
        return [step.value for step in self.steps if isinstance(step, Index)]


@frozen
class Place:
    """One whole scalar or bit-field, and the access that reaches it."""

    path: Path
    size: int
    type: Int
    shift: int = 0

    @property
    def bit_field(self) -> bool:
        return self.path.bit_field is not None

    def value(self, raw: Expr) -> Expr:
        """What C makes of the bits that are loaded."""
        low = build.binary(">>>", raw, Const(self.shift))
        return (
            low if not self.type.signed and self.shift + self.type.bits == self.size * 8 else build.wrap(low, self.type)
        )

    def insert(self, raw: Expr, value: Expr) -> Expr:
        """What is stored to give it a value."""
        return build.insert_bits(raw, self.shift, self.type.bits, value) if self._has_neighbours else value

    def inserted(self, raw: Expr, stored: Expr) -> Expr | None:
        """The value for which `insert` gives the same bits, though the masks that change nothing are gone."""
        if not self._has_neighbours:
            return stored
        unit, field = (1 << self.size * 8) - 1, Int(self.type.bits, False)
        match stored if isinstance(stored, Binary) and stored.operator == "|" else Binary("|", stored, build.ZERO):
            case Binary(_, Binary("&", old, Const(kept)), new) if old == raw:
                if ~kept & unit != ((1 << field.bits) - 1) << self.shift:
                    return None
            case _:
                return None
        match new:
            case Const(number, "") if self.shift and not number % (1 << self.shift):
                new = Const(number >> self.shift)
            case Binary("<<", operand, Const(self.shift)) if self.shift:
                new = operand
            case _ if self.shift:
                return None
        if isinstance(new, Wrap) and new.type == field:
            return new.operand
        fits = self.shift + field.bits == self.size * 8 or ranges.within(ranges.of(new, {}), ranges.of_type(field))
        return new if fits else None

    @property
    def _has_neighbours(self) -> bool:
        return self.bit_field and self.type.bits < self.size * 8


def terms(address: Expr) -> list[Expr]:
    found = []
    while type(address) is Binary and address.operator == "+":
        found.append(address.right)
        address = address.left
    return [address, *reversed(found)]


def total(parts: list[Expr]) -> Expr:
    return Binary("+", total(parts[:-1]), parts[-1]) if parts[1:] else parts[0]


def member(term: Expr | Index) -> Field | None:
    return term.written.member if type(term) is Const and term.written else None


def find(address: Expr, root: Type | None = None) -> Path | None:
    """The longest path that the address ends with. `root` is the type that its first term points at."""
    first, *rest = parts = terms(address)
    if type(first) is Address and first.object.kind != "string":
        root = first.object.type
    if isinstance(root, Record | Array) and (found := _follow(root, rest)):
        return Path(first, *found, True)
    for start in range(1, len(parts)):
        if member(parts[start]) and (found := _follow(None, parts[start:])):
            return Path(total(parts[:start]), *found, False)
    return None


def place(node: Load | Read | Store, root: Type | None = None) -> Place | None:
    path, access = find(node.address, root), node.access
    if path is None:
        return None
    steps, type_ = path.steps, path.type
    while isinstance(type_, Array):
        steps, type_ = (*steps, Index(build.ZERO, type_.element)), type_.element
    path, last = Path(path.base, steps, type_, path.is_rooted), member(steps[-1]) if steps else None
    record, offset = access.within or (None, 0)
    fields = record.fields if isinstance(record, Record) else ()
    named = next((field for field in fields if field.name == access.name and field.bit_width), None)
    if named and named.bit_width and last and last.offset == offset and any(field is last for field in fields):
        shift, type_ = named.bit_offset - offset * 8, Int(named.bit_width, as_int(named.type).signed)
        is_inside = 0 <= shift <= access.size * 8 - type_.bits
        return Place(replace(path, bit_field=named), access.size, type_, shift) if is_inside else None
    is_whole = is_scalar(type_) and type_.size == access.size and not (last and last.bit_width)
    return Place(path, access.size, as_int(type_)) if is_whole else None


def is_indexed(path: Path) -> bool:
    """Whether it picks an element in a way that a plain offset would hide."""
    steps = (step for step in path.steps if isinstance(step, Index) and step.value is not build.ZERO)
    return any(type(step.value) is not Const or not is_scalar(step.element) for step in steps)


def is_pointer(read: Read) -> bool:
    """Whether it reads a whole global that could hold an address."""
    type_ = read.address.object.type if isinstance(read.address, Address) else None
    return read.var.temporary and isinstance(type_, Pointer | Int) and type_.size == read.access.size == 8


def through(pointer: Read, node: Read | Store) -> Place | None:
    """The place that is reached from a pointer which has just been read."""
    first, *rest = terms(node.address)
    if first is not pointer.var or not is_pointer(pointer):
        return None
    assert isinstance(pointer.address, Address)
    type_, word = pointer.address.object.type, Int(node.access.size * 8, False)
    pointee = type_.pointee if isinstance(type_, Pointer) else None
    if any(map(member, rest)):
        found = place(node, Array(pointee, None) if pointee and not member(rest[0]) else None)
        return found if found and found.path.base is first else None
    offset = total(rest or [build.ZERO])
    index, left = _index(offset, word.size)
    is_element = pointee and pointee.size == word.size and left is None
    return Place(
        Path(first, (Index(index, word) if is_element else Index(offset, Int(8, False)),), word, True), word.size, word
    )


def pieces(body: Body, at: int) -> tuple[Type, list[Read | Store], Expr, Expr | None] | None:
    """If a whole aggregate is cleared or copied here: its type, the statements, and the target and any source."""
    is_read = isinstance(body[at], Read)
    first = next(iter(body[at + is_read : at + 2]), None)
    if not isinstance(first, Store) or not first.access.within or first.access.within[1]:
        return None
    type_, done = first.access.within[0], 0
    run: list[Read | Store] = []
    targets, sources = list[Expr](), list[Expr]()
    while done < type_.size:
        match body[at + len(run) : at + len(run) + 1 + is_read]:
            case (Read(var, source) as read, Store(_, value) as store) if value is var:
                run, sources = [*run, read], [*sources, source]
            case (Store(_, Load(source)) as store,) if not is_read:
                sources.append(source)
            case (Store(_, value) as store,) if not is_read and value is build.ZERO:
                pass
            case _:
                return None
        if store.access.within != (type_, done):
            return None
        run, targets, done = [*run, store], [*targets, store.address], done + store.access.size
    target, origin = _start(targets), _start(sources) if len(sources) == len(targets) else None
    return (type_, run, target, origin) if target and (origin or not sources) else None


def _start(addresses: list[Expr]) -> Expr | None:
    """What they all add a constant to, if the first adds 0."""
    parts = [terms(address) for address in addresses]
    common = next(
        (n for n, column in enumerate(zip(*parts, strict=False)) if len(set(column)) > 1),
        min(map(len, parts), default=0),
    )
    is_plain = parts[1:] and common and all(type(term) is Const for part in parts for term in part[common:])
    return total(parts[0][:common]) if is_plain and not any(map(build.value_of, parts[0][common:])) else None


def _follow(type_: Type | None, rest: list[Expr]) -> tuple[tuple[Const | Index, ...], Type] | None:
    steps: list[Const | Index] = []
    for term in rest:
        if (field := member(term)) and type(term) is Const:
            while isinstance(type_, Array):
                steps, type_ = [*steps, Index(build.ZERO, type_.element)], type_.element
            if type_ and not (isinstance(type_, Record) and any(other is field for other in type_.fields)):
                return None
            steps, type_ = [*steps, term], field.type
            continue
        left: Expr | None = term
        while left is not None:
            if not isinstance(type_, Array) or not type_.element.size:
                return None
            index, left = _index(left, type_.element.size)
            steps, type_ = [*steps, Index(index, type_.element)], type_.element
    return None if type_ is None else (tuple(steps), type_)


def _index(term: Expr, size: int) -> tuple[Expr, Expr | None]:
    """How many elements of that size a term steps over, and what is left of it."""
    match term:
        case Binary("*", index, Const(factor)) if factor == size:
            return index, None
        case Binary("*", Const(factor), Const(_, "") as index) if factor == size:
            return index, None
        case Const(value, name) if size > 1 and value > 0 and (not name or name.startswith("SIZEOF_")):
            return Const(value // size), Const(value % size) if value % size else None
    return (term, None) if size == 1 else (build.ZERO, term)
