"""The five facts that libclang does not offer, read from clang's own nodes.

The offsets are those of the pinned release. `libclang.py` tries each on a small program before any file is read.
"""

from ctypes import c_uint, c_void_p

_AFTER_STMT = 8  # every node starts with `Stmt`'s word of bit-fields
_AFTER_EXPR = 16  # and an expression goes on with its type
_AFTER_ATTR = 40  # every attribute starts with its names, its place and its kind
_CHOOSE_IS_TRUE = 19  # the first bit after those of `Stmt` and `Expr`
_GENERIC_BITS = 15  # of `GenericSelectionExpr::NumAssocs`, and then of `ResultIndex`


def expression_type(node: int) -> int:
    """`Expr::TR`. libclang would undo the adjustment of an array parameter, and show a pointer as an array."""
    return c_void_p.from_address(node + _AFTER_STMT).value or 0


def for_clauses(node: int) -> list[int | None]:
    """`ForStmt::SubExprs`. libclang gives `for (i;;)`, `for (;i;)` and `for (;;i)` the same children."""
    start, _variable, condition, step, body = (c_void_p * 5).from_address(node + _AFTER_STMT)
    return [start, condition, step, body]


def generic_arms(node: int) -> tuple[int, int]:
    """How many arms `_Generic` has, and which it chose. libclang shows neither their types nor the choice."""
    chosen, count = divmod(c_uint.from_address(node + _AFTER_EXPR).value, 1 << _GENERIC_BITS)
    return count, chosen % (1 << _GENERIC_BITS)


def packing(attribute: int) -> int:
    """`MaxFieldAlignmentAttr::alignment`, in bits. libclang neither shows nor prints it."""
    return c_uint.from_address(attribute + _AFTER_ATTR).value


def chose_first(node: int) -> bool:
    """`ChooseExpr`'s outcome. libclang cannot evaluate every condition, such as `__builtin_constant_p(variable)`."""
    return bool(c_uint.from_address(node).value >> _CHOOSE_IS_TRUE & 1)
