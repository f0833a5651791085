"""What a whole domain's file of assembly means: its data and `_start` as LLVM IR, and each stub as steps.

The lines between a stub's marks have no meaning here. They are an event on all the registers, which `bind` matches
with the C's assembly, fence or call. Anything that is not recognised is refused.
"""

import ast
import re
from collections.abc import Callable
from functools import partial

from c2pnk.prove import llvm, terms
from c2pnk.prove.code import TRAP, Access, Event, Function, Loop, Operand, Signature, Step, Unknown, move, pure
from c2pnk.prove.terms import UNDEFINED, Term, const

STUB = "the instructions "
_MACROS = {
    r".macro c2pnk_function name, binding=globl .\binding \name; .type \name, %function; \name: .endm "
    rf".macro c2pnk_address register, symbol {body} .endm"
    for body in (r"adrp \register, \symbol; add \register, \register, :lo12:\symbol", r"lla \register, \symbol")
}
_RISCV = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6".split()  # noqa: SIM905
_FENCES = {  # for AArch64, and for RISC-V
    "acquire": ("dmb ishld", "fence r, rw"), "release": ("dmb ish", "fence rw, w"),
    "acq_rel": ("dmb ish", "fence.tso"), "seq_cst": ("dmb ish", "fence rw, rw"),
}  # fmt: skip
_START = (
    r'\.section \.text\.start, "ax", %progbits \.balign 4 c2pnk_stubs: c2pnk_function _start '
    r"(?:\.option push; \.option norelax; lla gp, __global_pointer\$; \.option pop )?(.*) (?:bl|call) cml_main"
)
_SET = r"c2pnk_address (?:x0, (\w+\+\d+) adrp x1, (\w+); str x0, \[x1, :lo12:\2\]|a0, (\w+\+\d+) sd a0, (\w+), a1) ?"
_OBJECT = (
    r'(?:\.section (?:"(?P<section>[^"]*)", "(?P<flags>aw?)", %\w+|(?P<plain>\.\w+))|\.data)\n'
    r'(?P<public>\.globl (?P<names>[^;]+); )?\.type "?(?P<name>[^,"]+)"?, %object; \.size \S+, (?P<size>\d+); '
    r'\.balign (?P<align>\d+)\n(?:\.weak cake_[\w, ]+\n)?"?(?P=name)"?:(?: \w+:)?\n'
    r"(?P<data>(?:\.(?:quad|zero|byte|ascii) .*\n)*)"
)
_IGNORED = r'\.section \.rodata\n(?:\.L\w+: \.asciz .*\n)+|\.section \.note\.GNU-stack, "", %progbits\n'
_ALL = tuple(f"r{number}" for number in range(32))


def _plain(text: str) -> str:
    """Without comments, indentation and empty lines."""
    lines = re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/', lambda found: found[1] or "", text, flags=re.DOTALL).split("\n")
    return "".join(f"{line.strip()}\n" for line in lines if line.strip())


