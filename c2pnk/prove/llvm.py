"""The text of an LLVM module, as clang prints it before any pass: types, globals, functions and debug records."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeVar

from c2pnk.base.diagnostics import Location
from c2pnk.prove import terms
from c2pnk.prove.code import Operand, Unknown
from c2pnk.prove.terms import Term

T = TypeVar("T")

NAME = r'(?:"[^"]*"|[-\w.$]+)'
_TOKEN = re.compile(rf'[%@!#]{NAME}|c?"[^"]*"|<\{{|\}}>|[-+\w.]+|\S')
_FLOATS = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "fp128": 16, "x86_fp80": 16}
_ODD = "a vector, a long double or a value that is wider than a word"
_CLOSING = {"{": "}", "<{": "}>", "[": "]", "(": ")", "<": ">"}
_VALUES = ("null", "true", "false", "undef", "poison", "zeroinitializer", "getelementptr", "ptrtoint", "inttoptr",
           "add", "sub", "xor", "trunc", "asm", "blockaddress", "splat", "bitcast")  # fmt: skip


class Type(NamedTuple):
    size: int
    align: int
    bits: int = 0  # of an integer, a pointer, a float or a double
    fields: tuple[tuple[int, Type], ...] = ()
    element: Type | None = None
    name: str = ""  # of a struct, or of a type that the checker cannot compute with

    def parts(self) -> Iterator[tuple[int, Type]]:
        if self.element and self.element.size:
            yield from ((offset, self.element) for offset in range(0, self.size, self.element.size))
        yield from self.fields

    def scalars(self, start: int = 0) -> Iterator[tuple[int, Type]]:
        if self.bits or self.name in _FLOATS or self.name == "vector":
            yield start, self
        for offset, part in self.parts():
            yield from part.scalars(start + offset)

    def cells(self) -> tuple[int, ...]:
        """Where scalars start and end, if there are few enough of them to follow one by one."""
        scalars = self.scalars() if self.size <= 1 << 14 else ()
        return tuple(sorted({edge for offset, part in scalars for edge in (offset, offset + part.size)}))

    def padding(self) -> int:
        """A mask of the bits that belong to no member. A union is taken to have none."""
        if not (self.fields or self.element) or self.name.startswith("union.") or self.size > 512:
            return 0
        used = sum((terms.low(8 * part.size) & ~part.padding()) << 8 * offset for offset, part in self.parts())
        return terms.low(8 * self.size) & ~used

    def has_array(self) -> bool:
        return bool(self.element) or any(part.has_array() for _, part in self.fields)

    def shape(self) -> object:
        """Without the names of structs, which differ between modules."""
        inner = [(offset, part.shape()) for offset, part in self.fields]
        return (self.size, self.bits, inner, self.element and self.element.shape())


VOID, POINTER = Type(0, 1), Type(8, 8, 64, name="ptr")
WIDE = Type(16, 16, fields=((0, Type(8, 8, 64)), (8, Type(8, 8, 64))), name="i128")


@dataclass(eq=False)
class Symbol:
    """A global or a function. `words` are those before its type, and `text` is the rest."""

    module: Module
    name: str
    words: list[str]
    text: str
    is_function: bool
    body: list[str] = field(default_factory=list)

    @property
    def is_defined(self) -> bool:
        return not {"declare", "external", "extern_weak", "available_externally"} & set(self.words)

    @property
    def is_local(self) -> bool:
        return bool({"internal", "private"} & set(self.words))

    @property
    def is_weak(self) -> bool:
        return any(word.startswith(("weak", "linkonce", "common", "extern_weak")) for word in self.words)

    @property
    def section(self) -> str:
        found = re.search(r'[ ,] ?section "([^"]*)"', re.sub(r'c"[^"]*"', "", self.text))
        return found[1] if found else ""

    @property
    def type(self) -> Type:
        return self.module.reader(self.text).type()

    @property
    def align(self) -> int:
        return int(([1, *re.findall(r", align (\d+)", self.text)])[-1])

    def mentions(self) -> list[Symbol]:
        lines = [self.text, *(line for line in self.body if ".annotation" not in line)]
        names = (token for line in lines if "@" in line for token in _TOKEN.findall(line) if token[0] == "@")
        return [self.module.symbols[name] for name in dict.fromkeys(map(plain_name, names))]


def unescape(text: str) -> bytes:
    return re.sub(rb"\\(\\|[0-9A-F]{2})", lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())


def plain_name(token: str) -> str:
    return unescape(token[1:].strip('"')).decode(errors="replace").lstrip("\x01")


class Module:
    def __init__(self, text: str, rank: int = 0) -> None:
        self.rank = rank  # 1 for a whole domain's library, and 2 for what c2pnk supplies
        self.symbols: dict[str, Symbol] = {}
        self.metadata: dict[str, str] = {}
        self.attributes: dict[str, str] = {}
        self.triple = ""
        self._structs: dict[str, str] = {}
        self.struct = cache(self._struct)
        body: list[str] | None = None
        for line in text.split("\n"):
            if body is not None:
                if line == "}":
                    body = None
                elif body and body[-1].startswith("switch") and "]" not in body[-1]:
                    body[-1] += line
                elif line:
                    body.append(line.strip())
            elif found := re.match(rf"((?:define|declare) .*?)(@{NAME})(\(.*)", line):
                name, words = plain_name(found[2]), found[1].split()
                self.symbols[name] = Symbol(self, name, words, f"{found[1]}{found[2]}{found[3]}", True)
                body = self.symbols[name].body if words[0] == "define" else None
            elif found := re.match(rf"(@{NAME}) = (.*?\b(?:global|constant|alias|ifunc)) (.*)", line):
                self.symbols[plain_name(found[1])] = Symbol(
                    self, plain_name(found[1]), found[2].split(), found[3], False
                )
            elif found := re.match(rf"(%{NAME}) = type (.*)", line):
                self._structs[found[1]] = found[2]
            elif found := re.match(r"(!\d+) = (.*)", line):
                self.metadata[found[1]] = found[2]
            elif found := re.match(r"attributes (#\d+) = (.*)", line):
                self.attributes[found[1]] = found[2]
            elif found := re.match(r'target triple = "(.*)"', line):
                self.triple = found[1]

    def reader(self, text: str, address: Callable[[Symbol], Term] | None = None) -> Reader:
        return Reader(self, _TOKEN.findall(text), address)

    def _struct(self, token: str) -> Type:
        text = self._structs[token]
        return (VOID if text == "opaque" else self.reader(text).type())._replace(name=plain_name(token))

    def property(self, node: str, key: str) -> str:
        found = re.search(rf'\b{key}: ("[^"]*"|[^,)]+)', self.metadata.get(node, ""))
        return unescape(found[1].strip('"')).decode(errors="replace") if found else ""

    def location(self, node: str) -> Location | None:
        scope = node
        while scope and not self.property(scope, "file"):
            scope = self.property(scope, "scope")
        name, line = self.property(self.property(scope, "file"), "filename"), self.property(node, "line")
        return Location(name, int(line), int(self.property(node, "column") or 1)) if name and line else None


class Reader:
    """Reads one line, from left to right."""

    def __init__(self, module: Module, tokens: list[str], address: Callable[[Symbol], Term] | None) -> None:
        self.module, self.tokens, self.at, self.address = module, [*tokens, "", ""], 0, address

    def peek(self) -> str:
        return self.tokens[self.at]

    def next(self) -> str:
        if not self.peek():
            raise Unknown("a line of LLVM IR that ends early")
        self.at += 1
        return self.tokens[self.at - 1]

    def take(self, *words: str) -> str:
        return self.next() if self.peek() in words else ""

    def flags(self, *words: str) -> set[str]:
        return set(iter(lambda: self.take(*words), ""))

    def expect(self, word: str) -> str:
        if not self.take(word):
            raise Unknown(f"'{self.peek()}' in LLVM IR")
        return word

    def listed(self, item: Callable[[], T]) -> list[T]:
        closing, items = _CLOSING[self.next()], []
        while not self.take(closing):
            items.append(item())
            self.take(",")
        return items

    def number_after(self, word: str, otherwise: int) -> int:
        rest = self.tokens[self.at :]
        return int(rest[rest.index(word) + 1]) if word in rest else otherwise

    def at_type(self) -> bool:
        word = self.peek()
        return word in ("ptr", "void", "[", "{", "<{", "<", *_FLOATS) or bool(re.fullmatch(r"i\d+|%.*", word))

    def type(self) -> Type:
        word = self.peek()
        if word in ("{", "<{"):
            fields, size, align = [], 0, 1
            for part in self.listed(self.type):
                step = part.align if word == "{" else 1
                size, align = -(-size // step) * step, max(align, step)
                fields.append((size, part))
                size += part.size
            return Type(-(-size // align) * align, align, fields=tuple(fields))
        self.next()
        if word in ("[", "<"):
            count, _, element, _ = int(self.next()), self.next(), self.type(), self.next()
            size = count * element.size
            return Type(size, element.align, element=element) if word == "[" else Type(size, size, name="vector")
        if word in _FLOATS:
            return Type(_FLOATS[word], _FLOATS[word], 8 * _FLOATS[word] * (word in ("float", "double")), name=word)
        if word == "i128":
            return WIDE
        if re.fullmatch(r"i\d+", word):
            size = 1 << ((int(word[1:]) - 1) // 8).bit_length()
            return Type(size, min(size, 16), int(word[1:]))
        if word[0] == "%":
            return self.module.struct(word)
        if word not in ("ptr", "void"):
            raise Unknown(f"the LLVM type '{word}'")
        return POINTER if word == "ptr" else VOID

    def attributes(self, before_type: bool = False) -> dict[str, int]:
        """Those of a call, an argument or a result, each with its number or its type's size."""
        found = {}
        while re.fullmatch(r"[a-z]\w*", word := self.peek()) and not (
            self.at_type() if before_type else word in _VALUES
        ):
            self.next()
            found[word] = int(self.next()) if word == "align" else 0
            if self.peek() == "(":
                sized = word in ("byval", "sret", "elementtype")
                found[word] = self.listed(self.type)[0].size if sized else len(self.listed(self.next))
        return found

    def typed(self) -> tuple[Type, list[Operand]]:
        type_ = self.type()
        return type_, self.values(type_)

    def values(self, type_: Type) -> list[Operand]:
        """One for each scalar in a value of this type."""
        if self.peek()[:1] == "%":
            return list(registers(self.next(), type_))
        if type_.bits:
            return [self.constant(type_)]
        found = dict(self.contents(type_))
        return [found.get(offset, (0, terms.ZERO))[1] for offset, _ in type_.scalars()]

    def contents(self, type_: Type, start: int = 0) -> Iterator[tuple[int, tuple[int, Term]]]:
        """The offset, size and value of each scalar of a constant, or at least of those that are not zero."""
        word = self.peek()
        if word in ("zeroinitializer", "undef", "poison"):
            self.next()
        elif type_ is WIDE:
            number = int(self.next()) if re.fullmatch(r"-?\d+", word) else self.constant(VOID).data
            yield from ((start + at, (8, terms.const(number >> 8 * at))) for at in (0, 8))
        elif word.startswith('c"'):
            yield from ((start + n, (1, terms.const(byte))) for n, byte in enumerate(unescape(self.next()[2:-1])))
        elif word in _CLOSING:
            offsets = (offset for offset, _ in type_.parts())
            for part in self.listed(lambda: list(self.contents(self.type(), start + next(offsets, 0)))):
                yield from part
        else:
            yield start, (type_.size, self.constant(type_))

    def constant(self, type_: Type) -> Term:
        word = self.next()
        if not 0 < type_.bits <= 64:
            raise Unknown(_ODD)
        if word[0] == "@" and self.address:
            return self.address(self.module.symbols[plain_name(word)])
        if word in ("undef", "poison"):
            value = terms.UNDEFINED
        elif type_.name in _FLOATS and re.fullmatch(r"0x[0-9A-F]+|[-+.e\d]+", word):
            number = struct.unpack(">d", bytes.fromhex(word[2:].zfill(16)))[0] if "x" in word else float(word)
            value = terms.const(int.from_bytes(struct.pack(">f" if type_.size == 4 else ">d", number)))
        elif word in ("null", "false", "true", "zeroinitializer") or re.fullmatch(r"-?\d+", word):
            value = terms.const(word == "true" if word.isalpha() else int(word))
        elif word == "getelementptr":
            self.flags("inbounds", "nuw", "nusw")
            self.expect("(")
            base, offset, scaled, _ = self.element()
            self.expect(")")
            assert isinstance(base, Term) and not scaled
            value = terms.add(base, terms.const(offset))
        elif word in ("ptrtoint", "inttoptr", "trunc"):
            self.expect("(")
            value = self.constant(self.type())
            self.expect("to")
            _ = self.type(), self.expect(")")
        elif word in ("add", "sub", "xor"):
            self.flags("nuw", "nsw")
            value = terms.BINARY[word](*self.listed(lambda: self.constant(self.type())))
        else:
            raise Unknown(f"the LLVM constant '{word}'")
        return terms.extract(value, 0, type_.bits)

    def element(self) -> tuple[Operand, int, list[tuple[Operand, int, int, int]], tuple[str, int] | None]:
        """Of a `getelementptr`: the pointer, the fixed offset, each index with its width, its stride and the array's
        length, and the struct and offset of the field that it ends at."""
        type_, _, (_, (base,)) = self.type(), self.expect(","), self.typed()
        offset, scaled, member = 0, [], None
        type_ = Type(0, 1, element=type_)
        while self.peek() == "," and self.tokens[self.at + 1][0] != "!":
            self.next()
            index_type, (index,) = self.typed()
            if type_.element:
                length = type_.size // (type_.element.size or 1)
                type_, member = type_.element, None
                if isinstance(index, Term) and index.op == "const":
                    offset += terms.signed(index.data, index_type.bits) * type_.size
                else:
                    scaled.append((index, index_type.bits, type_.size, length))
            elif isinstance(index, Term) and type_.fields:
                member = (type_.name, type_.fields[index.data][0])
                offset, type_ = offset + member[1], type_.fields[index.data][1]
            else:
                raise Unknown("an index into a vector")
        return base, offset, scaled, member


def widths(type_: Type) -> tuple[int, ...]:
    found = tuple(part.bits for _, part in type_.scalars())
    if not all(0 < bits <= 64 for bits in found):
        raise Unknown(_ODD)
    return found


def registers(name: str, type_: Type) -> tuple[str, ...]:
    return (
        (name,) if len(widths(type_)) == 1 and type_.bits else tuple(f"{name}#{n}" for n in range(len(widths(type_))))
    )


def initial_words(symbol: Symbol, address: Callable[[Symbol], Term] | None) -> dict[int, Term]:
    reader, words = symbol.module.reader(symbol.text, address), dict[int, Term]()
    for offset, (size, value) in reader.contents(reader.type()):
        for at, start in ((offset & -8, offset % 8 * 8), ((offset & -8) + 8, offset % 8 * 8 - 64)):
            if at < offset + size and (part := terms.moved(value, start)) is not terms.ZERO:
                words[at] = terms.or_(words.get(at, terms.ZERO), part)
    return words
