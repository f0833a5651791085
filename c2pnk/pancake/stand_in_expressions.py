"""The stand-in back end's expressions. A Pancake value becomes one C expression for each of its words."""

from typing import NamedTuple

from c2pnk.pancake import tree
from c2pnk.pancake.shapes import Shapes
from c2pnk.pancake.tree import Shape

_MASK = (1 << 64) - 1
# C compilers limit the nesting of brackets, so a longer expression goes through a temporary.
_LONGEST = 200

_OPERATORS = {
    **{operator: f"({{}} {operator} {{}})" for operator in "+-*&|^"},
    **{operator: f"(word)({{}} {operator} {{}})" for operator in ("==", "!=")},
    **{operator: f"(word)((long){{}} {operator} (long){{}})" for operator in ("<", "<=", ">", ">=")},
    **{f"{operator}+": f"(word)({{}} {operator} {{}})" for operator in ("<", "<=", ">", ">=")},
    "&&": "(word)(({} != 0) & ({} != 0))",
    "||": "(word)(({} | {}) != 0)",
}
_SHIFTS = {"<<": "({} << {})", ">>>": "({} >> {})", ">>": "(word)((long){} >> {})", "#>>": "pnk_rotate({}, {})"}


class Words(NamedTuple):
    shape: Shape
    words: list[str]


class ExpressionWriter:
    """Holds the lines and the variables of the C function that is being written."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.files: dict[str, int] = {}
        self.globals: dict[str, Words] = {}
        self.locals: dict[str, Words] = {}
        self.globals_only = False  # inside ld32 or st32
        self.lines: list[str] = []
        self.declared: list[str] = []
        self.count = 0

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}_{self.count}"

    def variable(self, name: str, shape: Shape) -> Words:
        words = [self.fresh(f"v_{name}") for _ in range(self.shapes.size(shape))]
        self.declared += words
        return Words(shape, words)

    def saved(self, word: str) -> str:
        name = self.variable("", 1).words[0]
        self.lines.append(f"{name} = {word};")
        return name

    def site(self, node: tree.Node) -> str:
        """A location packed into one constant, which the run time unpacks."""
        at = node.location
        assert at is not None
        return hex(self.files.setdefault(at.file, len(self.files)) << 48 | at.line << 16 | min(at.column, 0xFFFF))

    def named(self, name: str) -> Words:
        return self.globals[name] if self.globals_only or name not in self.locals else self.locals[name]

    def word(self, node: tree.Expr) -> str:
        match node:
            case tree.Name():
                return self.named(node.name).words[0]
            case tree.Number():
                return f"{node.value & _MASK}ul"
            case tree.Binary():
                text = self._binary(node)
            case tree.Base():
                return "pnk_base"
            case tree.Load(1):
                text = f"pnk_load({self.word(node.address)}, 8, {self.site(node)})"
            case tree.NarrowLoad():
                outer = self.globals_only
                self.globals_only |= node.bits == 32
                text = f"pnk_load({self.word(node.address)}, {node.bits // 8}, {self.site(node)})"
                self.globals_only = outer
            case tree.Not():
                text = f"(word)!{self.word(node.operand)}"
            case _:
                return self.value(node).words[0]
        return text if len(text) < _LONGEST else self.saved(text)

    def _binary(self, node: tree.Binary) -> str:
        if node.operator in _SHIFTS:
            assert isinstance(node.right, tree.Number)
            if node.right.value >= 64:
                return f'pnk_undefined("a shift by 64 or more", {self.site(node)})'
            return _SHIFTS[node.operator].format(self.word(node.left), node.right.value)
        left = self.value(node.left)
        if left.shape != 1:
            return f'pnk_undefined("a comparison of values that are not words", {self.site(node)})'
        return _OPERATORS[node.operator].format(left.words[0], self.word(node.right))

    def value(self, node: tree.Expr) -> Words:
        match node:
            case tree.Name():
                return self.named(node.name)
            case tree.Binary() | tree.Number():
                pass
            case tree.Load() if node.shape != 1:
                shape, address = self.shapes.normal(node.shape), self.saved(self.word(node.address))
                offsets = range(0, 8 * self.shapes.size(shape), 8)
                return Words(shape, [self.saved(f"pnk_load({address} + {n}, 8, {self.site(node)})") for n in offsets])
            case tree.Tuple():
                members = [self.value(member) for member in node.members]
                return Words(tuple([member.shape for member in members]), self._all_saved(members))
            case tree.StructValue():
                given = {name: self.value(member) for name, member in node.members}
                if list(given) != list(self.shapes.structs[node.name]):
                    self.lines.append(
                        f'pnk_undefined("the fields are not in their declared order", {self.site(node)});'
                    )
                return Words(node.name, self._all_saved([given[name] for name in self.shapes.structs[node.name]]))
            case tree.Field():
                whole, start = self.value(node.operand), 0
                for key, shape in self.shapes.members(whole.shape).items():
                    if key == node.member:
                        return Words(shape, whole.words[start : start + self.shapes.size(shape)])
                    start += self.shapes.size(shape)
            case tree.Macro():
                raise AssertionError("the parser makes no macros")
        return Words(1, [self.word(node)])

    def _all_saved(self, members: list[Words]) -> list[str]:
        """Every member is evaluated, and before any word is stored, so that `t = <t.1, t.0>` swaps."""
        return [self.saved(word) for member in members for word in member.words]
