"""The external names that the C defined and the glue does not.

Another file that needs one must fail to link. Left alone, a weak default or a weak reference would hide the loss.
"""

from collections.abc import Container

from c2pnk.base import rules
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Symbol


def find(component: Component, in_glue: Container[Symbol]) -> list[str]:
    # An inline function's external definition is in another file, and a compiler calls `memcpy` from any.
    functions = [f for f in component.functions if not (f.is_support or f.is_inline_only or f.name in rules.BULK)]
    symbols: list[Symbol] = [*component.objects, *functions]
    return [symbol.name for symbol in symbols if symbol.public and symbol.defined and symbol not in in_glue]