class Stubs:
    def __init__(self, text: str, is_arm: bool) -> None:
        self.is_arm = is_arm
        self.numbers = {f"{prefix}{n}": n for prefix in ("xw" if is_arm else "x") for n in range(31 if is_arm else 32)}
        self.numbers |= {"lr": 30, "fp": 29} if is_arm else {name: n for n, name in enumerate(_RISCV)} | {"fp": 8}
        self.arguments = range(8) if is_arm else range(10, 18)
        self.kept = [*range(19, 31)] if is_arm else [*range(5), 8, 9, *range(18, 28)]
        code, _, data = text.partition("\nc2pnk_stubs_end:\n")
        head, *stubs = re.split(r"^c2pnk_function (ffi\w+)", code, flags=re.MULTILINE)
        self._bodies = dict(zip(stubs[::2], stubs[1::2], strict=True))
        self.ir = "\n".join([self._start(" ".join(_plain(head).split())), *self._data(_plain(data))])

    def _start(self, head: str) -> str:
        """What follows the call of `cml_main` only stops the domain, and is not read."""
        macros, mark, rest = head.partition(" c2pnk_function cml_exit ")[0].rpartition(".endm")
        start = re.fullmatch(_START, rest.strip())
        if macros + mark not in _MACROS or not start or re.sub(_SET, "", start[1]):
            raise Unknown("the stubs do not start as the checker expects")
        sets = [list(filter(None, groups)) for groups in re.findall(_SET, start[1])]
        stores = "".join(f"store {_word(value)}, ptr @{name}, align 8\n" for value, name in sets)
        return f"define void @_start() {{\n{stores}call void @cml_main()\ncall void @llvm.trap()\nret void\n}}"

    def _data(self, text: str) -> list[str]:
        lines = ["declare void @cml_main()", "declare void @llvm.trap()"]
        if rest := re.sub(_IGNORED, "", re.sub(_OBJECT, "", text)):
            raise Unknown(f"'{rest.splitlines()[0]}' in the stubs' data")
        for item in re.finditer(_OBJECT, text):
            parts = []
            for directive, values in (line.split(" ", 1) for line in item["data"].splitlines()):
                if directive == ".zero":
                    parts.append(f"[{int(values)} x i8] zeroinitializer")
                elif directive == ".quad":
                    parts += map(_word, values.split(", "))
                else:
                    listed = ast.literal_eval(f"b{values}" if directive == ".ascii" else f"[{values}]")
                    parts += [f"i8 {byte}" for byte in listed]
            kind = "constant" if item["plain"] == ".rodata" or item["flags"] == "a" else "global"
            types = ", ".join(re.sub(r"(\]|^\w+) .*", r"\1", part) for part in parts)
            section = f', section "{item["section"]}"' if item["section"] else ""
            linkage = "" if item["public"] else "internal "
            value = f"<{{ {types} }}> <{{ {', '.join(parts)} }}>"
            lines.append(f'@"{item["name"]}" = {linkage}{kind} {value}{section}, align {item["align"]}')
        named = set(re.findall(r'ptr @"([^"]+)"', "".join(lines))) | {"cml_heap", "cml_stack", "cml_stackend"}
        return [*(f'@"{name}" = external global i8, align 1' for name in sorted(named)), *lines]

    def function(self, name: str) -> Function | None:
        if name not in self._bodies:
            return None
        entry = {number: terms.symbol(f"register {number}") for number in self.kept}
        given = tuple(_ALL[number] for number in self.arguments[:4])
        steps = [move(register, entry.get(n, UNDEFINED)) for n, register in enumerate(_ALL) if register not in given]
        stack: list[str] = []
        for index, part in enumerate(re.split(r"/\* (?:begin|end) \*/", self._bodies[name])):
            if index % 2 == 0:
                for line in _plain(part).replace("9f\n8:", "9f 8:").splitlines():
                    steps += self._loop(line, steps, stack) or self._line(line, stack, entry)
            elif part.strip():
                steps.append(Step("event", _ALL, _ALL, Signature(STUB + _lines(part))))
        steps.append(Step("unknown", data=f"the stub {name}, which runs past its end"))
        return Function(name, given, steps, Signature("", (64,) * 4))

    def _loop(self, line: str, steps: list[Step], stack: list[str]) -> list[Step]:
        """A jump to a test at the bottom is read as that test at the top."""
        if re.fullmatch("[bj] 9f 8:", line) and not stack and not any(step.op == "head" for step in steps):
            return [Step("head", data=Loop()), *[Step("unknown", data="a stub's loop that has no end")] * 2]
        found = re.fullmatch(r"9: (?:cmp (x\d+), (x\d+); b.lo|bltu (t\d), (t\d),) 8b", line)
        head = next((n for n, step in enumerate(steps) if step.op == "head" and not step.data.end), None)
        if not found or head is None or stack:
            return []
        steps[head].data.end = len(steps) + 1
        steps[head + 1] = pure("more", terms.ult, tuple(_ALL[self.numbers[x]] for x in found.groups() if x), None)
        steps[head + 2] = Step("branch", (), ("more",), (head + 3, len(steps) + 1))
        return [Step("jump", data=(head,))]

    def _line(self, line: str, stack: list[str], entry: dict[int, Term]) -> list[Step]:
        def register(name: str) -> str:
            if name not in self.numbers or name[0] == "w" or (not self.is_arm and self.numbers[name] in (0, 2)):
                raise Unknown(f"'{line}' in a stub")
            return _ALL[self.numbers[name]]

        if found := re.fullmatch(r"str (\w+), \[sp, -16\]!|addi sp, sp, -16; sd (\w+), 0\(sp\)", line):
            stack.append(f"saved{len(stack)}")
            return [move(stack[-1], register(found[1] or found[2]))]
        if stack and (found := re.fullmatch(r"ldr (\w+), \[sp\], 16|ld (\w+), 0\(sp\); addi sp, sp, 16", line)):
            return [move(register(found[1] or found[2]), stack.pop())]
        if found := re.fullmatch(r"ldp (\w+), (\w+), \[(\w+)\]", line):
            line = f"ldr {found[1]}, [{found[3]}, 0]; ldr {found[2]}, [{found[3]}, 8]" if found[1] != found[3] else line
        if ";" in line:
            return [step for one in line.split(";") for step in self._line(one.strip(), stack, entry)]
        if line == "ret" and not stack:
            check = Step("check", (), ("same",), "a stub that loses a register")
            tests = (pure("same", terms.eq, (_ALL[n], value), None) for n, value in entry.items())
            return [*(step for test in tests for step in (test, check)), Step("return")]
        if re.fullmatch(r"[bj] c2pnk_fail", line):
            return [Step("event", data=Signature(TRAP))]
        if found := re.fullmatch(r"(ldr|str|ld|sd) (\w+), (?:\[(\w+), (\d+)\]|(\d+)\((\w+)\))", line):
            offset, word = const(int(found[4] or found[5])), register(found[2])
            place = pure("address", terms.add, (register(found[3] or found[6]), offset), None)
            if found[1][0] == "l":
                return [place, Step("load", (word,), ("address",), Access(8, 8))]
            return [place, Step("store", (), ("address", word), Access(8, 8))]
        op, to, *words = re.split(
            r",? ", line.replace(", lsl ", ", ") if line[:3] == "mov" else line + " " * (" " not in line)
        )
        if op == "c2pnk_address":
            return [move(register(to), UNDEFINED)]
        args: list[Operand] = [const(int(word)) if re.fullmatch(r"-?\d+", word) else register(word) for word in words]
        if (op, len(args)) not in _INSTRUCTIONS or not all(isinstance(arg, Term) for arg in args[1:]):
            raise Unknown(f"'{line}' in a stub")
        return [Step("set", (register(to),), (register(to), *args), (_INSTRUCTIONS[op, len(args)], 64, True))]

    def bind(self, ours: Event, stub: Event) -> tuple[Event, Event, Callable[[list[Term]], list[Term]]]:
        """Both events, as the C's kind of event; and the registers after it, from its results."""
        signature, text, values = ours.signature, stub.signature.what.removeprefix(STUB), list(ours.values)
        given: list[Term] = []
        outputs: list[int] = []
        lost: set[int] = set()
        if signature.what.startswith("asm"):
            outputs, lost = self._assembly(signature, text, values, stub.values, given)
        elif text.split(" ")[0] in ("bl", "call") and re.fullmatch(r"a calli?(\|i(\w+ext)?){0,8}", signature.what):
            if values[0].op != "address" or text.split(" ")[1:] != [values[0].data[0].name] or signature.result_size:
                return ours, stub, list
            marks, given = signature.what.split("|")[1:], values[:1]
            for n, (mark, bits) in enumerate(zip(marks, signature.widths, strict=True)):
                values[n + 1] = terms.sext(values[n + 1], bits if "signext" in mark else 64)
                given.append(terms.extract(stub.values[self.arguments[n]], 0, 64 if "ext" in mark else bits))
            outputs = [self.arguments[0]] * len(signature.results)
            lost = {n for n in range(32) if n not in self.kept} | {30 if self.is_arm else 1}
        elif _FENCES.get(signature.what.removeprefix("the fence "), "??")[not self.is_arm] != text:
            return ours, stub, list

        def after(results: list[Term]) -> list[Term]:
            made = dict(zip(outputs, map(partial(terms.insert, UNDEFINED, 0), signature.results, results), strict=True))
            return [made.get(n, UNDEFINED if n in lost else old) for n, old in enumerate(stub.values)]

        return ours._replace(values=tuple(values)), Event(signature, tuple(given)), after

    def _assembly(
        self, signature: Signature, text: str, values: list[Term], held: tuple[Term, ...], given: list[Term]
    ) -> tuple[list[int], set[int]]:
        """Checks that a compiler could have made this text of the C's statement, and adds its inputs to `given`."""
        template, listed = (llvm.unescape(part).decode() for part in re.findall(r'"([^"]*)"', signature.what))
        kinds = [kind for kind in listed.split(",") if kind and kind[0] != "~"]
        lost = {self.numbers[name] for name in re.findall(r"~\{(\w+)\}", listed) if name in self.numbers}
        holes = r"\$(?:(\d+)|\{(\d+):(\w)\}|\{:uid\})"
        fixed = re.split(holes, _lines(template).replace("$$", "\0"))[::4]
        found = re.fullmatch(
            r"(\[\w+\]|0\(\w+\)|-?\w+)".join(re.escape(part.replace("\0", "$")) for part in fixed), text
        )
        wrong = Unknown(f"the stub's '{text}', which is not the C's '{_lines(template)}' with fitting registers")
        if not found:
            raise wrong
        named = {n: self.numbers.get(kind.strip("=&{}")) for n, kind in enumerate(kinds) if "{" in kind}
        places: dict[int, int | Term | None] = dict(named)
        asked = re.findall(holes, template.replace("$$", ""))
        for (plain, modified, modifier), word in zip(asked, found.groups(), strict=True):
            if plain or modified:
                n = int(plain or modified)
                n = int(kinds[n]) if kinds[n].isdigit() else n
                place = self._operand(word, kinds[n], modifier)
                if places.setdefault(n, place) != place:
                    raise wrong
        outputs = [n for n, kind in enumerate(kinds) if kind[0] == "=" and "*" not in kind]
        inputs = [int(kind) if kind.isdigit() else n for n, kind in enumerate(kinds) if n not in outputs]
        written = [place for n in outputs if isinstance(place := places.get(n), int)]
        taken = {self.numbers.get(word) for part in fixed for word in re.findall(r"\w+", part)} | lost
        if (
            None in places.values()
            or len(set(written)) < len(outputs)
            or any(place in taken for n, place in places.items() if n not in named)
            or any(places[n] == places.get(m) for n in outputs if "&" in kinds[n] for m in inputs if m != n)
        ):
            raise wrong
        for n, value, bits in zip(inputs, values, signature.widths, strict=True):
            place = places.get(n, value)  # what the text does not name, it cannot use
            given.append(terms.extract(place if isinstance(place, Term) else held[place or 0], 0, bits))
        return written, lost

    def _operand(self, word: str, kind: str, modifier: str) -> int | Term | None:
        """A register's number, or a constant. None if it is not written as the constraint and the modifier ask."""
        letters = set(kind.split("{")[0]) | ({"r"} if "{" in kind else set())
        if "*" in letters:
            inner = re.fullmatch(r"\[(x\d+)\]" if self.is_arm else r"0\((\w+)\)", word)
            return self.numbers.get(inner[1]) if inner else None
        if re.fullmatch(r"-?\d+", word) or word == {"w": "wzr", "x": "xzr", "z": "zero"}.get(modifier):
            return const(int(word) if word[-1].isdigit() else 0) if letters - set("=&rp") else None
        is_spelt = not self.is_arm or word[0] == ("w" if modifier == "w" else "x")
        is_free = self.is_arm or self.numbers.get(word, 0) not in (0, 2, 3, 4)
        return self.numbers.get(word) if is_spelt and is_free and modifier in "wxz" and letters & set("rp") else None


