"""Tokens → tree, by recursive descent and precedence climbing. Accepts what cake's grammar accepts."""

from collections.abc import Callable
from typing import TypeVar

from c2pnk.base.diagnostics import InputError, Location, error
from c2pnk.pancake import tree
from c2pnk.pancake.lexer import END, is_annotation, is_name, is_number, tokenise
from c2pnk.pancake.preprocess import Expanded
from c2pnk.pancake.syntax_errors import explain

MAX_NESTING = 5000
MAX_TUPLE_NESTING = 100
MAX_SHAPE = 4096
MAX_DIGITS = 1000

_Item = TypeVar("_Item")

_TUPLE_DEPTH = MAX_NESTING // MAX_TUPLE_NESTING
_EQUALITY, _ORDER, _SHIFT = 3, 4, 11
_LOADS = {"lds": 5, "ld8": 6, "ld32": 7}
_LEVELS = {
    "||": 1, "&&": 2, "==": _EQUALITY, "!=": _EQUALITY,
    **dict.fromkeys(["<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+"], _ORDER),
    "|": 8, "^": 9, "&": 10, **dict.fromkeys(["<<", ">>", ">>>", "#>>"], _SHIFT), "+": 12, "-": 12, "*": 13,
}  # fmt: skip
_CONSTANTS = {"true": 1, "false": 0, "@biw": 8}
_BASES = ("@base", "@top")  # cake's lexer reads both as @base
_OPERAND_STARTS = frozenset(["(", "!", "<", *_LOADS, *_CONSTANTS, *_BASES])
_STORES = {"st": 64, "st32": 32, "st8": 8}
_SHARED_LOADS = {"ldw": 64, "ld32": 32, "ld16": 16, "ld8": 8}
_SHARED_STORES = {"stw": 64, "st32": 32, "st16": 16, "st8": 8}


def parse(expanded: Expanded) -> tuple[tree.Declaration, ...]:
    return _Parser(expanded).program()


