"""Runs the IR as it stands after any pass from `calls` on, and stops where it breaks one of the IR's rules.

The operators are written out here, so that a fault in the translator's own folding shows.
"""

import re

from c2pnk.ir import nodes as n
from c2pnk.ir.symbols import BASE

ALL = (1 << 64) - 1
HEAP = 1 << 32


def signed(value, bits=64):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


OPERATORS = {
    "+": int.__add__, "-": int.__sub__, "*": int.__mul__, "&": int.__and__, "|": int.__or__, "^": int.__xor__,
    "==": int.__eq__, "!=": int.__ne__, "<": int.__lt__, "<=": int.__le__, ">": int.__gt__, ">=": int.__ge__,
    "<<": lambda a, b: a << b % 64, ">>": lambda a, b: a >> b % 64, ">>>": lambda a, b: (a & ALL) >> b % 64,
    "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
    "/": quotient, "%": lambda a, b: a - b * quotient(a, b),
}  # fmt: skip
OPERATORS |= {f"{o}+": lambda a, b, o=o: OPERATORS[o](a & ALL, b & ALL) for o in ("<", "<=", ">", ">=", "/", "%")}
ROUTINES = {
    "divide": OPERATORS["/+"], "remainder": OPERATORS["%+"], "divide_signed": OPERATORS["/"],
    "remainder_signed": OPERATORS["%"], "shift_left": OPERATORS["<<"], "shift_right": OPERATORS[">>>"],
    "shift_right_signed": OPERATORS[">>"], "multiply_high": lambda a, b: (a & ALL) * (b & ALL) >> 64,
    "as_address": lambda a: a,
}  # fmt: skip


def observe(work):
    """What `main` shows the outside: its foreign calls and its volatile accesses, in order."""
    machine = Machine(work)
    (entry,) = (f for f in work.program.functions if f.is_entry and f.original.name == "main")
    machine.call(entry, [int(name == "argc") for name in entry.parameter_names])
    return machine.seen


class Machine:
    """Locals in memory have one place each, so there must be no recursion."""

    def __init__(self, work):
        self.functions, self.heap = work.program.functions, getattr(work, "heap", None)
        self.memory, self.addresses, self.names, self.seen = {}, {BASE: HEAP}, {}, []
        self.globals = {var: self.first_value(var, item) for var, item in work.program.globals}
        for symbol, place in self.heap.placed.items() if self.heap else ():
            address = self.address(symbol)
            if place.kind == "address":
                self.store(HEAP + place.offset, 8, address)

    def first_value(self, var, item):
        return self.value(n.Wrap(n.Load(n.Address(item), n.Access(item.size)), var.type), {})

    def address(self, symbol):
        if symbol not in self.addresses:
            place = self.heap and self.heap.placed.get(symbol)
            is_placed = place and place.kind == "object"
            at = self.addresses[symbol] = HEAP + place.offset if is_placed else (len(self.addresses) + 1) * HEAP
            self.names[at] = symbol.name
            for offset, size, value in getattr(symbol, "initial", ()):
                self.store(at + offset, size, self.value(value, {}))
        return self.addresses[symbol]

    def load(self, address, size):
        assert address >= HEAP, f"a load from {address}"
        return signed(sum(self.memory.get(address + i, 0) << 8 * i for i in range(size)))

    def store(self, address, size, value):
        assert address >= HEAP, f"a store to {address}"
        self.memory.update((address + i, value >> 8 * i & 255) for i in range(size))

    def accessed(self, node, variables):
        address = self.value(node.address, variables)
        assert not (node.access.aligned and address % node.access.size), f"a misaligned access of {node.access.name}"
        return address

    def value(self, expr, variables):
        match expr:
            case n.Var():
                return (self.globals if expr.is_global else variables).get(expr, 0)
            case n.Const():
                return expr.value
            case n.Binary(operator, left, right):
                return signed(OPERATORS[operator](self.value(left, variables), self.value(right, variables)))
            case n.Wrap(operand, type_):
                low = self.value(operand, variables) % (1 << type_.bits)
                return signed(low, type_.bits if type_.signed else 64)
            case n.Load():
                return self.load(self.accessed(expr, variables), expr.access.size)
            case n.Apply(_, arguments, parameters, value):
                given = (self.value(argument, variables) for argument in arguments)
                return self.value(value, dict(zip(parameters, given, strict=True)))
            case n.Address(symbol) | n.CodeAddress(symbol):
                return self.address(symbol)
        return self.value(expr.operand, variables)

    def assign(self, var, value, variables):
        if var is not None:
            assert var.type.lowest <= value <= var.type.highest, f"{var.name} is given {value}, outside its type"
            (self.globals if var.is_global else variables)[var] = value

    def call(self, function, arguments):
        definition = self.functions[function]
        variables = dict(zip(definition.parameters, arguments, strict=True))
        leaving = self.run(definition.body, variables)
        return self.value(leaving.value, variables) if leaving.value else 0

    def run(self, body, variables):
        """Gives the jump that leaves the body, if one does."""
        for stmt in body:
            jump = None
            match stmt:
                case n.If():
                    jump = self.run(stmt.then if self.value(stmt.condition, variables) else stmt.otherwise, variables)
                case n.Loop() | n.Block():
                    jump = self.run(stmt.body, variables)
                    while isinstance(stmt, n.Loop) and jump in (None, n.Continue(stmt.label)):
                        jump = self.run(stmt.body, variables)
                    jump = None if jump == n.Exit(stmt.label) else jump
                case n.Exit() | n.Continue() | n.Return():
                    jump = stmt
                case _:
                    self.step(stmt, variables)
            if jump:
                return jump
        return None

    def step(self, stmt, variables):
        arguments = [self.value(argument, variables) for argument in getattr(stmt, "arguments", ())]
        match stmt:
            case n.Assign():
                self.assign(stmt.var, self.value(stmt.value, variables), variables)
            case n.Read() | n.Store():
                address, size = self.accessed(stmt, variables), stmt.access.size
                if isinstance(stmt, n.Store):
                    self.store(address, size, self.value(stmt.value, variables))
                else:
                    self.assign(stmt.var, self.load(address, size), variables)
                if stmt.access.volatile:
                    self.seen.append((type(stmt).__name__, size, self.load(address, size)))
            case n.Call():
                self.assign(stmt.result, self.call(stmt.callee, arguments), variables)
            case n.Foreign():
                self.seen.append((stmt.wrapper.name, *(self.names.get(word, word) for word in arguments)))
                variables.update(dict.fromkeys(stmt.results, 0))
            case n.Routine() | n.Bulk():
                self.assign(stmt.result, signed(self.routine(stmt.name, *arguments) or 0), variables)
            case _:
                assert isinstance(stmt, n.Note | n.Barrier), stmt

    def routine(self, name, *arguments):
        if access := re.match(r"(load|store)(\d+)", name):
            return getattr(self, access[1])(arguments[0], int(access[2]) // 8, *arguments[1:])
        if name.startswith(("memcpy", "memmove", "memset")):
            target, source, size = arguments
            data = [source if name.startswith("memset") else self.load(source + i, 1) for i in range(size)]
            return self.memory.update((target + i, byte & 255) for i, byte in enumerate(data))
        return ROUTINES[name](*arguments)