def _bits(is_signed: bool, _: Term, x: Term, start: Term, bits: Term) -> Term:
    return terms.sext(terms.extract(x, start.data, bits.data), bits.data if is_signed else 64)


_INSTRUCTIONS: dict[tuple[str, int], Callable[..., Term]] = {  # each takes the old value of its result first
    **dict.fromkeys([("mov", 1), ("mv", 1), ("li", 1)], lambda _, x: x),
    ("movz", 2): lambda _, x, by: terms.shl(x, by),
    ("movk", 2): lambda old, x, by: terms.insert(old, by.data, 16, x),
    ("sbfx", 3): partial(_bits, True),
    ("ubfx", 3): partial(_bits, False),
    **dict.fromkeys([("slli", 2), ("lsl", 2)], lambda _, x, by: terms.shl(x, by)),
    **dict.fromkeys([("addi", 2), ("add", 2)], lambda _, x, n: terms.add(x, n)),
    ("srli", 2): lambda _, x, by: terms.moved(x, -by.data),
    ("srai", 2): lambda _, x, by: terms.ashr(x, by),
}


def _lines(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def _word(text: str) -> str:
    found = re.fullmatch(r'(0x[0-9a-f]+)|"?([^"+]+?)"?([-+]\d+)?', text)
    if not found or (not found[1] and found[2][0].isdigit()):
        raise Unknown(f"'{text}' in the stubs' data")
    if found[1]:
        return f"i64 {int(found[1], 16)}"
    return f'ptr getelementptr (i8, ptr @"{found[2]}", i64 {int(found[3] or 0)})'
