"""What cake charges on AArch64, in instructions."""

from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Binary, Continue, Expr, If, Load, Wrap

KEPT_ACROSS_CALL = 3  # a save, a restore, and often a move between stack slots
HEAP_LOAD = 1.5
HEAP_STORE = 3
_MULTIPLY = 4


def is_a_choice(branch: If) -> bool:
    """Whether either way is likely. A call under a lone test is as a rule a signal or an error message."""
    return bool(branch.otherwise) or any(isinstance(stmt, Continue) for stmt in walk.statements(branch.then))


def of(expr: Expr, homes: Homes) -> float:
    total = 0.0
    for part in walk.subexpressions(build.split_offset(expr)[0]):
        match part:
            case Binary():
                folded = part.operator == "+" and build.value_of(part.right) is not None
                total += _MULTIPLY if part.operator == "*" else not folded
            case Wrap():
                total += 1 + part.type.signed
            case Load():
                total += 1
            case Address() if homes.in_c(part.object):
                total += HEAP_LOAD
    return total
