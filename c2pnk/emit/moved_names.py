"""The external names that the C defined and the glue does not.

Another file that needs one must fail to link. Left alone, a weak default or a weak reference would hide the loss.
"""

import re

from c2pnk.analysis.homes import Homes
from c2pnk.base import rules
from c2pnk.boundary.plan import Plan
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Symbol


def find(component: Component, plan: Plan, homes: Homes) -> list[str]:
    objects = [item for item in component.objects if not homes.in_c(item) and item not in plan.inner]
    functions = [
        function
        for function in component.functions
        if not (function in plan.entered or plan.keeps_text(function) or function.is_support)
        and not re.search(r"\binline\b", function.header)  # its external definition may be in another file
        and function.name not in rules.BULK  # a compiler calls these from any file, the glue included
    ]
    symbols: list[Symbol] = [*objects, *functions]
    return [symbol.name for symbol in symbols if symbol.public and symbol.defined]
