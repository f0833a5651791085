"""Random programs that straddle the boundary: one part is translated, and the C compiler builds the other.

The parts share structs, bit-fields, attributes, `<stdint.h>` types and globals, and call each other by name and through
pointers. Some have a second translated file, whose private names are those of the first. A function calls only those
before it, and a call is always a whole statement, so every program ends and has one meaning.
"""

import random
from dataclasses import dataclass

from fuzz.differential import OUTSIDE, SECOND

_KINDS = ("", "", "_fast", "_least")
_SIZED = [f"{sign}int{kind}{bits}_t" for sign in ("", "u") for kind in _KINDS for bits in (8, 16, 32, 64)]
_INTEGERS = (*_SIZED, "char", "_Bool", "uintptr_t", "intmax_t", "enum mode", "enum tiny")
_UNITS = {"unsigned": 32, "int": 32, "uint8_t": 8, "int16_t": 16, "uint64_t": 64, "int64_t": 64}
_PRELUDE = """\
#include <stdint.h>
#ifdef __C2PNK__
#include <c2pnk.h>
#else
#define PNK_SHARED
#define PNK_FFI
#endif
int printf(const char *, ...);
enum mode { OFF, ON = 1 << 20 };
enum __attribute__((packed)) tiny { LOW = -1, HIGH = 100 };
static inline unsigned long mix(unsigned long h, unsigned long x) { return (h ^ x ^ h >> 29) * 1099511628211u + 1; }
static inline unsigned long tick(unsigned long x) { static unsigned long count; return count += x & 7; }
"""
_MAIN = """\
int main(void) {
unsigned long h = 1;
for (int i = 0; i < 3; i++) {
TURN
printf("%lx\\n", h);
}
}"""
_FIRST = ".c"


@dataclass(frozen=True)
class _Type:
    name: str
    leaves: tuple[tuple[str, str], ...]  # the path to each number in it, and that number's type

    @property
    def is_scalar(self) -> bool:
        return not self.leaves[0][0]


@dataclass(frozen=True)
class _Function:
    name: str
    result: _Type
    parameters: tuple[tuple[_Type, bool], ...]  # each with whether it is passed by address

    def head(self, name: str) -> str:
        listed = (f"{type_.name} {'*' * by_address}p{n}" for n, (type_, by_address) in enumerate(self.parameters))
        return f"{self.result.name} {name}({', '.join(('unsigned long h', *listed))})"


def generate(seed: int) -> dict[str, bytes]:
    files = _Program(random.Random(seed)).files(f"pairs-{seed}.h")
    return {suffix: text.encode() for suffix, text in files.items()}


