"""The macros that keep widths, offsets and the foreign-call buffer out of -O1's functions.

`get_` and `set_` reach a field on the heap, `read_` and `write_` one in C memory, and `call_` a wrapper in the glue.
`_at` gives the address of an element.
"""

from collections.abc import Callable
from string import ascii_lowercase

from c2pnk.base.frozen import frozen
from c2pnk.emit.file_scope import FileScope
from c2pnk.emit.names import Names
from c2pnk.ir import build
from c2pnk.ir.foreign import Wrapper
from c2pnk.ir.nodes import Binary, Const, Expr, Written
from c2pnk.ir.symbols import Symbol
from c2pnk.ir.types import Array, Field, Record, Type, as_int
from c2pnk.pancake import tree

ADDRESSES = "Addresses in C memory."
_CALLS = "Foreign calls. Arguments and results pass through the buffer."


@frozen
class Part:
    """A field of the struct at `base`, or an element of one that is an array."""

    base: Expr
    offset: Const
    type: Type
    index: Expr | None = None
    is_indexed: bool = False  # the address has a term for the index


@frozen
class Place:
    operands: tuple[tree.Expr, ...]  # the base, and any index
    part: Part


def find(address: Expr) -> Part | None:
    match address:
        case Binary("+", base, Const(written=Written(member=Field(bit_width=None) as member)) as offset):
            if isinstance(member.type, Array):
                return Part(base, offset, member.type.element, build.ZERO)
            return Part(base, offset, member.type)
        case Binary("+", Binary("+", base, Const(written=Written(member=Field(type=Array(element)))) as offset), step):
            if (index := _index(step, element.size)) is not None:
                return Part(base, offset, element, index, True)
    return None


def _index(step: Expr, size: int) -> Expr | None:
    match step:
        case Const(written=Written(member=Field())):
            return None
        case Binary("*", index, Const(factor)) if factor == size:
            return index
        case Binary("*", Const(factor), Const(_, "") as index) if factor == size:
            return index
        case Const(value, name) if size and not value % size and (not name or name.startswith("SIZEOF_")):
            return Const(value // size)
    return step if size == 1 else None


def get(scope: FileScope, field: Place, form: str, make: Callable[[tree.Expr], tree.Expr], is_raw: bool) -> tree.Expr:
    """`form` is the macro that does the load, if one does. A raw value has yet to be extended as its type needs."""
    return tree.Macro(_accessor(scope, field, "get_{}" + "_bits" * is_raw, form, "{}", make), field.operands)


def element(scope: FileScope, place: Place) -> tree.Expr:
    return tree.Macro(_accessor(scope, place, "{}_at", "", "{}", lambda address: address), place.operands)


def read(scope: FileScope, field: Place, bits: int, into: str) -> tree.Stmt:
    name = _accessor(scope, field, "read_{}", "", "x {}", lambda address: (tree.SharedLoad(bits, "x", address),))
    return tree.Call(name, (tree.Name(into), *field.operands))


def write(
    scope: FileScope,
    field: Place,
    verb: str,
    form: str,
    make: Callable[[tree.Expr, tree.Expr], tree.Stmt],
    value: tree.Expr,
) -> tree.Stmt:
    name = _accessor(scope, field, verb + "_{}", form, "{} x", lambda address: (make(address, tree.Name("x")),))
    return tree.Call(name, (*field.operands, value))


def _accessor(
    scope: FileScope,
    place: Place,
    pattern: str,
    form: str,
    parameters: str,
    make: Callable[[tree.Expr], tree.Expr | tuple[tree.Stmt, ...]],
) -> str:
    """One struct can lie at several places in a heap word, and two files can have structs with one name."""
    part, key = place.part, (place.part.offset.name, place.part.offset.value)
    offset, size = scope.constants[key], None if part.index is None else part.type.size

    def define() -> tree.Define:
        address: tree.Expr = tree.Binary("+", tree.Macro("", (tree.Name("a"),)), tree.Name(offset))
        if size is not None:
            index: tree.Expr = tree.Macro("", (tree.Name("i"),))
            named = isinstance(part.type, Record) and scope.constants.get((f"SIZEOF_{part.type.name}".upper(), size))
            index = index if size == 1 else tree.Binary("*", index, tree.Name(named) if named else tree.Number(size))
            address = tree.Binary("+", address, index)
        return tree.Define("", make(address), "", tuple(parameters.format("a" if size is None else "a i").split()))

    name, byte = pattern.format(offset.lower()), form.partition("_")[2]
    wanted = [name, f"{name}_at_byte{byte}" if byte else f"{name}_anywhere"]
    shape = (size, as_int(part.type), part.type.size)
    return scope.shorthand((pattern, offset, form, shape), scope.written[key].group, wanted, define)


def address(scope: FileScope, symbol: Symbol, value: tree.Expr) -> tree.Expr:
    stem = scope.offsets[symbol].replace("_ADDRESS", "")
    return tree.Name(scope.shorthand(symbol, ADDRESSES, [stem, f"{stem}_IN_C"], lambda: tree.Define("", value)))


def call(
    scope: FileScope,
    wrapper: Wrapper,
    make: Callable[[tuple[tree.Expr, ...]], tuple[tree.Stmt, ...]],
    values: tuple[tree.Expr, ...],
) -> tree.Stmt:
    name = scope.wrappers[wrapper]

    def define() -> tree.Define:
        names = Names({name, *scope.visible.taken})
        parameters = tuple(names.fresh(ascii_lowercase[n % 26]) for n in range(len(values)))
        return tree.Define("", make(tuple(map(tree.Name, parameters))), "", parameters)

    return tree.Call(scope.shorthand((wrapper, len(values)), _CALLS, [f"call_{name}"], define), values)
