"""Random programs of plain counter, pointer and array code, in which steps and offsets often cancel.

Every index stays inside its array by construction: a cursor starts in the middle, and is put back there often.
"""

import random

_TYPES = ("unsigned long", "unsigned long", "long", "unsigned", "int", "unsigned short", "unsigned char")
_PRELUDE = """\
int printf(const char *, ...);
struct cell { long a; int b; short c; };
static long words[256];
static unsigned char bytes[256];
static struct cell cells[256];
static unsigned long hash, total;
static void use(unsigned long x) { hash = (hash ^ x) * 1099511628211u + 1; }
"""
_CURSORS = {"p": "words", "q": "bytes", "c": "cells"}


def generate(seed: int) -> bytes:
    return _Program(random.Random(seed)).text().encode()


class _Program:
    def __init__(self, chance: random.Random) -> None:
        self.chance, self.pick = chance, chance.choice

    def text(self) -> str:
        count = self.chance.randint(1, 3)
        calls = "".join(f"use(f{n}(argc + i, i * 3)); " for n in range(count))
        main = f"""int main(int argc, char **argv) {{
for (int i = 0; i < 256; i++) words[i] = bytes[i] = cells[i].b = i * 7;
for (int i = 0; i < 4; i++) {{ {calls}printf("%lx %lx\\n", hash, total); }}
return 0; }}\n"""
        return "\n".join([_PRELUDE, *map(self.function, range(count)), main])

    def function(self, number: int) -> str:
        self.callees = number
        head = f"static {self.pick(_TYPES)} f{number}({self.pick(_TYPES)} n, {self.pick(_TYPES)} m)"
        start = f"{self.pick(_TYPES)} k = {self.pick(('n', 'm + 1', '0'))}; long *p; unsigned char *q; struct cell *c;"
        parts = (f"{self.centre()}\n{self.block(2)}" for _ in range(self.chance.randint(1, 2)))
        return f"{head} {{\n{start}\n{''.join(parts)}return {self.value()};\n}}"

    def centre(self) -> str:
        return " ".join(
            f"{name} = {array} + {self.pick(('128', '126 + (n & 3)'))};" for name, array in _CURSORS.items()
        )

    def small(self) -> int:
        return self.pick((1, 1, 1, 2, 3))

    def counter(self) -> str:
        return self.pick(("n", "n", "m", "k", "total"))

    def element(self) -> str:
        at = self.pick((0, -1, -1, 1, -self.small(), self.small()))
        index = f"({self.counter()} {self.pick('+-')} {self.small()}) & 255"
        return self.pick((f"p[{at}]", f"q[{at}]", f"c[{at}].{self.pick('abc')}", f"*(p - {at})", f"words[{index}]"))

    def value(self) -> str:
        near = f"{self.counter()} {self.pick('+-')} {self.small()}"
        return self.pick((
            near, near, self.counter(), self.element(), self.element(), f"({near}) - {self.counter()}",
            f"({near}) * {self.pick((2, 3, 24))}", f"{self.element()} + ({near})", "p - words", "c + 1 - cells",
        ))  # fmt: skip

    def block(self, depth: int) -> str:
        return "".join(f"{self.statement(depth)}\n" for _ in range(self.chance.randint(1, 4 + depth)))

    def statement(self, depth: int) -> str:
        if depth and self.chance.random() < 0.3:
            test = f"{self.value()} {self.pick(('<', '>', '==', '!='))} {self.pick((self.small(), self.counter()))}"
            inner, turn = self.block(depth - 1), f"i{depth}"
            bound = self.pick(("2", "(m & 1)"))
            return self.pick((
                f"if ({test}) {{\n{inner}}}",
                f"if ({test}) {{\n{inner}}} else {{\n{self.block(0)}}}",
                f"for (int {turn} = 0; {turn} < {bound}; {turn}++) {{\n{inner}}} {self.centre()}",
            ))  # fmt: skip
        counter, cursor = self.counter(), self.pick("pqc")
        call = f"f{self.chance.randrange(self.callees)}({self.value()}, k)" if self.callees else self.value()
        return self.pick((
            f"{counter}{self.pick(('++', '--'))};",
            f"{counter} {self.pick('+-')}= {self.small()};",
            f"{cursor}{self.pick(('++', '--'))};",
            f"use({self.value()});",
            f"use({self.value()});",
            f"use({self.pick(('*p++', '*--q', 'c++->b', f'{counter}++', f'--{counter}'))});",
            f"{self.element()} {self.pick(('=', '+='))} {self.value()};",
            f"{counter} = {self.pick((self.value(), self.value(), call))};",
        ))  # fmt: skip
