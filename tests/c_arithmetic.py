"""C's integer operators, modelled in Python, and programs that print what C makes of the same cases."""

import operator
from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool

    @property
    def least(self):
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def most(self):
        return (1 << self.bits - self.signed) - 1

    def convert(self, value):
        return int(value != 0) if self.bits == 1 else (value - self.least) % (1 << self.bits) + self.least

    def edges(self):
        half = 1 << self.bits // 2
        values = (0, 1, 2, -1, -7, half - 1, half + 1, self.least, self.least + 1, self.most, self.most // 2 + 1)
        return sorted({self.convert(value) for value in values})

    def literal(self, value):
        high, low = divmod(value % (1 << 128), 1 << 64)
        return f"(({self.name})({f'(unsigned __int128){high}ull << 64 | ' if self.bits > 64 else ''}{low}ull))"


BOOL, INT = Type("_Bool", 1, False), Type("signed int", 32, True)
TYPES = [BOOL] + [
    Type(f"{sign} {name}", bits, sign == "signed")
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64), ("__int128", 128))
    for sign in ("signed", "unsigned")
]


def quotient(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient, "%": lambda a, b: a - quotient(a, b) * b,
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip
TESTS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
}  # fmt: skip
ASSIGNMENTS = [f"{name}=" for name in ARITHMETIC]

# Each is written with the right operand alone, and is computed as the binary operator with this left operand.
UNARY = {"-{b}": ("-", 0), "+{b}": ("+", 0), "~{b}": ("^", -1), "!{b}": ("==", 0)}
STEPS = {"++{a}": "+=", "--{a}": "-="}
CAST = "cast"  # of the right operand, to the left one's type
OPERATORS = [*ARITHMETIC, *TESTS, *ASSIGNMENTS, *UNARY, *STEPS, CAST]


def promoted(type_):
    return INT if type_.bits < INT.bits else type_


def evaluate(name, left_type, left, right_type, right):
    """The result's type and value, or None where C leaves it undefined."""
    if name == CAST:
        return left_type, left_type.convert(right)
    if name in UNARY:
        return evaluate(UNARY[name][0], INT, UNARY[name][1], right_type, right)
    if name in STEPS:
        return evaluate(STEPS[name], left_type, left, INT, 1)
    if name in ASSIGNMENTS:
        result = evaluate(name[:-1], left_type, left, right_type, right)
        return result and (left_type, left_type.convert(result[1]))
    if name in ("<<", ">>"):
        common = promoted(left_type)
        if not 0 <= right < common.bits or (name == "<<" and left < 0):
            return None
    else:
        common = max(promoted(left_type), promoted(right_type), key=lambda t: (t.bits, not t.signed))
        left, right = common.convert(left), common.convert(right)
    if name in TESTS:
        return INT, int(TESTS[name](left, right))
    if name in ("/", "%") and (right == 0 or quotient(left, right) > common.most):
        return None
    exact = ARITHMETIC[name](left, right)
    return None if common.signed and exact != common.convert(exact) else (common, common.convert(exact))


@dataclass(frozen=True)
class Case:
    """An operator on every pair of the operands. An int is a constant in the source; a tuple is read from memory."""

    name: str
    left_type: Type
    lefts: int | tuple[int, ...]
    right_type: Type
    rights: int | tuple[int, ...]

    def rows(self):
        lefts, rights = ((side,) if isinstance(side, int) else side for side in (self.lefts, self.rights))
        pairs = [(left, right) for left in lefts for right in rights]
        results = [evaluate(self.name, self.left_type, left, self.right_type, right) for left, right in pairs]
        return [(*pair, *result) for pair, result in zip(pairs, results, strict=True) if result]

    def expression(self):
        is_assigned = self.name in ASSIGNMENTS or self.name in STEPS
        a = self.left_type.literal(self.lefts) if isinstance(self.lefts, int) and not is_assigned else "a"
        b = self.right_type.literal(self.rights) if isinstance(self.rights, int) else "b"
        if self.name == CAST:
            return f"({self.left_type.name}){b}"
        return self.name.format(a=a, b=b) if "{" in self.name else f"{a} {self.name} {b}"


PRELUDE = r"""
int printf(const char *, ...);
static volatile int zero; /* keeps a translator from knowing which operands a loop reads */
static void show(unsigned long long value) { printf("%llx\n", value); }
static void show_wide(unsigned __int128 value)
{
    printf("%llx %llx\n", (unsigned long long)(value >> 64), (unsigned long long)value);
}
"""


def program(cases):
    """The C, and for each line that it should print, a description and that line."""
    functions, expected = [], []
    for case in cases:
        rows = case.rows()
        if not rows:
            continue
        is_wide = rows[0][2].bits > 64
        # Operands are given as bytes that index a table of the distinct values, which keeps the source short.
        lefts, rights = sorted({row[0] for row in rows}), sorted({row[1] for row in rows})
        picks = "".join(f"\\{lefts.index(row[0]):o}\\{rights.index(row[1]):o}" for row in rows)
        functions.append(f"""
static void case_{len(functions)}(void)
{{
    static {case.left_type.name} lefts[] = {{ {", ".join(map(case.left_type.literal, lefts))} }};
    static {case.right_type.name} rights[] = {{ {", ".join(map(case.right_type.literal, rights))} }};
    static unsigned char picks[] = "{picks}";
    for (int i = zero; i < {2 * len(rows)}; i += 2) {{
        {case.left_type.name} a = lefts[picks[i]];
        {case.right_type.name} b = rights[picks[i + 1]];
        {"show_wide" if is_wide else "show"}({case.expression()});
    }}
}}""")
        for left, right, _, value in rows:
            high, low = divmod(value % (1 << 128), 1 << 64)
            what = f"{case.expression()} with {case.left_type.name} a = {left}, {case.right_type.name} b = {right}"
            expected.append((what, f"{high:x} {low:x}" if is_wide else f"{low:x}"))
    calls = "".join(f"    case_{number}();\n" for number in range(len(functions)))
    return f"{PRELUDE}{''.join(functions)}\nint main(void)\n{{\n{calls}    return 0;\n}}\n", expected
