"""Breaks translations of the bundled copier and of subjects/ in seeded ways. `prove` must never accept a fault.

    python -m fuzz.mutants FIRST COUNT [--no-play | --play-all]

It takes COUNT different mutants, from seed FIRST on. Each that is proved is played against the C by `compare`, and a
difference makes it WRONG. To show what that can catch, --play-all plays the others too.
A mutant of the hints changes no behaviour, so it must never be refuted.
"""

import copy
import functools
import itertools
import multiprocessing
import random
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from c2pnk.base import resources
from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate import proving
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.pancake.check import check_text
from c2pnk.pancake.macros import expand
from c2pnk.pipeline import translate
from c2pnk.prove import clang
from c2pnk.prove.theorem import Subject
from c2pnk.request import Request
from c2pnk.toolchain.backend import choose_backend

SMALL = Path(__file__).with_name("subjects")
# A mutant of a bundled component takes ten times as long as one of a small program.
SUBJECTS = [(name, level) for name in ("copy", *["consumer", "device", "packets", "timers"] * 9) for level in (1, 2)]

# Each is a pattern in a line of code, and what it may become.
PANCAKE = {
    "operator": [(r" \+ ", " - "), (r" - ", " + "), (r" & ", " | "), (r" \| ", " & "), (r" == ", " != "),
                 (r" != ", " == "), (r" (<|>)(\+?) ", r" \1=\2 "), (r" (<|>)=(\+?) ", r" \1\2 "), (r" && ", " || "),
                 (r"if !", "if ")],
    "constant": [(r"(?<![\w.])(?<!lds )(?<!\()(\d+)(?=[;,)]| [^a-z@(])", lambda m: str(int(m[1]) + 1))],
    "width": [(r"!(ld|st)16", r"!\g<1>8"), (r"!(ld|st)32", r"!\g<1>16"), (r"!(ld|st)w", r"!\g<1>32"),
              (r"!(ld|st)16", r"!\g<1>32"), (r"& 4294967295", "& 65535")],
    "signedness": [(r" ([<>]=?)\+ ", r" \1 "), (r" >>> ", " >> ")],
    "dropped": [(r"^ *(!st|st|@|\w+\(|break|\w+ = ).*;$", "skip;")],
    "lost read": [(r"!ld\w+ .*;", "skip;")],
    "double fetch": [(r"!ld\w+ .*;", r"\g<0> \g<0>")],
    "one value": [(r"(!st\w+ .*), (.*);", r"\1, (\2) + ((\2) == 9741);")],
    "turn 1000": [(r"^( *)(while .*\{)$", r"var turn = 0; \2 turn = turn + 1; if turn == 1000 { break; }")],
}  # fmt: skip
GLUE = [
    (r"\b(c2pnk_in|in)\[(\d)\]", lambda m: f"{m[1]}[{int(m[2]) + 1}]"),
    (r"\(unsigned int\)", "(unsigned char)"),
    (r"(\[\d+\] = [^,]*),", r"\1 + 8,"),
    (r"\[(\d+)\] = ", lambda m: f"[{int(m[1]) + 1}] = "),
    (r", cml_main\(\);", ";"),
    (r"(cml_stack(?:end)? = \w+) \+ \d+", r"\1 + 64"),
    (r"C2PNK_ENTER\(c2pnk", "C2PNK_ENTER(!c2pnk"),
    (r"(?<=\{ )(__asm__ volatile|microkit_\w+|cache_\w+) ?\(.*\);", r"\g<0> \g<0>"),
    (r"(?<=\{ )(__asm__ volatile|microkit_\w+|cache_\w+) ?\(.*\);", ""),
    (r"(?<=\{ )microkit_notify\b", "microkit_irq_ack"),
    (r"__attribute__\(\(section\(\S+\)\)\)", ""),
]


_run_clang, _compiled = clang._run, {}


def _clang_once(path: Path, flags: list[str], *mode: str) -> str:
    """Most mutants leave the C and the glue as they are."""
    key = (path.read_bytes(), *flags, *mode)
    return _compiled.get(key) or _compiled.setdefault(key, _run_clang(path, flags, *mode))


@functools.cache
def _original(name: str, level: int):
    request = replace(next(c for c in bundled_components() if c.name == "copy").request, name=name, level=level)
    if name != "copy":
        request = replace(request, sources=(replace(request.sources[0], path=SMALL / f"{name}.c"),))
    subject = proving.subject(request, translation := translate(request))
    assert proving.attempt(subject).ok
    return request, subject, translation


def _edit(chance: random.Random, text: str, edits: list, code: str = r"(?!\s*(#|//|/@|/?\*))") -> tuple[str, str]:
    lines = text.split("\n")
    places = [(n, found, new) for old, new in edits for n, line in enumerate(lines) if re.match(code, line)
              for found in re.finditer(old, line)]  # fmt: skip
    if not places:
        return text, ""
    n, found, new = chance.choice(places)
    before = lines[n]
    lines[n] = before[: found.start()] + (new(found) if callable(new) else found.expand(new)) + before[found.end() :]
    return "\n".join(lines), f"line {n + 1}: {before.strip()}  ->  {lines[n].strip()}"


