"""What Pancake means, as steps, after CakeML's panSemScript.sml. A value of any shape is a row of words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.pancake import tree
from c2pnk.pancake.check import Program
from c2pnk.prove import routines, terms
from c2pnk.prove.code import Access, Function, Loop, Object, Operand, Step, Unknown, move, pure
from c2pnk.prove.terms import Term, const

_OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor", "<<": "shl", ">>>": "lshr", ">>": "ashr",
    "==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge",
    "<+": "ult", "<=+": "ule", ">+": "ugt", ">=+": "uge",
}  # fmt: skip
_MEANINGS: dict[str, Callable[[Term, Term], Term]] = {
    **{operator: terms.BINARY[name] for operator, name in _OPERATORS.items()},
    "&&": lambda a, b: terms.and_(terms.truth(a), terms.truth(b)),
    "||": lambda a, b: terms.or_(terms.truth(a), terms.truth(b)),
    "#>>": lambda a, b: terms.or_(terms.moved(a, -b.data), terms.moved(a, 64 - b.data)),
}

Value = tuple[tree.Shape, list[Operand]]


class Pancake:
    """A whole program. `start` is what `cml_main` runs."""

    def __init__(self, program: Program, base: Term, is_made_up: Callable[[str, str], bool]) -> None:
        self.shapes, self.base, self.is_made_up = program.shapes, base, is_made_up
        self.trees = {node.name: node for node in program.declarations if isinstance(node, tree.Function)}
        self._callees = {name: set(_calls(node.body)) for name, node in self.trees.items()}
        self.recursive = {name for name in self.trees if name in self._reached(name)}
        known = routines.recognise(self.trees)
        self.routines = {name: routines.MEANINGS[kind] for name, kind in known.items() if kind in routines.MEANINGS}
        self.comparisons = {name for name, kind in known.items() if kind == "compare"}
        self.functions = {
            name: Object(name, "function", code=cache(partial(self._function, node)))
            for name, node in self.trees.items()
        }
        self.exports = {name: self.functions[name] for name, node in self.trees.items() if node.export}
        self.globals: dict[str, tuple[tree.Shape, list[Object]]] = {}
        self.cells: list[Object] = []
        lowering = _Lowering(self)
        for node in program.declarations:
            if isinstance(node, tree.Declare):
                words = lowering.value(node.value)[1]
                cells = [Object(node.name, "private", 8) for _ in words]
                self.globals[node.name] = (self.shapes.normal(node.shape), cells)
                self.cells += cells
                lowering.assign(node.name, words)
        if "main" in self.trees:
            lowering.value(tree.Call("main", ()))
        self.start = Function("cml_main", (), [*lowering.steps, Step("return")])

    def _function(self, node: tree.Function) -> Function:
        lowering = _Lowering(self, node.name)
        parameters = [word for name, shape in node.parameters for word in lowering.declare(name, shape)]
        lowering.emit("jump", data=(1,))  # so that no loop starts at the first step
        lowering.block(node.body)
        lowering.emit("check", (), (terms.ZERO,), "the end of a function, with no return")
        return Function(
            node.name, tuple(parameters), [*lowering.steps, Step("return")], None, node.name in self.recursive
        )

    def _reached(self, name: str) -> list[str]:
        found = list(self._callees[name])
        for callee in found:
            found += [other for other in self._callees[callee] if other not in found]
        return found


@frozen
class _Primed(tree.While):
    reads: tuple[tree.Stmt, ...]  # which come before each test


class _Lowering:
    def __init__(self, program: Pancake, function: str = "") -> None:
        self.program, self.shapes = program, program.shapes
        self.is_made_up = partial(program.is_made_up, function)
        self.steps: list[Step] = []
        self.scope: dict[str, tuple[tree.Shape, list[str]]] = {}
        self.loops: list[tuple[list[int], list[int]]] = []  # the breaks and the continues of each loop
        self.at: Location | None = None
        self.declared = 0

    def emit(self, op: str, to: Sequence[str] = (), args: Sequence[Operand] = (), data: object = None) -> int:
        self.steps.append(Step(op, tuple(to), tuple(args), data, self.at))
        return len(self.steps) - 1

    def compute(self, function: Callable[..., Term], *args: Operand) -> Operand:
        if all(isinstance(arg, Term) for arg in args):
            return function(*args)
        self.steps.append(pure(f"#{len(self.steps)}", function, args, self.at))
        return self.steps[-1].to[0]

    def declare(self, name: str, shape: tree.Shape) -> list[str]:
        self.declared += 1
        shape = self.shapes.normal(shape)
        self.scope[name] = (shape, [f"{name}#{self.declared}.{n}" for n in range(self.shapes.size(shape))])
        return self.scope[name][1]

    def assign(self, name: str, words: list[Operand]) -> None:
        if name not in self.scope:
            for cell, word in zip(self.program.globals[name][1], words, strict=True):
                self.emit("store", (), (cell.address, word), Access(8, 8))
            return
        if len(words) > 1:  # all are read before any is written
            words = [self.compute(terms.add, word, terms.ZERO) for word in words]
        self.steps += [move(to, word, self.at) for to, word in zip(self.scope[name][1], words, strict=True)]

    def load(self, address: Operand, access: Access) -> Operand:
        return self.steps[self.emit("load", (f"#{len(self.steps)}",), (address,), access)].to[0]

    def word(self, node: tree.Expr) -> Operand:
        (word,) = self.value(node)[1]
        return word

    def value(self, node: tree.Expr | tree.Call) -> Value:
        match node:
            case tree.Number(number):
                return 1, [const(number)]
            case tree.Base():
                return 1, [self.program.base]
            case tree.Name(name) if name in self.scope:
                return self.scope[name][0], list(self.scope[name][1])
            case tree.Name(name):
                shape, cells = self.program.globals[name]
                return shape, [self.load(cell.address, Access(8, 8)) for cell in cells]
            case tree.Binary(operator, left, right):
                if operator in ("<<", ">>", ">>>", "#>>") and not (
                    isinstance(right, tree.Number) and 0 <= right.value < 64
                ):
                    self.emit("check", (), (terms.ZERO,), "a shift by 64 or more")
                    return 1, [terms.ZERO]
                return 1, [self.compute(_MEANINGS[operator], self.word(left), self.word(right))]
            case tree.Not(operand):
                return 1, [self.compute(terms.is_zero, self.word(operand))]
            case tree.NarrowLoad(bits, address):
                return 1, [self.load(self.word(address), Access(bits // 8, bits // 8, "heap"))]
            case tree.Load(shape, address):
                shape, start = self.shapes.normal(shape), self.word(address)
                places = [self.compute(terms.add, start, const(8 * n)) for n in range(self.shapes.size(shape))]
                return shape, [self.load(place, Access(8, 8, "heap")) for place in places]
            case tree.Tuple(members):
                values = list(map(self.value, members))
                return tuple(shape for shape, _ in values), [word for _, words in values for word in words]
            case tree.StructValue(name, given) if [member for member, _ in given] == list(self.shapes.members(name)):
                return name, [word for _, member in given for word in self.value(member)[1]]
            case tree.Field(operand, member):
                shape, words = self.value(operand)
                for key, inner in self.shapes.members(shape).items():
                    if key == member:
                        return inner, words[: self.shapes.size(inner)]
                    words = words[self.shapes.size(inner) :]
            case tree.Call(name, arguments):
                words = [word for argument in arguments for word in self.value(argument)[1]]
                if name in self.program.routines:
                    meaning, needs = self.program.routines[name]
                    self.emit("check", (), (self.compute(needs, *words),), "a division by zero")
                    return 1, [self.compute(meaning, *words)]
                shape = self.shapes.normal(self.program.trees[name].result)
                results = [f"#{len(self.steps)}.{n}" for n in range(self.shapes.size(shape))]
                self.emit("call", results, (self.program.functions[name].address, *words))
                return shape, list(results)
        raise Unknown(f"the Pancake expression at {node.location}")

    def block(self, body: Sequence[tree.Stmt]) -> None:
        outer = dict(self.scope)
        body = _unprimed(body, {*self.scope, *self.program.globals}, self.is_made_up)
        for node in body:
            self.at = node.location or self.at
            self.statement(node)
        self.scope = outer

    def land(self, *jumps: int) -> None:
        """Makes the last target of each of these steps the next step."""
        for index in jumps:
            self.steps[index] = self.steps[index]._replace(data=(*self.steps[index].data[:-1], len(self.steps)))

    def test(self, condition: tree.Expr) -> int:
        holds = self.compute(terms.truth, self.word(condition))
        return self.emit("branch", (), (holds,), (len(self.steps) + 1, None))

    def statement(self, node: tree.Stmt) -> None:
        match node:
            case tree.Call():
                self.value(node)
            case tree.Declare(name, shape, value):
                words = self.value(value)[1]
                self.steps += [
                    move(to, word, self.at) for to, word in zip(self.declare(name, shape), words, strict=True)
                ]
            case tree.Assign(name, value):
                self.assign(name, self.value(value)[1])
            case tree.Store(bits, address, value):
                start, words = self.word(address), self.value(value)[1]
                for n, word in enumerate(words):
                    place = self.compute(terms.add, start, const(8 * n))
                    self.emit("store", (), (place, word), Access(bits // 8, bits // 8, "heap"))
            case tree.SharedLoad(bits, name, address):
                self.assign(name, [self.load(self.word(address), Access(bits // 8, 8 if bits == 64 else 1, "shared"))])
            case tree.SharedStore(bits, address, value):
                access = Access(bits // 8, 8 if bits == 64 else 1, "shared")
                self.emit("store", (), (self.word(address), self.word(value)), access)
            case tree.ForeignCall(name, arguments):
                self.emit("ffi", (), list(map(self.word, arguments)), f"ffi{name}")
            case tree.If(condition, then, otherwise):
                skip = self.test(condition)
                self.block(then)
                done = self.emit("jump", data=(None,))
                self.land(skip)
                self.block(otherwise)
                self.land(done)
            case tree.While():
                self.loop(node)
            case tree.Block(body):
                self.block(body)
            case tree.Return(value):
                self.emit("return", (), self.value(value)[1])
            case tree.Keyword("break" | "continue" as word):
                self.loops[-1][word == "continue"].append(self.emit("jump", data=(None,)))
            case tree.Raise() | tree.HandledCall():
                self.emit("unknown", data="a Pancake exception")

    def loop(self, node: tree.While) -> None:
        reads = node.reads if isinstance(node, _Primed) else ()
        head, at = self.emit("head", data=(loop := Loop(is_primed=bool(reads)))), self.at
        self.block(reads)
        self.at = at
        self.loops.append(([self.test(node.condition)], []))
        self.block(node.body)
        breaks, continues = self.loops.pop()
        self.at = at
        self.land(*continues)
        self.emit("jump", data=(head,))
        self.land(*breaks)
        loop.end = len(self.steps)
        if not continues and not _falls_through(node.body):  # it runs once, as a block that `break` leaves
            self.steps[head] = Step("jump", data=(head + 1,))
            self.steps[-1] = Step("unknown", data="the end of a block")


def _unprimed(body: Sequence[tree.Stmt], names: set[str], is_made_up: Callable[[str], bool]) -> list[tree.Stmt]:
    """Makes one loop of `R; while c { B; R }`, which has R before each `continue` too. R are shared loads, and
    assignments to variables that the C lacks. `names` are the variables in scope."""
    done: list[tree.Stmt] = []
    for node in body:
        if isinstance(node, tree.While):
            outer = [*names, *(one.name for one in done if isinstance(one, tree.Declare))]
            inner = {one.name for one in _inside(node.body) if isinstance(one, tree.Declare)}
            is_plain = len(inner.union(outer)) == len(inner) + len(outer)  # so a name means one thing
            rest, reads, before = node.body, list[tree.Stmt](), list(done)
            for at in reversed(range(len(done) if is_plain else 0)):
                last, left = done[at], []
                if isinstance(last, tree.Declare) and last.shape == 1:
                    if isinstance(last.value, tree.Number):
                        continue
                    left = [replace(last, value=tree.Number(0))]
                    last = tree.Assign(last.name, last.value, location=last.location)
                shorter = _without(last, rest) if isinstance(last, tree.SharedLoad | tree.Assign) else None
                if shorter is None or shorter == rest or (isinstance(last, tree.Assign) and not is_made_up(last.name)):
                    break
                rest, reads, before[at : at + 1] = shorter, [last, *reads], left
            if any(isinstance(one, tree.SharedLoad) or any(_calls((one,))) for one in reads):
                done, node = before, _Primed(node.condition, rest, tuple(reads), location=node.location)
        done.append(node)
    return done


def _without(last: tree.Stmt, body: tuple[tree.Stmt, ...], is_whole: bool = True) -> tuple[tree.Stmt, ...] | None:
    """A loop's body, or a part of it, without the statement that ends each turn. None if some turn ends otherwise."""
    done: list[tree.Stmt] = []
    for node in body:
        if node == tree.Keyword("continue") and (not done or done.pop() != last):
            return None
        for key in ("then", "otherwise") if isinstance(node, tree.If) else ("body",) * isinstance(node, tree.Block):
            if (inner := _without(last, getattr(node, key), False)) is None:
                return None
            node = replace(node, **{key: inner})  # type: ignore[arg-type]
        done.append(node)
    return None if is_whole and _falls_through(body) and (not done or done.pop() != last) else tuple(done)


def _inside(body: Sequence[tree.Stmt], into: tuple[type, ...] = (tree.If, tree.Block)) -> Iterator[tree.Stmt]:
    for node in body:
        yield node
        for key in ("body", "then", "otherwise") if isinstance(node, into) else ():
            yield from _inside(getattr(node, key, ()), into)


def _calls(body: Sequence[tree.Stmt]) -> Iterator[str]:
    values = (getattr(node, "value", node) for node in _inside(body, (tree.If, tree.Block, tree.While)))
    return (value.function for value in values if isinstance(value, tree.Call))


def _falls_through(body: Sequence[tree.Stmt]) -> bool:
    match body[-1] if body else None:
        case tree.Return() | tree.Keyword("break" | "continue"):
            return False
        case tree.If(_, then, otherwise):
            return _falls_through(then) or _falls_through(otherwise)
        case tree.Block(inner):
            return _falls_through(inner)
    return True
