"""Random programs in the style of a driver: loops, flags, early returns, `goto`, `switch`, and pointers to both
kinds of memory.

Csmith's programs run little of their own code. These run nearly all of it, and print a hash of the path taken.
They are built with -fwrapv, and have no other undefined behaviour.
"""

import random

_TYPES = ("uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t", "_Bool")
_PRELUDE = """\
#include <stdint.h>
#include <stdio.h>
#include <string.h>
struct item { uint64_t a; uint16_t b; uint8_t c : 6; int8_t d; int32_t e; };
struct ring { uint16_t head, tail; uint32_t size; struct item slots[4]; };
static struct ring own = {1, 2, 4}, spare = {3, 0, 3};
__attribute__((section(".data.outside"))) static struct ring outside = {7, 9, 4};
static struct item single = {5, 6, 7, -8, 9};
static volatile uint16_t device = 3;
static uint64_t hash;
static int fuel;
static void mark(uint64_t x) { hash = (hash ^ x) * 1099511628211u + 1; }
"""


def generate(seed: int) -> bytes:
    return _Program(random.Random(seed)).text().encode()


class _Program:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.pick = chance.choice
        self.functions = 0
        self.labels: list[str] = []
        self.counters: list[str] = []
        self.rings = self.pick((["&own"], ["&outside"], ["&own", "&spare"], ["&own", "&outside"]))

    def text(self) -> str:
        parts = [_PRELUDE, *(f"static {self.pick(_TYPES)} g{n} = {self.number()};" for n in range(3))]
        for _ in range(self.chance.randint(2, 5)):
            parts.append(self.function())
            self.functions += 1
        calls = "".join(
            f"fuel = 60; mark(f{n}({self.pick(self.rings)}, &it, i * {self.number()})); " for n in range(self.functions)
        )
        state = "it.a it.b it.c it.d it.e g0 g1 g2 own.head own.tail outside.head single.a single.c single.d"
        shown = "".join(f"mark({name}); " for name in state.split())
        loop = f'for (int i = 0; i < 12; i++) {{ {calls}{shown}printf("%lx\\n", hash); }}'
        return "\n".join([*parts, f"int main(void) {{ struct item it = {{0}}; {loop} return 0; }}\n"])

    def function(self) -> str:
        self.labels = [f"l{n}" for n in range(self.pick((0, 0, 0, 1, 3)))]
        self.unplaced = list(self.labels)
        variables = "".join(f"{self.pick(_TYPES)} v{n} = {self.pick(('x', self.number()))}; " for n in range(3))
        body = self.block(self.chance.randint(1, 3), "")
        counters = "".join(f"{self.pick(('int', 'uint8_t', 'unsigned', 'long'))} i{n} = 0; " for n in range(4))
        ends = "".join(f"{label}: ;\n" for label in self.unplaced)
        head = f"static {self.pick(_TYPES)} f{self.functions}(struct ring *r, struct item *p, {self.pick(_TYPES)} x)"
        start = f"{variables}{counters}_Bool flag = 0; struct item t = *p; uint8_t bytes[4] = {{1, 2}};"
        return f"{head} {{\n{start}\n{body}{ends}mark(v0); mark(t.b); return {self.result()};\n}}"

    def number(self) -> str:
        return str(self.pick((0, 1, 1, 2, 3, 4, 7, 8, -1, -2, 127, 255, 256, 65535, 2147483647, "0x80000000u", "~0ul")))

    def result(self) -> str:
        return self.pick(("0", "1", "-1", self.value(1)))

    def place(self) -> str:
        slot = f"r->slots[{self.pick(('r->head', 'r->tail', '(unsigned)v1'))} % r->size]"
        field = self.pick("abcde")
        memory = (
            "r->head",
            "r->tail",
            f"{slot}.{field}",
            f"p->{field}",
            f"t.{field}",
            f"single.{field}",
            "bytes[v2 & 3]",
        )
        return self.pick(("v0", "v1", "v2", "x", "flag", f"g{self.pick('012')}", *memory, "own.head", "bytes[1]"))

    def value(self, depth: int) -> str:
        if not depth or self.chance.random() < 0.2:
            return self.pick((self.place(), self.place(), self.number(), f"i{self.pick('0123')}"))
        left, right = self.value(depth - 1), self.value(depth - 1)
        divisor = self.pick(("3", "8", "10", "7u", "1000ul", "-3", "r->size", f"(({right} & 7) + 1)"))
        count = self.pick(("1", "8", "31", f"({right} & 15)"))
        return self.pick((
            f"({left} {self.pick('++--*&&|^')} {right})",
            f"({left} {self.pick('+-&')} {self.number()})",
            f"({self.pick(_TYPES)}){left}",
            f"({left} {self.pick('/%')} {divisor})",
            f"((uint{self.pick((32, 64))}_t){left} {self.pick(('<<', '>>'))} {count})",
            f"({left} >> {self.pick('137')})",
            f"({self.test(depth - 1)} ? {left} : {right})",
            self.test(depth - 1),
        ))  # fmt: skip

    def test(self, depth: int) -> str:
        if depth and self.chance.random() < 0.4:
            return f"({self.test(depth - 1)} {self.pick(('&&', '||'))} {self.test(depth - 1)})"
        relation = self.pick(("==", "!=", "<", "<=", ">", ">="))
        compared = f"({self.value(depth)} {relation} {self.pick((self.number(), self.value(0)))})"
        return self.pick((compared, compared, "flag", "!flag", f"(!{self.place()})", f"({self.value(0)} & 1)"))

    def call(self) -> str:
        if not self.functions:
            return self.value(1)
        ring, item = self.pick(("r", *self.rings)), self.pick(("p", "&t", "&t", "&single"))
        return f"f{self.chance.randrange(self.functions)}({ring}, {item}, {self.value(1)})"

    def block(self, depth: int, jumps: str) -> str:
        return "".join(f"{self.statement(depth, jumps)}\n" for _ in range(self.chance.randint(1, 4)))

    def statement(self, depth: int, jumps: str) -> str:
        """`jumps` has a b if `break` is allowed here, and a c if `continue` is."""
        label = f"{self.unplaced.pop()}: " if self.unplaced and self.chance.random() < 0.15 else ""
        return label + (self.compound(depth - 1, jumps) if depth and self.chance.random() < 0.6 else self.simple(jumps))

    def simple(self, jumps: str) -> str:
        leaving = [f"return {self.result()};", *(f"if (fuel-- > 0) goto {label};" for label in self.labels)]
        leaving += ["break;"] * 2 * ("b" in jumps) + ["continue;"] * 2 * ("c" in jumps)
        slot = "r->slots[r->tail % r->size]"
        return self.pick((
            f"{self.place()} {self.pick(('=', '=', '+=', '^=', '|='))} {self.value(2)};",
            f"{self.place()} = {self.value(1)};",
            f"{self.pick(('v0', 'r->head', 'r->tail', 'g0'))} += 1;",
            f"mark({self.value(2)});",
            f"flag = {self.pick('01')};",
            f"v{self.pick('012')} = {self.call()};",
            f"{{ if ({self.test(1)}) {{ {self.pick(leaving)} }} }}",
            f"{{ if ({self.test(0)} && {self.call()}) {{ flag = 1; {self.pick(leaving)} }} }}",
            self.pick((f"t = {slot};", f"{slot} = t;", "*p = t;", "t = single;", "t = (struct item){x, v1};")),
            self.pick(("device = v0;", "v1 = device;", "memmove(bytes, &p->e, 4);", "memset(&t, v2, sizeof t);")),
        ))  # fmt: skip

    def compound(self, depth: int, jumps: str) -> str:
        kind = self.pick(("if", "if", "else", "else", "call", "for", "for", "while", "do", "again", "switch"))
        inner = self.block(depth, "bc" if kind in ("for", "while", "do", "again") else jumps + "b" * (kind == "switch"))
        test, counter = self.test(1), f"i{depth}"
        match kind:
            case "if":
                return f"if ({test}) {{\n{inner}}}"
            case "else" | "call":
                test = test if kind == "else" else self.call()
                return f"if ({test}) {{\n{inner}}} else {{\n{self.block(depth, jumps)}}}"
            case "for":
                bound = self.pick(("2", "3", "6", "(x & 3)"))
                return f"for ({counter} = 0; {counter} < {bound}; {counter}++) {{\n{inner}}}"
            case "while":
                return f"while ({test} && fuel-- > 0) {{\n{inner}}}"
            case "do":
                return f"do {{\n{inner}}} while ({self.pick(('0', f'fuel-- > 0 && {test}'))});"
            case "again":
                return f"flag = 1; while (flag) {{ if (fuel-- < 0) break;\n{inner}flag = 0; if ({test}) flag = 1; }}"
        arms = "".join(
            f"{case}:\n{self.block(0, jumps + 'b')}{self.pick(('', 'break;'))}" for case in ("case 1", "default")
        )
        return f"switch ({self.value(1)} & 3) {{ case 0:\n{inner}{arms}case 3: ; }}"