def _swap(chance: random.Random, text: str, kind: str) -> tuple[str, str]:
    lines = text.split("\n")
    places = [n for n in range(len(lines) - 1) if all(re.match(rf" *{kind}.*;$", line) for line in lines[n : n + 2])]
    if not places:
        return text, ""
    n = chance.choice(places)
    lines[n : n + 2] = lines[n + 1], lines[n]
    return "\n".join(lines), f"line {n + 1}: {lines[n + 1].strip()}  <->  {lines[n].strip()}"


def _wrong_hints(chance: random.Random, report: dict) -> tuple[dict, str]:
    report = copy.deepcopy(report)
    rows = [row for row in report["memory"]["objects"] if row["home"] == "heap"]
    row, other = chance.sample(rows, 2)
    key = chance.choice(["offset", "size", "name"])
    row[key] = other[key] if key == "name" or chance.random() < 0.5 else row[key] + chance.choice([-8, 4, 8, 4096])
    return report, f"{key} of {row['name']} is {row[key]}"


def mutant(seed: int):
    """Its kind, what was changed, the request, and what to prove."""
    chance = random.Random(seed)
    request, subject, _ = _original(*chance.choice(SUBJECTS))
    while True:
        kind = chance.choice([*PANCAKE, "operator", "constant", "swapped stores", "swapped", "layout", "glue", "hints"])
        if kind == "hints":
            report, what = _wrong_hints(chance, subject.report)
            return kind, what, request, subject._replace(report=report)
        if kind == "glue":
            name = next(iter(subject.glue))
            text, what = _edit(chance, subject.glue[name], GLUE)
            changed = subject._replace(glue={**subject.glue, name: text})
        else:
            code = expand(subject.pancake.replace("\\\n", ""))[0]  # -O1 has its accesses inside macros
            code = code.replace("; ", ";\n")
            if kind == "layout":
                moved = (r"^(#define \w+ )(\d+)", lambda m: f"{m[1]}{int(m[2]) + chance.choice([-8, 1, 8, 16])}")
                text, what = _edit(chance, subject.pancake, [moved], code=r"#define \w+ \d+ +//")
            elif kind.startswith("swapped"):
                text, what = _swap(chance, code, "!st" if "stores" in kind else "(!st|@)")
            else:
                text, what = _edit(chance, code, PANCAKE[kind])
            heading = "" if kind == "layout" else subject.pancake.partition("\n")[0]
            changed = subject._replace(pancake=heading + text)
        if what and not any(found.severity == "error" for found in check_text(changed.pancake, "mutant.pnk")):
            return kind, what, request, changed


def _differs(request: Request, subject: Subject) -> bool:
    glue = next(iter(subject.glue.values()))
    spoilt = replace(_original(request.name, request.level)[2], pancake=subject.pancake, glue=glue)
    folder = resources.CORPUS / "scenarios" if request.name == "copy" else SMALL
    scenario = load_scenario(folder / f"{request.name}.toml")
    try:
        with patch("c2pnk.compare.compare.translate", lambda _: spoilt):
            compare(request, scenario, choose_backend(None, "stand-in"))
    except InputError:
        return True
    return False


def judge(seed: int) -> tuple[str, str, str]:
    kind, what, request, subject = mutant(seed)
    try:
        proof = proving.attempt(subject, seconds=40)
        verdict = "proved" if proof.ok else "refuted" if "refuted" in [d.code for d in proof.diagnostics] else "unknown"
    except InputError:
        verdict = "not compiled"
    is_played = "--play-all" in sys.argv or (verdict == "proved" and "--no-play" not in sys.argv)
    if is_played and kind != "hints" and verdict != "not compiled":
        outcome = "differs" if _differs(request, subject) else "plays the same"
        verdict = "WRONG" if (verdict, outcome) == ("proved", "differs") else f"{verdict}, and {outcome}"
    verdict = "WRONG" if (kind, verdict) == ("hints", "refuted") else verdict
    return kind, verdict, f"{request.name} -O{request.level}, {what}"


def _different(first: int, count: int) -> list[int]:
    """Seeds, no two of which give the same mutant."""
    seeds: dict[tuple[str, int, str], int] = {}
    for seed in itertools.count(first):
        _, what, request, _ = mutant(seed)
        seeds.setdefault((request.name, request.level, what), seed)
        if len(seeds) == count:
            break
    return list(seeds.values())


def main(first: int, count: int) -> int:
    counts: Counter[tuple[bool, str]] = Counter()
    clang._run = _clang_once
    seeds = _different(first, count)
    # Terms are never freed, so each process serves only a few mutants.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=50) as pool:
        for seed, (kind, verdict, what) in zip(seeds, pool.imap(judge, seeds), strict=True):
            counts[kind == "hints", verdict] += 1
            print(f"{seed} {verdict}: {kind}, {what}", flush=True)
    for (is_hint, verdict), count in sorted(counts.items()):
        print(f"{'hints' if is_hint else 'code'}: {count} {verdict}")
    return any(verdict == "WRONG" for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3])))
