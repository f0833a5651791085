"""The IR as text, for whoever works on a pass."""

from collections import Counter
from collections.abc import Iterator

from c2pnk.ir import walk
from c2pnk.ir.nodes import (
    Address,
    Apply,
    Assign,
    Binary,
    Block,
    Body,
    Bulk,
    Call,
    CodeAddress,
    Const,
    Continue,
    Exit,
    Expr,
    Foreign,
    Goto,
    If,
    Invoke,
    Label,
    Load,
    Loop,
    Mark,
    Note,
    Origin,
    Read,
    Routine,
    Stmt,
    Store,
    Var,
    Wrap,
)  # fmt: skip
from c2pnk.ir.symbols import Function, Object, Program


class _Printer:
    def __init__(self) -> None:
        self.names: dict[Var | Label | Object, str] = {}
        self.counts: Counter[str] = Counter()

    def name(self, named: Var | Label | Object) -> str:
        if named not in self.names:
            name = "&" * isinstance(named, Object) + named.name
            self.counts[name] += 1
            self.names[named] = name + f".{self.counts[name]}" * (self.counts[name] > 1)
        return self.names[named]

    def expression(self, expr: Expr) -> str:
        match expr:
            case Const():
                return expr.name or str(expr.value)
            case Var():
                return self.name(expr)
            case Address():
                return self.name(expr.object)
            case CodeAddress():
                return f"&{expr.function.name}"
            case Binary():
                return f"({self.expression(expr.left)} {expr.operator} {self.expression(expr.right)})"
            case Wrap():
                return f"{'i' if expr.type.signed else 'u'}{expr.type.bits}({self.expression(expr.operand)})"
            case Load():
                promised = "".join(f"{kind} " for kind in sorted({promise.kind for promise in expr.access.promises}))
                return f"{promised}load{expr.access.size * 8}({self.expression(expr.address)})"
            case Apply():
                return f"{expr.function.name}({', '.join(map(self.expression, expr.arguments))})"
            case Origin():
                return f"{expr.kind}({self.expression(expr.operand)})"

    def head(self, stmt: Stmt) -> str:
        kind = type(stmt).__name__.lower()
        match stmt:
            case Assign():
                return ""
            case Loop() | Block() | Exit() | Continue() | Goto() | Mark():
                return f"{kind} {self.name(stmt.label)}"
            case Call(callee=named) | Foreign(wrapper=named):
                return f"{kind} {named.name}"
            case Routine() if stmt.inline:
                return f"inline {kind} {stmt.name}"
            case Bulk() | Routine():
                return f"{kind} {stmt.name}"
            case Read() | Store():
                return f"{kind}{stmt.access.size * 8}{' volatile' * stmt.access.volatile}"
            case Invoke(callee=Function(name=name)):
                return f"{kind} {name}"
            case Note():
                return f"// {' '.join(stmt.text.split())}"
        return kind

    def lines(self, body: Body, indent: str) -> Iterator[str]:
        for stmt in body:
            results = "".join(f"{self.name(var)} = " for var in walk.results(stmt))
            operands = ", ".join(map(self.expression, walk.operands(stmt)))
            yield indent + results + f"{self.head(stmt)} {operands}".strip()
            if isinstance(stmt, If):
                yield from self.lines(stmt.then, indent + "  ")
                if stmt.otherwise:
                    yield f"{indent}else"
                    yield from self.lines(stmt.otherwise, indent + "  ")
            elif isinstance(stmt, Loop | Block):
                yield from self.lines(stmt.body, indent + "  ")


def show(program: Program) -> str:
    lines = []
    for function, definition in program.functions.items():
        printer = _Printer()
        lines.append(f"function {function.name}({', '.join(map(printer.name, definition.parameters))})")
        lines += printer.lines(definition.body, "  ")
    return "\n".join(lines) + "\n"