class _Parser:
    def __init__(self, expanded: Expanded) -> None:
        self.text = expanded.text
        self.locate = expanded.locate
        self.tokens, self.offsets = tokenise(expanded.text)
        self.index = 0
        self.depth = 0
        self.in_angles = False  # directly inside `< ... >`, where `>` may be the closing bracket
        self.closing: dict[int, bool] = {}  # by index, each `>` that took a trial parse to tell

    def program(self) -> tuple[tree.Declaration, ...]:
        declarations: list[tree.Declaration] = []
        while (token := self.tokens[self.index]) != END:
            if token in ("fun", "inline", "export"):
                declarations.append(self.function())
            elif self.accept("var"):
                name, shape, at = self.shaped_name()
                self.expect("=")
                declarations.append(tree.Declare(name, shape, self.expression(), location=at))
                self.expect(";")
            elif self.accept("struct"):
                at, name = self.here(), self.name()
                self.expect("{")
                members = tuple((n, shape) for n, shape, _ in self.listed(self.shaped_name, "}"))
                declarations.append(tree.Struct(name, members, location=at))
            elif is_annotation(token):
                declarations.append(self.annotation())
            else:
                raise self.unexpected("'fun', 'var' or 'struct'")
        return tuple(declarations)

    def function(self) -> tree.Function:
        inline, export = self.accept("inline"), self.accept("export")
        self.expect("fun")
        name, result, at = self.shaped_name()
        self.expect("(")
        parameters = () if self.accept(")") else tuple((n, s) for n, s, _ in self.listed(self.shaped_name, ")"))
        return tree.Function(name, parameters, self.block(), result, inline, export, location=at)

    def shaped_name(self) -> tuple[str, tree.Shape, Location]:
        token = self.tokens[self.index]
        shaped = token == "{" or is_number(token) or (is_name(token) and self.tokens[self.index + 1].isidentifier())
        shape = self.shape() if shaped else 1
        at = self.here()
        return self.name(), shape, at

    def shape(self) -> tree.Shape:
        token = self.tokens[self.index]
        if is_name(token):
            return self.name()
        if is_number(token):
            at, words = self.here(), self.number()
            if not 1 <= words <= MAX_SHAPE:
                raise error("pancake-shape", f"a shape has 1 to {MAX_SHAPE} words, not {words}", at, "write '1'")
            return words
        if token != "{":
            raise self.unexpected("a shape such as '1'")
        self.descend(_TUPLE_DEPTH)
        self.index += 1
        members = self.listed(self.shape, "}")
        self.depth -= _TUPLE_DEPTH
        return members

    # Statements

    def block(self) -> tuple[tree.Stmt, ...]:
        self.descend()
        self.expect("{")
        body = []
        while self.tokens[self.index] != "}":
            body.append(self.statement())
        self.index += 1
        self.depth -= 1
        return tuple(body)

    def statement(self) -> tree.Stmt:
        token, at = self.tokens[self.index], self.here()
        if token == "if":
            self.index += 1
            return tree.If(self.expression(), self.block(), self.block() if self.accept("else") else (), location=at)
        if token == "while":
            self.index += 1
            return tree.While(self.expression(), self.block(), location=at)
        if is_annotation(token):
            return self.annotation()
        statement = self.simple_statement(token, at)
        self.expect(";")
        return statement

    def simple_statement(self, token: str, at: Location) -> tree.Stmt:
        if is_name(token):
            return self.call() if self.tokens[self.index + 1] == "(" else self.assignment(at)
        if token == "{":
            return tree.Block(self.block(), location=at)
        self.index += 1
        if token == "var":
            name, shape, at = self.shaped_name()
            self.expect("=")
            return tree.Declare(name, shape, self.value(), location=at)
        if token in _STORES:
            return tree.Store(_STORES[token], *self.two_operands(), location=at)
        if token == "!":
            return self.shared_access(at)
        if token == "return":
            return tree.Return(self.value(), location=at)
        if token in ("break", "continue", "skip", "tick") and self.tokens[self.index] != "=":
            return tree.Keyword(token, location=at)
        if token == "raise":
            return tree.Raise(self.name(), self.expression(), location=at)
        if token[:1] == "@" and len(token) > 1 and token not in _OPERAND_STARTS:
            match self.arguments():
                case (first, first_length, second, second_length):
                    return tree.ForeignCall(token[1:], (first, first_length, second, second_length), location=at)
                case given:
                    text = f"a foreign call takes exactly four arguments, not {len(given)}"
                    raise error("pancake-syntax", text, at, "pass two (address, length) pairs; a length may be 0")
        self.index -= 1
        raise self.unexpected("a statement")

    def assignment(self, at: Location) -> tree.Stmt:
        name = self.name()
        self.expect("=")
        if not self.accept("with"):
            return tree.Assign(name, self.value(), location=at)
        exception = self.name()
        self.expect("in")
        variable = self.name()
        self.expect("=>")
        handler = self.block()
        self.expect("handle")
        return tree.HandledCall(name, exception, variable, handler, self.call(), location=at)

    def shared_access(self, at: Location) -> tree.Stmt:
        token = self.tokens[self.index]
        if token not in _SHARED_LOADS and token not in _SHARED_STORES:
            raise self.unexpected("a shared load or store such as 'ldw'")
        self.index += 1
        if token in _SHARED_STORES:
            return tree.SharedStore(_SHARED_STORES[token], *self.two_operands(), location=at)
        name = self.name()
        self.expect(",")
        return tree.SharedLoad(_SHARED_LOADS[token], name, self.expression(), location=at)

    def two_operands(self) -> tuple[tree.Expr, tree.Expr]:
        first = self.expression()
        self.expect(",")
        return first, self.expression()

    def annotation(self) -> tree.Annotation:
        text = self.tokens[self.index][2:-2].encode("latin-1").decode(errors="surrogateescape")
        node = tree.Annotation(text.strip(), location=self.here())
        self.index += 1
        return node

    def value(self) -> tree.Expr | tree.Call:
        if self.tokens[self.index + 1] != "(" or not is_name(self.tokens[self.index]):
            return self.expression()
        start = self.index
        call = self.call()
        if self.tokens[self.index] in _LEVELS or self.tokens[self.index] == ".":
            self.index = start + 1
            raise self.unexpected("';'")
        return call

    def call(self) -> tree.Call:
        at = self.here()
        return tree.Call(self.name(), self.arguments(), location=at)

    def arguments(self) -> tuple[tree.Expr, ...]:
        self.expect("(")
        return () if self.accept(")") else self.listed(self.expression, ")")

    # Expressions

    def expression(self, loosest: int = 1) -> tree.Expr:
        token = self.tokens[self.index]
        tightest = _LOADS.get(token, 0)
        left: tree.Expr
        if tightest >= loosest:
            at = self.here()
            self.index += 1
            if token == "lds":
                left = tree.Load(self.shape(), self.expression(tightest + 1), location=at)
            else:
                left = tree.NarrowLoad(int(token[2:]), self.expression(tightest + 1), location=at)
        else:
            left, tightest = self.operand(), _LEVELS["*"]
            while self.tokens[self.index] == ".":
                self.index += 1
                at = self.here()
                member = self.number() if self.tokens[self.index].isdecimal() else self.name()
                left = tree.Field(left, member, location=at)
        while loosest <= (level := _LEVELS.get(operator := self.tokens[self.index], 0)) <= tightest:
            if operator == ">" and self.in_angles and self.closes_angles():
                break
            at = self.here()
            self.index += 1
            right = self.shift_count() if level == _SHIFT else self.expression(level + 1)
            left = tree.Binary(operator, left, right, location=at)
            tightest = level - 1 if level in (_EQUALITY, _ORDER) else level
        return left

    def closes_angles(self) -> bool:
        """cake takes `>` as a comparison whenever an operand can be parsed after it."""
        start, depth, following = self.index, self.depth, self.tokens[self.index + 1]
        if following != "<":
            return not (following in _OPERAND_STARTS or is_name(following) or is_number(following))
        if start not in self.closing:
            self.closing[start] = False
            self.index += 1
            try:
                self.expression(_ORDER + 1)
            except InputError as failure:
                if failure.diagnostics[0].code == "pancake-limit":
                    raise
                self.closing[start] = True
            self.index, self.depth, self.in_angles = start, depth, True
        return self.closing[start]

    def shift_count(self) -> tree.Number:
        token, at = self.tokens[self.index], self.here()
        negative = token[:1] == "-" and token.strip("-0")
        if not is_number(token) or negative or _LEVELS.get(self.tokens[self.index + 1], 0) > _SHIFT:
            raise self.unexpected("a shift count")
        return tree.Number(self.number(), location=at)

    def operand(self) -> tree.Expr:
        token = self.tokens[self.index]
        if token == "(":
            self.descend()
            self.index += 1
            outer, self.in_angles = self.in_angles, False
            inner = self.expression()
            self.expect(")")
            self.in_angles = outer
            self.depth -= 1
            return inner
        at = self.here()
        if is_name(token):
            self.index += 1
            if self.tokens[self.index] == "<" and self.tokens[self.index + 2] == "=":
                return tree.StructValue(token, self.in_brackets(self.member_value), location=at)
            return tree.Name(token, location=at)
        if is_number(token):
            return tree.Number(self.number(), location=at)
        if token == "<":
            return tree.Tuple(self.in_brackets(self.expression), location=at)
        if token in _CONSTANTS or token in _BASES:
            self.index += 1
            return tree.Base(location=at) if token in _BASES else tree.Number(_CONSTANTS[token], location=at)
        if token != "!":
            raise self.unexpected("an expression")
        self.descend()
        self.index += 1
        negated = tree.Not(self.operand(), location=at)
        self.depth -= 1
        return negated

    def in_brackets(self, item: Callable[[], _Item]) -> tuple[_Item, ...]:
        self.descend(_TUPLE_DEPTH)
        self.index += 1
        outer, self.in_angles = self.in_angles, True
        items = self.listed(item, ">")
        self.in_angles = outer
        self.depth -= _TUPLE_DEPTH
        return items

    def member_value(self) -> tuple[str, tree.Expr]:
        name = self.name()
        self.expect("=")
        return name, self.expression()

    # Tokens

    def listed(self, item: Callable[[], _Item], closing: str) -> tuple[_Item, ...]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        self.expect(closing)
        return tuple(items)

    def name(self) -> str:
        token = self.tokens[self.index]
        if not is_name(token):
            raise self.unexpected("a name")
        self.index += 1
        return token

    def number(self) -> int:
        token = self.tokens[self.index]
        if len(token) > MAX_DIGITS:
            raise error("pancake-limit", f"a number has over {MAX_DIGITS} digits", self.here(), "a word holds 20")
        self.index += 1
        return int(token)

    def accept(self, token: str) -> bool:
        found = self.tokens[self.index] == token
        self.index += found
        return found

    def expect(self, token: str) -> None:
        if self.tokens[self.index] != token:
            raise self.unexpected(f"'{token}'")
        self.index += 1

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > MAX_NESTING:
            text = f"this is nested too deep: the limit is {MAX_NESTING} levels, or {MAX_TUPLE_NESTING} of tuples"
            raise error("pancake-limit", text, self.here(), "split it up")

    def here(self) -> Location:
        return self.locate(self.offsets[self.index], self.tokens[self.index])

    def unexpected(self, expected: str) -> InputError:
        index, text, remedy = explain(self.tokens, self.offsets, self.text, self.index, expected)
        return error("pancake-syntax", text, self.locate(self.offsets[index], self.tokens[index]), remedy)
