"""python benchmarks/scaling.py [SHAPE...] [-O1] [-O2]

What ten times the input costs, in CPU time (the best of three) and in bytes of Pancake. With PANCAKE_COMPILER set,
the shapes that are one long block also give the time that cake takes.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from c2pnk.pancake.check import load_program
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source


def lines(count: int, line) -> str:
    return "\n".join(map(line, range(count)))


def cases(count: int) -> str:
    arms = lines(count, lambda n: f"case {n}: total += use({n});")
    return f"int use(int); int f(int x) {{ int total = 0; switch (x) {{\n{arms}\n}} return total; }}"


def labels(count: int) -> str:
    steps = lines(count, lambda n: f"at{n}: if (use({n})) goto at{(n * 7 + 3) % count};")
    return f"int use(int); void f(void) {{\n{steps}\n}}"


def functions(count: int) -> str:
    each = lines(count, lambda n: f"static long c{n}; static void f{n}(int ch) {{ if (ch == {n}) use(c{n}++); }}")
    return f"void use(long);\n{each}\nvoid notified(int ch) {{\n{lines(count, 'f{}(ch);'.format)}\n}}"


def loops(count: int) -> str:
    each = lines(count, lambda n: f"for (int i = 0; i < ch; i++) table[(i + {n}) & 63] += outside[i];")
    return f"static long table[64]; extern int outside[]; long f(int ch) {{\n{each}\nreturn table[ch & 63]; }}"


def products(count: int) -> str:
    each = lines(count, lambda n: f"x = x * y + {n + 1};")
    return f"unsigned long f(unsigned long x, unsigned long y) {{\n{each}\nreturn x; }}"


def quotients(count: int) -> str:
    each = lines(count, lambda n: f"x += y / {2 * n + 3}; y ^= x;")
    return f"unsigned long f(unsigned long x, unsigned long y) {{\n{each}\nreturn x; }}"


def stores(count: int) -> str:
    each = lines(count, lambda n: f"device[{n}] = device[{n + 1}] + x;")
    return f"void f(volatile unsigned *device, unsigned x) {{\n{each}\n}}"


SHAPES = {cases: 30, labels: 30, functions: 150, loops: 30, products: 100, quotients: 100, stores: 100}
BLOCKS = (products, quotients, stores)


def measure(path: Path, shape, count: int, level: int) -> list[float]:
    path.write_text(shape(count))
    start = time.process_time()
    pancake = translate(Request((Source(path, ("--target=aarch64-none-elf",)),), "scaled", level, strict=True)).pancake
    found = [time.process_time() - start, len(pancake)]
    if shape in BLOCKS and (cake := os.environ.get("PANCAKE_COMPILER")):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        source = load_program(pancake, "scaled.pnk").expanded
        subprocess.run([cake, "--pancake", "--target=arm8"], input=source, capture_output=True, check=True)
        found.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return found


def best(*arguments) -> list[float]:
    return [min(figures) for figures in zip(*(measure(*arguments) for _ in range(3)), strict=True)]


def main(path: Path, arguments: list[str]) -> None:
    levels = [level for level in (1, 2) if f"-O{level}" in arguments] or [1, 2]
    for shape in [shape for shape in SHAPES if shape.__name__ in arguments] or SHAPES:
        for level in levels:
            small, large = (best(path, shape, SHAPES[shape] * factor, level) for factor in (1, 10))
            forms = ("{:.2f} to {:.2f} s", "{:,} to {:,} bytes", "cake {:.2f} to {:.2f} s")
            shown = (f"{form.format(a, b)} ({b / a:.1f}x)" for form, a, b in zip(forms, small, large, strict=False))
            print(
                f"{shape.__name__} -O{level}, {SHAPES[shape]} to {SHAPES[shape] * 10}: {', '.join(shown)}", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory, "scaled.c"), sys.argv[1:])
