"""Puts the C, the glue and the Pancake side by side: which objects they share, and where C enters.

An object that the C and the glue both have is in C memory, and must start out the same in both. Any other is private,
and the two sides' private memories are related only by what the proof finds.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from c2pnk.pancake.check import Program
from c2pnk.prove import from_llvm, llvm, promises, terms
from c2pnk.prove.advice import Hints
from c2pnk.prove.code import TRAP, Function, Local, Object, Signature, StartsOtherwise, Step, Unknown
from c2pnk.prove.from_pancake import Pancake
from c2pnk.prove.from_stubs import Stubs
from c2pnk.prove.llvm import NAME, Module, Symbol
from c2pnk.prove.terms import Term

HANDLERS = ("notified", "protected", "fault")  # which are only called once `init` has returned
ENTRY_NAMES = ("init", *HANDLERS, "main")
BOUNDS = ("cml_heap", "cml_stack", "cml_stackend")
_STANDARD = ("memcpy", "memmove", "memset", "memcmp", "strlen", "strcmp", "strncmp")  # if a library defines them
CHECKING = "c2pnk_contract_"  # starts the name of the function that checks another's contract
_RESERVED = 40  # bytes at the start of the heap, which cake's proof keeps for itself


class Entry(NamedTuple):
    name: str
    source: Function
    target: Function


class Linked:
    def __init__(
        self, modules: Sequence[Module], glue: Module, stubs: Stubs | None, program: Program, hints: Hints,
        annotations: Sequence[Mapping[str, Any]], library: Callable[[], Module], is_alone: bool,
    ) -> None:  # fmt: skip
        self.stubs, self.is_alone = stubs, is_alone
        self.modules, self.glue, self.hints, self._library = modules, glue, hints, cache(library)
        self.promises = {module: promises.read(module, annotations, is_alone) for module in modules}
        self.objects: dict[Symbol, Object] = {}
        self.assumed = {said for given in self.promises.values() for said in given.said}
        self.configured: dict[Object, bytes] = {}
        self._tenants: dict[Object, tuple[Any, ...]] = {}
        self._outside: dict[str, Object] = {}
        self._locals: dict[tuple[Any, ...], Object] = {}
        self._normal = cache(self._normal_text)
        self._stub = cache(lambda name: stubs and stubs.function(name))
        self.lowered, self.reached_from = cache(self._lowered), cache(self._reached_from)
        self._defined = [s for m in modules for s in m.symbols.values() if s.is_defined and self._definition(s) is s]
        self._defined = [s for s in self._defined if s.section != "llvm.metadata" and not s.name.startswith("llvm.")]

        self._roots = {"main": self._link_domain()} if stubs else {}

        self._heap = self._stored_in("cml_heap")[0]
        self.heap = self.objects[self._heap] = Object("heap", "heap", self._heap.type.size, self._heap.align)
        self.pancake = Pancake(program, self.heap.address, self._is_made_up)
        self.heap_bytes = self._stored_in("cml_stack")[1]
        self.regions = self._regions((self.heap_bytes & -16) - 8 * len(self.pancake.cells))
        self._pair_data()
        self._stubs = {} if stubs else self._find_stubs()
        self._pair_functions()
        self.entries = [Entry(c.name, self.lowered(c), self.lowered(stub)) for c, stub in self._stubs.items()]
        self.entered = list(map(self.object, self._stubs))
        self._roots |= {symbol.name: [symbol] for symbol in self._stubs}
        self.entries += [Entry("main", self._domain(), self.lowered(glue.symbols["_start"]))] if stubs else []
        self.source_objects = [self._filled(s) for s in self._defined if not s.is_function]
        own = (s for s in glue.symbols.values() if not s.is_function and not s.name.startswith("llvm."))
        self.target_objects = [self._filled(s) for s in own if s.section != "llvm.metadata" and s is not self._heap]
        self._fill_heap()
        checked = ((s, s.module.symbols.get(CHECKING + s.name)) for s in self._defined)
        self.checking = {self.lowered(s): self.lowered(checking) for s, checking in checked if checking}
        self.constructors = [] if stubs else self._constructors()
        early = [symbol.name for _, symbol in _listed(*modules) if not stubs]
        once = [*early, "init", *["main"] * (len(self.entries) == len(set(early) & self._roots.keys()) + 1)]
        self.first = [entry for name in once for entry in self.entries if entry.name == name]  # before any event
        self.starts_in_c = not stubs and "init" not in self._roots

    def assume(self, sections: Mapping[str, bytes]) -> None:
        """Takes on, and lists, what the source does not promise: sections' contents, and what was found frozen."""
        for symbol in (s for s in self._defined if not s.is_function and self.object(s).kind == "shared"):
            item, data = self.object(symbol), sections.get(symbol.section)
            is_only = sum(other.section == symbol.section for other in self._defined) == 1
            if symbol.name in self.hints.frozen and (data is None or not is_only) and (0, item.size) not in item.frozen:
                item.frozen = ((0, item.size),)
                self.assumed.add(f"{symbol.name} (frozen, as the translator found)")
            elif data is not None and is_only:
                item.frozen, self.configured[item] = ((0, item.size),), data[: item.size]
                self.assumed.add(f"{symbol.name} (holds the given contents of {symbol.section})")

    # A whole domain

    def _link_domain(self) -> list[Symbol]:
        """Keeps only what is reached, as a linker does. Gives the functions that run in turn."""
        for symbol in (s for m in self.modules if m.rank for s in m.symbols.values() if s.name in _STANDARD):
            symbol.words, symbol.body = ["declare"], []
        named = {symbol.name: symbol for symbol in self._defined if not symbol.is_local and symbol.is_defined}
        last = [named[name] for name in (["main"] if "main" in named else ["microkit_start", "microkit_serve"])]
        used, before = {module for module in self.modules if not module.rank}, None
        while used != before:
            roots = [*(symbol for _, symbol in _listed(*(m for m in self.modules if m in used))), *last]
            reached = {symbol for root in roots for symbol in self._reach(root, lambda _: True)}
            before, used = used, used | {symbol.module for symbol in reached if symbol.is_defined}
        self._defined = [s for s in self._defined if s.is_defined and (s in reached or s.name in self.glue.symbols)]
        return roots

    def _domain(self) -> Function:
        steps = []
        for symbol in self._roots["main"]:
            function = self.lowered(symbol)
            zeros = [terms.ZERO] * len(function.parameters)
            steps += [Step("call", (), (self.address(symbol), *zeros), function.signature)]
            steps += [Step("freeze")] * (symbol.name == "microkit_start")
        return Function("", (), [*steps, Step("event", data=Signature(TRAP))], Signature(""))

    # Objects

    def _definition(self, symbol: Symbol) -> Symbol:
        if symbol.is_local or symbol.module not in self.modules:
            return symbol
        named = (module.symbols[symbol.name] for module in self.modules if symbol.name in module.symbols)
        return min(
            (s for s in named if s.is_defined and not s.is_local),
            key=lambda s: (s.module.rank > 1, s.is_weak),
            default=symbol,
        )

    def address(self, symbol: Symbol) -> Term:
        if {"thread_local", "alias", "ifunc"} & {word.split("(")[0] for word in symbol.words}:
            raise Unknown(f"{symbol.name}, which is thread-local or an alias")
        return self.object(symbol).address

    def object(self, symbol: Symbol) -> Object:
        symbol = self._definition(symbol)
        if symbol not in self.objects:
            self.objects[symbol] = self._own(symbol)
        return self.objects[symbol]

    def _own(self, symbol: Symbol) -> Object:
        """The object for a symbol that has no counterpart."""
        name, in_glue = symbol.name, symbol.module is self.glue
        if in_glue and name in BOUNDS:
            return Object(name, "private", 8)
        if in_glue and symbol.is_function and not symbol.is_defined and name in (*self.pancake.exports, "cml_main"):
            return self.pancake.exports.get(name) or Object(name, "function", code=lambda: self.pancake.start)
        if not symbol.is_defined or (in_glue and symbol.is_weak):
            if in_glue and any(s.name == name and not s.is_local for s in self._defined):
                return Object(name, "shared", align=1, visible=True)  # the glue lacks the C's definition
            kind, size = ("function", int(not symbol.is_weak)) if symbol.is_function else ("shared", 0)
            align = 1 if symbol.is_function else symbol.align
            return self._outside.setdefault(name, Object(name, kind, size, align, visible=True))  # type: ignore[arg-type]
        if symbol.is_function:
            return Object(name, "function", 1, 1, code=partial(self.lowered, symbol))
        if _is_constant(symbol):
            return Object(
                name, "constant", symbol.type.size, symbol.align if in_glue else max(symbol.align, 8), in_glue
            )
        return Object(name, "private", symbol.type.size, max(symbol.align, 8), cells=symbol.type.cells())

    def _pair_data(self) -> None:
        spare = {
            s.name: s for s in self.glue.symbols.values() if s.is_defined and not s.is_function and s is not self._heap
        }
        reader = self.glue.reader(self._heap.text, lambda symbol: terms.symbol(symbol))
        slots = {at: word.data[0] for at, (_, word) in reader.contents(reader.type()) if word.op == "symbol"}
        self._in_c = [(home, slots[home.offset]) for home in self.hints.in_c if home.offset in slots]
        data, literals = [s for s in self._defined if not s.is_function], dict[Any, list[Symbol]]()
        for symbol in sorted(data, key=lambda s: s.is_local):
            if (text := _literal(symbol)) is not None:
                literals.setdefault((text, symbol.type.size), []).append(symbol)
            elif symbol.name in spare and spare[symbol.name].is_local == symbol.is_local:
                self._share([symbol], [spare.pop(symbol.name)])
        for symbol in (s for s in data if s not in self.objects and _literal(s) is None):
            hinted = (twin for home, twin in self._in_c if home.name == _identifier(symbol.name) and twin.name in spare)
            if twin := next((twin for twin in hinted if twin.is_local), None):
                self._share([symbol], [spare.pop(twin.name)]).guessed = True
            elif symbol.section or (symbol.is_weak and not self.stubs):
                raise Unknown(f"the glue lacks {symbol.name}, which is weak or has a section")
            else:
                self._place(self.object(symbol), [r for r in self.regions if r.name == _identifier(symbol.name)])
        texts = {s: _literal(s, named=True) for s in spare.values() if s.is_local}
        for (text, size), symbols in literals.items():  # C lets equal literals be one object
            same = [s for s, its in texts.items() if its == text and s.type.size >= size and s.name in spare]
            named = [s for s in same if "unnamed_addr" not in s.words][:1]
            twins = [
                spare.pop(s.name) for s in same if s in named or ("unnamed_addr" in s.words and s.type.size == size)
            ]
            self.objects |= dict.fromkeys(symbols, self._share(symbols, twins) if twins else self.object(symbols[0]))
        self._in_c = [(home, s) for home, s in self._in_c if s.name in spare and s.is_local and not _is_constant(s)]
        for _, symbol in self._in_c:  # these are left for locals
            self.objects[symbol] = Object(symbol.name, "shared", symbol.type.size, symbol.align, True, guessed=True)
        for module, given in self.promises.items():
            for symbol in (s for s in module.symbols.values() if not s.is_function and "@" not in s.text.split(",")[0]):
                if symbol in self.objects and symbol.section != "llvm.metadata" and _literal(symbol) is None:
                    given.parts[self.object(symbol)] = {kind: given.spans(kind, symbol) for kind in given.kinds}
                    self.object(symbol).frozen += tuple(given.spans("frozen", symbol))

    def _share(self, symbols: list[Symbol], twins: list[Symbol]) -> Object:
        first = symbols[0]
        for twin in twins:
            is_writable = "constant" in first.words or "constant" not in twin.words
            if twin.type.size < first.type.size or twin.align < first.align or not is_writable:
                raise Unknown(f"the glue's {twin.name} is smaller or less aligned than {first.name}, or is constant")
            if twin.section != first.section or (twin.is_weak != first.is_weak and not self.stubs):
                raise Unknown(f"the glue's {twin.name} differs from {first.name} in its section or linkage")
        # The Microkit tool can patch a word by its name.
        is_constant = _is_constant(first) and all(map(_is_constant, twins)) and (first.is_local or first.type.size > 8)
        align = min(twin.align for twin in twins)
        shared = Object(first.name, "constant" if is_constant else "shared", first.type.size, align, visible=True)
        shared.is_plain = not first.section and not first.is_weak
        self.objects |= dict.fromkeys([*symbols, *twins], shared)
        return shared

    def _place(self, item: Object, regions: list[Object]) -> bool:
        """C leaves addresses open, so an object may as well be where the hints put its twin."""
        for region in regions:
            offset = self.offset_of(region)
            fits = region.size >= item.size and offset % item.align == 0 == self.heap.align % item.align
            if fits and not region.twin:
                item.within, item.twin, region.twin = region.within, region, item
                return True
        return False

    def _filled(self, symbol: Symbol) -> Object:
        item = self.object(symbol)
        if symbol.is_defined and not {"thread_local", "alias"} & set(symbol.words):
            try:
                words = llvm.initial_words(symbol, self.address)
            except Unknown:
                if (
                    not item.visible
                    or len({s.text.split(", align")[0] for s, o in self.objects.items() if o is item}) > 1
                ):
                    raise
                return item
            if symbol.module is self.glue and item in self.source_objects and words != item.initial:
                raise StartsOtherwise(item, item.initial, words)
            held = (o for word in words.values() for o in word.origins if isinstance(o, Object))
            if symbol.module is self.glue and item.visible and not all(o.visible for o in held):
                raise Unknown(f"{item.name} is in C memory, and starts with the address of something that is not")
            item.initial = words
        return item

    # The heap

    def _stored_in(self, name: str) -> tuple[Symbol, int]:
        """What start-up seems to put in one of cake's variables. The proof checks it, at the call of `cml_main`."""
        for line in (line for symbol in self.glue.symbols.values() for line in symbol.body):
            if found := re.match(rf"store ptr (.*@.*), ptr @{name},", line):
                offset, parts = terms.linear(self.glue.reader(found[1], terms.symbol).constant(llvm.POINTER))
                if (symbol := next(iter(parts)).data[0]).is_defined and not symbol.is_function:
                    return symbol, offset
        raise Unknown(f"the glue does not set {name} to the address of one of its objects")

    def _regions(self, end: int) -> list[Object]:
        """Cuts the usable heap into pieces, which are followed separately. Any cuts would be sound."""
        spans, start = [], _RESERVED
        for home in sorted(self.hints.heap, key=lambda home: home.offset):
            stop = home.offset + (home.size + 7 & -8)
            if start <= home.offset < stop <= end and home.offset % 8 == 0:
                spans += [("", start, home.offset), (home.name, home.offset, stop)]
                start = stop
        spans.append(("", start, end))
        at = [terms.add(self.heap.address, terms.const(start)) for _, start, _ in spans]
        return [
            Object(name, "private", b - a, within=place) for (name, a, b), place in zip(spans, at, strict=True) if a < b
        ]

    def offset_of(self, item: Object) -> int:
        assert item.within
        return terms.linear(item.within)[0]

    def region_at(self, offset: int) -> Object | None:
        return next((region for region in self.regions if 0 <= offset - self.offset_of(region) < region.size), None)

    def _fill_heap(self) -> None:
        if self.heap.align < 8 or "constant" in self._heap.words or self._heap.is_weak:
            raise Unknown("the heap is constant, weak or not aligned to a word")
        for offset, word in llvm.initial_words(self._heap, self.address).items():
            if region := self.region_at(offset):
                region.initial[offset - self.offset_of(region)] = word
        for item in self.source_objects:
            if item.kind == "constant" and not item.visible and not item.within:
                alike = (
                    r for r in self.regions if r.initial == item.initial and r.size == item.size + 7 & -8 and not r.twin
                )
                self._place(item, list(alike))

    def local(self, context: tuple[Any, ...], local: Local, is_source: bool) -> Object:
        """The object for a local in one activation, which `context` names."""
        if context not in self._locals:
            line = local.at.line if local.at else 0
            named = [s for home, s in self._in_c if is_source and (home.name, home.line) == (local.name, line)]
            fitting = [self.objects[s] for s in named if s.type.size >= local.size and s.align >= local.align]
            # Only the same declaration may have had it before, and then in a function that is not recursive.
            users = {item: key[-2:] for key, item in self._locals.items()}
            is_nested = context[:-2].count(context[-2]) > 0
            free = [item for item in fitting if users.get(item, context[-2:]) == context[-2:] and not is_nested]
            item = Object(local.name or "a temporary", "private", local.size, max(local.align, 8), cells=local.cells)
            item.is_temporary, item.padding = not local.name, local.padding
            if is_source and not free and not is_nested:
                self._place_local(item, local, context[-2:])
            self._locals[context] = min(free, key=lambda item: item in users, default=item)
        return self._locals[context]

    def _place_local(self, item: Object, local: Local, declaration: tuple[Any, ...]) -> None:
        line = local.at.line if local.at else 0
        homes = [h for h in self.hints.heap if (h.name, h.size, h.line) == (local.name, local.size, line)]
        regions = [r for home in homes if (r := self.region_at(home.offset)) and self.offset_of(r) == home.offset]
        for region in sorted(regions, key=lambda region: region in self._tenants):
            if self._tenants.get(region) == declaration and not item.within:
                region.twin = None  # two activations of a function that is not recursive are never live together
            if not item.within and self._place(item, [region]):
                self._tenants[region] = declaration
        item.twin = item.twin if local.is_array else None

    # Functions

    def _lowered(self, symbol: Symbol) -> Function:
        return from_llvm.read(symbol, self.address, self.promises.get(symbol.module) or promises.Promises())

    def _is_made_up(self, function: str, variable: str) -> bool:
        """Whether the C lacks a variable that a Pancake function has. It is only a hint."""
        spellings = (function, function.removeprefix("c_"), function.rpartition("_in_")[0])
        named = (self.lowered(s).names.values() for s in self._defined if s.is_function and s.name in spellings)
        is_known = self.hints.is_optimised or variable in self.pancake.globals
        return not is_known and all(variable.removeprefix("inner_") not in names for names in named)

    def library(self, name: str) -> Function:
        self.assumed.update(["floating point is as rules/float.c has it"] * name.startswith("f"))
        return self.lowered(self._library().symbols[name if name.startswith("f") else f"reference_{name}"])

    def wrapper(self, name: str) -> Function:
        if stub := self.stubs and self._stub(name):
            return stub
        symbol = self.glue.symbols.get(name)
        if not symbol or not symbol.body or symbol.is_local or symbol.is_weak:
            raise Unknown(f"the glue does not define {name}")
        return self.lowered(symbol)

    def _reach(self, start: Symbol, follows: Callable[[Symbol], bool]) -> list[Symbol]:
        found = [start]
        for symbol in found:
            if symbol is start or follows(symbol):
                mentioned = (*symbol.mentions(), symbol.module.symbols.get(CHECKING + symbol.name, symbol))
                found += [s for s in dict.fromkeys(map(self._definition, mentioned)) if s not in found]
        return found

    def _find_stubs(self) -> dict[Symbol, Symbol]:
        """The glue's functions that stand for the C's of the same name, and call Pancake."""
        functions, stubs = [s for s in self._defined if s.is_function], {}
        names = [symbol.name for symbol in functions]
        for symbol in functions:
            twin = self.glue.symbols.get(symbol.name)
            if twin and twin.body and not (symbol.is_local and names.count(symbol.name) > 1):
                reached = self._reach(twin, lambda s: s.is_function and s.name not in names)
                if any(s.name in self.pancake.exports for s in reached) and not symbol.is_weak:
                    stubs[symbol] = twin
                    self.objects[twin] = self.object(symbol)
                    self.objects[twin].visible = True
        return stubs

    def _normal_text(self, symbol: Symbol) -> str:
        """A function's text, with its values numbered, its types spelt out and its globals left blank."""
        numbers: dict[str, str] = {}
        lines: list[str] = []
        for line in (re.sub(r"#\d+", lambda m: symbol.module.attributes[m[0]], symbol.text), *symbol.body):
            line = re.sub(r",? ![\w.]+ !\d+| #\d+|\s*;.*preds.*", "", line)
            line = re.sub(rf"^({NAME}):$", r"%\1:", line)
            if mark := re.match(rf"(%{NAME}) = call ptr @llvm.ptr.annotation\S*\(ptr (%{NAME}),", line):
                numbers[mark[1]] = numbers[mark[2]]
            elif not line.startswith("#dbg") and "@llvm.var.annotation" not in line:
                for token in symbol.module.reader(line).tokens:
                    if re.match(r'%"?(struct|union)\.', token):
                        token = str(symbol.module.struct(token).shape())
                    elif token[:1] == "%":
                        token = numbers.setdefault(token, f"%{len(lines)}")
                    elif token[:1] == "@":
                        token = f"@{symbol.mentions().index(symbol.module.symbols[llvm.plain_name(token)])}"
                    lines.append(token)
        return " ".join(lines)

    def _fingerprint(self, start: Symbol) -> tuple[Any, ...]:
        """Equal for two functions that are the same code, and reach the same code and the same objects."""

        def is_code(symbol: Symbol) -> bool:
            return bool(symbol.body) and symbol.is_defined and symbol not in (*self._stubs, *self._stubs.values())

        reached = self._reach(start, is_code)
        links = ([reached.index(self._definition(other)) for other in s.mentions()] for s in reached if is_code(s))
        return (*(self._normal(s) if is_code(s) else self.object(s) for s in reached), *map(tuple, links))

    def _pair_functions(self) -> None:
        kept = [s for s in self.glue.symbols.values() if s.body and s.is_defined and s not in self._stubs.values()]
        wrapped = {other for s in kept if s.name.startswith("ffi") for other in s.mentions()}
        for symbol in (s for s in self._defined if s.is_function and s not in self._stubs):
            named = [s for s in kept if s.name == symbol.name or (symbol.is_local and symbol.name in s.name)]
            if twins := [s for s in named if self.is_alone or self._fingerprint(s) == self._fingerprint(symbol)]:
                item = next((self.objects[twin] for twin in twins if twin in self.objects), None) or self.object(symbol)
                self.objects |= dict.fromkeys([symbol, *twins], item)
                item.visible = True
                if symbol.is_weak or wrapped & set(twins) or symbol.name not in self.hints.translated:
                    item.code = None
            elif not symbol.is_local and (named or (not self.stubs and (symbol.is_weak or symbol.name in ENTRY_NAMES))):
                raise Unknown(f"the glue has neither {symbol.name} as the C has it, nor a stub for it")
            else:
                tag = terms.const(self.hints.tags.get(symbol.name, 0))
                if 0 < tag.data < 4096 and all(item.within is not tag for item in self.objects.values()):
                    self.object(symbol).within = tag

    def _constructors(self) -> list[Function]:
        """The glue's own, which must run before any that the C has."""
        theirs = {(priority, self.object(s)) for priority, s in _listed(*self.modules)}
        ours = {(priority, self.object(s)): s for priority, s in _listed(self.glue)}
        own = sorted((key for key in ours if key not in theirs), key=lambda key: key[0])
        if not theirs <= set(ours):
            raise Unknown("the glue lacks a constructor of the C's")
        return [self.lowered(ours[key]) for key in own]

    def _reached_from(self, entry: Entry) -> dict[str, Function]:
        """The C functions that an entry point may run, and that the Pancake must therefore stand for."""
        roots = self._roots[entry.name]
        reached = [
            s for root in roots for s in self._reach(root, lambda s: not s.is_function or bool(self.object(s).code))
        ]
        return {s.name: self.lowered(s) for s in reached if s.is_function and self.object(s).code}


def _listed(*modules: Module) -> list[tuple[int, Symbol]]:
    """Their constructors in order, each with its priority."""
    tables = [module.symbols["llvm.global_ctors"] for module in modules if "llvm.global_ctors" in module.symbols]
    rows = [
        (table.module, n, name) for table in tables for n, name in re.findall(rf"i32 (\d+), ptr (@{NAME})", table.text)
    ]
    return sorted(((int(n), module.symbols[llvm.plain_name(name)]) for module, n, name in rows), key=lambda row: row[0])


def _identifier(name: str) -> str:
    return name.replace(".", "_")


def _is_constant(symbol: Symbol) -> bool:
    return "constant" in symbol.words and not symbol.section and not symbol.is_weak


def _literal(symbol: Symbol, named: bool = False) -> frozenset[tuple[int, Term]] | None:
    """The contents of a constant whose address means nothing."""
    if _is_constant(symbol) and (named or "unnamed_addr" in symbol.words):
        try:
            return frozenset(llvm.initial_words(symbol, None).items())
        except Unknown:  # it holds an address
            return None
    return None
