"""python benchmarks/translation.py [SDDF]

How long translation takes and how much memory it needs, each as a whole run of the command.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from c2pnk.integrate.corpus.components import upstream_components

PART = """
struct queue{n} {{ unsigned short head, tail; unsigned long slots[8]; }};
static struct queue{n} own{n};
extern struct queue{n} outside{n};
static int take{n}(struct queue{n} *q, unsigned long *into) {{
    if (q->head == q->tail) return -1;
    *into = q->slots[q->head++ % 8];
    return 0;
}}
static void move{n}(int ch) {{
    unsigned long item;
    while (!take{n}(&outside{n}, &item)) own{n}.slots[own{n}.tail++ % 8] = item / 3;
    if (ch == {n}) notify(own{n}.slots[0]);
}}
"""


def measure(*arguments: object) -> tuple[float, float, float]:
    """The best of three runs: CPU seconds, elapsed seconds and megabytes."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        command = [sys.executable, "-m", "c2pnk", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {' '.join(command)}")
        runs.append((usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024))
    return min(runs)


def synthetic(path: Path, parts: int) -> Path:
    calls = "".join(f"move{n}(ch);\n" for n in range(parts))
    text = "".join(PART.format(n=n) for n in range(parts))
    path.write_text(f"void notify(unsigned long);\n{text}void notified(int ch) {{\n{calls}}}\n")
    return path


def lwip(sddf: Path) -> list[object]:
    """Its core, with the echo server's options."""
    source, echo = sddf / "network/ipstacks/lwip/src", sddf / "examples/echo_server/include"
    files = [*sorted(source.glob("core/*.c")), *sorted(source.glob("core/ipv4/*.c"))]
    flags = upstream_components(sddf, path_in("MICROKIT_SDK"), patterns=("network/copy",))[0].request.sources[0].flags
    includes = (f"-I{directory}" for directory in (echo / "lwip", echo, source / "include"))
    return ["--strict", *files, source / "netif/ethernet.c", source / "api/err.c", "--", *flags, *includes]


def path_in(variable: str) -> Path | None:
    return Path(os.environ[variable]) if os.environ.get(variable) else None


def main(scratch: Path, sddf: Path | None) -> None:
    for level in ("-O1", "-O2"):
        if sddf:
            (source,) = upstream_components(sddf, patterns=("ethernet/imx",))[0].request.sources
            cpu, _, memory = measure("translate", level, source.path, "-o", scratch, "--", *source.flags)
            print(f"{level} i.MX driver: {cpu:.2f} s of CPU, {memory:.0f} MB")
            cpu, _, memory = measure("translate", level, "-o", scratch, *lwip(sddf))
            print(f"{level} lwIP: {cpu:.1f} s of CPU, {memory:.0f} MB")
            elapsed = measure("corpus", level, "--sddf", sddf, "--backend", "stand-in")[1]
            print(f"{level} whole corpus: {elapsed:.1f} s")
        small, large = (
            measure("translate", level, synthetic(scratch / "big.c", n), "-o", scratch) for n in (100, 1000)
        )
        print(f"{level} 1,500 and 15,000 lines: {small[0]:.1f} and {large[0]:.1f} s of CPU", end=" ")
        print(f"({large[0] / small[0]:.1f}x), {small[2]:.0f} and {large[2]:.0f} MB ({large[2] / small[2]:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory), Path(sys.argv[1]) if sys.argv[1:] else None)