class _Program:
    def __init__(self, chance: random.Random) -> None:
        self.pick, self.between, self.random = chance.choice, chance.randint, chance.random
        self.records: list[_Type] = []
        self.header = [_PRELUDE]
        self.inside = [_FIRST, *[SECOND] * (self.random() < 0.4)]
        self.texts: dict[str, list[str]] = {file: [] for file in (*self.inside, OUTSIDE)}
        self.objects: dict[str, list[tuple[str, _Type]]] = {file: [] for file in self.texts}
        self.callable: dict[str, list[tuple[str, _Function]]] = {file: [] for file in self.texts}
        self.members = 0

    def files(self, header: str) -> dict[str, str]:
        for number in range(self.between(1, 3)):
            self.records.append(self.record(f"s{number}", self.header))
        for number in range(self.between(1, 3)):
            self.shared_object(f"g{number}")
        for file in self.inside:
            own = self.record("own", self.texts[file])
            self.private_object(file, own)
        start = [self.function(number) for number in range(self.between(3, 6))]
        calls = [self.call(*entry) for entry in start]
        turn = "\n".join((*calls, *(self.use(*item) for item in self.objects[OUTSIDE])))
        self.texts[OUTSIDE].append(_MAIN.replace("TURN", turn))
        sources = {file: "\n".join((f'#include "{header}"', *text, "")) for file, text in self.texts.items()}
        return {".h": "\n".join((*self.header, "")), **sources}

    # Types

    def scalar(self) -> _Type:
        name = self.pick(("float", "double")) if self.random() < 0.04 else self.pick(_INTEGERS)
        return _Type(name, (("", name),))

    def any_type(self) -> _Type:
        return self.pick(self.records) if self.records and self.random() < 0.4 else self.scalar()

    def record(self, tag: str, into: list[str]) -> _Type:
        body, leaves = self.fields(self.between(1, 4))
        attribute = self.pick(("", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"))
        has_tag = self.random() < 0.7
        text = f"struct {attribute} {tag} {body};" if has_tag else f"typedef struct {attribute} {body} {tag};"
        if self.random() < 0.15:
            text = f"#pragma pack(push, {self.pick((1, 2, 4))})\n{text}\n#pragma pack(pop)"
        into.append(text)
        return _Type(f"struct {tag}" if has_tag else tag, tuple(leaves[:6]))

    def fields(self, count: int) -> tuple[str, list[tuple[str, str]]]:
        members = [self.member() for _ in range(count)]
        return f"{{ {' '.join(text for text, _ in members)} }}", [leaf for _, leaves in members for leaf in leaves]

    def member(self) -> tuple[str, list[tuple[str, str]]]:
        self.members += 1
        name, kind = f"m{self.members}", self.random()
        if kind < 0.35:
            unit = self.pick(list(_UNITS))
            gap = self.pick(("", "", "", f" {unit} : 0;", f" {unit} : 3;"))
            return f"{unit} {name} : {self.between(1, _UNITS[unit])};{gap}", [(f".{name}", unit)]
        if kind < 0.45:  # only a union's first member is used, so no byte that is read is unspecified
            (first, leaves), (second, _) = self.fields(self.between(1, 2)), self.member()
            return f"union {{ struct {first}; {second} }};", leaves
        type_, index = self.any_type(), self.pick((None, None, None, 0, 2))
        attribute = self.pick(("",) * 6 + (" __attribute__((aligned(8)))", " __attribute__((packed))"))
        text = f"{self.pick(('',) * 7 + ('volatile ',))}{type_.name} {name}{'[3]' * (index is not None)}{attribute};"
        step = f".{name}" if index is None else f".{name}[{index}]"
        return text, [(step + path, leaf) for path, leaf in type_.leaves]

    # Objects

    def initialiser(self, type_: _Type) -> str:
        values = [f"{path} = {self.between(-100, 300)}" for path, _ in type_.leaves if self.random() < 0.6]
        return str(self.between(-100, 300)) if type_.is_scalar else f"{{{', '.join(values)}}}"

    def shared_object(self, name: str) -> None:
        type_, file = self.any_type(), self.pick(list(self.texts))
        qualifier = self.pick(("", "", "volatile "))
        mark = self.pick(("PNK_SHARED", '__attribute__((section(".data.own")))', "__attribute__((weak))"))
        self.header.append(f"extern {qualifier}{type_.name} {name};")
        self.texts[file].append(f"{mark} {qualifier}{type_.name} {name} = {self.initialiser(type_)};")
        for objects in self.objects.values():
            objects.append((name, type_))

    def private_object(self, file: str, type_: _Type) -> None:
        mark = self.pick(("", "", "volatile", "__attribute__((aligned(32)))"))
        self.texts[file].append(f"static {mark} {type_.name} state = {self.initialiser(type_)};")
        self.objects[file].append(("state", type_))

    # Functions

    def function(self, number: int) -> tuple[str, _Function]:
        """Gives a way for `main` to call it."""
        count = self.pick((0, 1, 2, 3, 7))
        parameters = tuple((self.any_type(), self.random() < 0.3) for _ in range(count))
        made = _Function(f"f{number}", self.any_type(), parameters)
        file = self.pick((*self.inside, self.pick(self.inside), OUTSIDE))
        body, mark = self.body(file, made), "PNK_FFI " * (self.random() < 0.15)
        if self.random() < 0.5:
            self.header.append(f"{made.head(made.name)};")
            self.texts[file].append(f"{mark}{made.head(made.name)} {body}")
            # Code that Pancake has called cannot call it back by name.
            for caller in self.texts if file == OUTSIDE else self.inside:
                self.callable[caller].append((made.name, made))
            return made.name, made
        # The same static names occur in each file.
        private = f"private{sum(name.startswith('private') for name, _ in self.callable[file])}"
        hook = made.head(f"(*volatile hook{number})" if self.random() < 0.3 else f"(*hook{number})")
        self.header.append(f"extern {hook};")
        self.texts[file].append(f"{mark}static {made.head(private)} {body}\nPNK_SHARED {hook} = {private};")
        self.callable[file].append((private, made))
        for functions in self.callable.values():
            functions.append((f"hook{number}", made))
        return f"hook{number}", made

    def body(self, file: str, function: _Function) -> str:
        given = [(f"({'*' * by_address}p{n})", type_) for n, (type_, by_address) in enumerate(function.parameters)]
        lines = [self.use(*item) for item in given]
        if self.random() < 0.3:
            lines.append(f"static {self.pick(_SIZED)} calls; h += ++calls;")
        for _ in range(self.between(1, 4)):
            item, kind = self.pick(given + self.objects[file]), self.random()
            if kind < 0.35 and self.callable[file]:
                lines.append(self.call(*self.pick(self.callable[file])))
            else:
                lines.append(self.change(*item) if kind < 0.7 else self.use(*item) if kind < 0.9 else "h += tick(h);")
        return "\n".join(("{", *lines, self.local("result", function.result), "return result;", "}"))

    def call(self, name: str, function: _Function) -> str:
        made = [(f"a{n}", type_, by_address) for n, (type_, by_address) in enumerate(function.parameters)]
        arguments = ", ".join(("h", *("&" * by_address + local for local, _, by_address in made)))
        before = " ".join(self.local(local, type_) for local, type_, _ in made)
        after = " ".join(self.use(local, type_) for local, type_, by_address in made if by_address)
        used = self.use("got", function.result)
        return f"{{ {before} {function.result.name} got = {name}({arguments}); {used} {after} }}"

    def local(self, name: str, type_: _Type) -> str:
        return f"{type_.name} {name} = {self.initialiser(type_)}; {self.change(name, type_)}"

    def use(self, name: str, type_: _Type) -> str:
        chosen = [leaf for leaf in type_.leaves if self.random() < 0.6] or type_.leaves[:1]
        values = (
            f"(long)({name}{path} * 4)" if leaf in ("float", "double") else name + path + self.pick(("", "", " + 1"))
            for path, leaf in chosen
        )
        return " ".join(f"h = mix(h, {value});" for value in values)

    def change(self, name: str, type_: _Type) -> str:
        path, leaf = self.pick(type_.leaves)
        if leaf in ("float", "double"):
            return f"{name}{path} = (h & 1023) / 4.0;"
        return f"{name}{path} {self.pick(('=', '=', '+=', '^='))} h >> {self.between(0, 40)};"
