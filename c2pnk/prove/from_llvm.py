"""What a function in LLVM IR means, as steps. Poison is taken as C takes it: the step that makes it is undefined."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

from c2pnk.base.diagnostics import Location
from c2pnk.prove import intrinsics, llvm, terms
from c2pnk.prove.code import Access, Copy, Function, Local, Loop, Operand, Signature, Step, Unknown, move, pure
from c2pnk.prove.llvm import NAME, Reader, Symbol, Type
from c2pnk.prove.promises import Promises
from c2pnk.prove.terms import ZERO, Term, const, eq, extract, sext

_ORDERS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_SIGNED = ("sdiv", "srem", "slt", "sle", "sgt", "sge")
_LIBRARY = ("memcpy", "memmove", "memset")
_FLOATING = ("fadd", "fsub", "fmul", "fdiv", "fcmp", "fneg", "sitofp", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc")
_RELATIONS = {"lt": 1, "eq": 2, "le": 3, "gt": 4, "ne": 5, "ge": 6}  # as bits of f64_compare's result; 8 is unordered
_TESTS = {"ord": 7, "uno": 8, **{kind + name: n + 8 * (kind == "u") for name, n in _RELATIONS.items() for kind in "ou"}}

# How an atomic access corresponds to fences and a volatile access: those before it, and those after it.
_LOAD_FENCES = {"acquire": ((), ("acquire",)), "seq_cst": (("seq_cst",), ("acquire",))}
_STORE_FENCES = {"release": (("release",), ()), "seq_cst": (("release",), ("seq_cst",))}


def read(symbol: Symbol, address: Callable[[Symbol], Term], promises: Promises) -> Function:
    try:
        return _Lowering(symbol, address, promises).function()
    except Unknown as failure:
        return Function(symbol.name, (), [Step("unknown", data=str(failure))], Signature(f"{failure}"))


def _arithmetic(op: str, bits: int, a: Term, b: Term) -> Term:
    b = extract(b, 0, 6) if op in ("shl", "lshr", "ashr") else b
    if op == "ashr":
        return (
            sext(terms.lshr(a, b), bits - b.data) if b.op == "const" and b.data < bits else terms.ashr(sext(a, bits), b)
        )
    return terms.BINARY[op](sext(a, bits), sext(b, bits)) if op in _SIGNED else terms.BINARY[op](a, b)


def _is_power_of_two(x: Term) -> Term:
    return terms.and_(terms.truth(x), terms.is_zero(terms.and_(x, terms.sub(x, terms.ONE))))


def _is_defined(op: str, bits: int, flags: set[str], a: Term, b: Term) -> Term:
    rules = []
    if op in ("shl", "lshr", "ashr"):
        rules.append(terms.ult(b, const(bits)))
    elif op in _SIGNED:
        rules.append(terms.is_zero(terms.and_(eq(a, const(1 << (bits - 1))), eq(b, const(terms.low(bits))))))
    if "nsw" in flags and op in ("add", "sub", "mul") and (op != "mul" or bits <= 32):
        rules.append(terms.is_zero(intrinsics.overflows(op, True, bits, a, b)))
    return terms.both(rules)


class _Lowering:
    def __init__(self, symbol: Symbol, address: Callable[[Symbol], Term], promises: Promises) -> None:
        self.symbol, self.module, self.address, self.promises = symbol, symbol.module, address, promises
        self.steps: list[Step] = []
        self.at: Location | None = None
        self.names: dict[str, str] = {}
        self.declared: dict[str, Location | None] = {}
        self.members: dict[Operand, tuple[str, int]] = {}  # the field that a register points at
        self.lines = [line for line in symbol.body if not line.startswith("#dbg_")]
        self.text = "\n".join(self.lines)
        self.uses = Counter(re.findall(rf"%{NAME}", re.sub(r".*@llvm\.(lifetime|var\.annotation).*", "", self.text)))
        self.variables = self._variables()
        self.widths: dict[str, int] = {}  # of what is loaded, and of what calls give
        self.block = ""
        self.starts: dict[str, int] = {}  # the step that each label is at

    def _variables(self) -> dict[str, int]:
        """The locals that are only ever loaded and stored whole, and so need no memory, with their widths."""
        types = dict(re.findall(rf"^(%{NAME}) = alloca (i\d+|ptr|float|double), align", self.text, re.MULTILINE))
        whole = re.findall(rf"^(?:\S+ = load (\w+)|store (\w+) .*), ptr (%{NAME}), align", self.text, re.MULTILINE)
        counts = Counter(name for loaded, stored, name in whole if types.get(name) == (loaded or stored))
        found = {name: self.module.reader(type_).type().bits or 128 for name, type_ in types.items()}
        return {name: bits for name, bits in found.items() if self.uses[name] == counts[name] + 1 and bits <= 64}

    def function(self) -> Function:
        for register, node in re.findall(rf"#dbg_declare\(ptr (%{NAME}), (!\d+)", "\n".join(self.symbol.body)):
            self.names[register], self.declared[register] = (
                self.module.property(node, "name"),
                self.module.location(node),
            )
        reader = self.module.reader(self.symbol.text, self.address)
        _, attributes, result, _ = reader.next(), reader.attributes(before_type=True), reader.type(), reader.next()
        parameters, signature = self._arguments(reader, result, attributes, None)
        blocks: dict[str, list[str]] = {}
        for line in self.lines:
            if label := re.match(rf"({NAME}):", line):
                blocks[f"%{label[1]}"] = []
            elif blocks:
                blocks[next(reversed(blocks))].append(line)
            else:  # the first block has the number after the parameters'
                blocks[f"%{len({str(name).split('#')[0] for name in parameters})}"] = [line]
        order, heads = _ordered(blocks)
        for self.block in order:
            self.starts[self.block] = len(self.steps)
            if self.block in heads:
                self.emit("head", data=Loop())
            for line in blocks[self.block][:-1]:
                self._line(line)
            for phi in (
                line for label in _successors(blocks[self.block]) for line in blocks[label] if " = phi " in line
            ):
                self._line(phi.replace(" = phi ", " = incoming ", 1))
            self._line(blocks[self.block][-1])
        for index, step in enumerate(self.steps):
            if step.op in ("jump", "branch"):
                self.steps[index] = step._replace(data=tuple(self.starts.get(to, index + 1) for to in step.data))
                for head in (self.steps[to].data for to in self.steps[index].data if to <= index):
                    head.end = index + 1
        widths = {step.to[0]: step.data[1] for step in self.steps if step.op == "set"} | self.widths | self.variables
        widths |= zip(map(str, parameters), signature.widths, strict=True)
        at = self.module.location("".join(re.findall(r"!dbg (!\d+)", self.symbol.text)))
        return Function(
            self.symbol.name, tuple(map(str, parameters)), self.steps, signature, False, self.names, widths, at
        )

    def emit(self, op: str, to: tuple[str, ...] = (), args: tuple[Operand, ...] = (), data: object = None) -> None:
        self.steps.append(Step(op, to, args, data, self.at))

    def compute(self, function: Callable[..., Term], *args: Operand, to: str = "", bits: int = 64) -> str:
        to = to or f"t{len(self.steps)}"
        self.steps.append(pure(to, function, args, self.at, bits))
        return to

    def _line(self, line: str) -> None:
        if found := re.search(r", !dbg (!\d+)", line):
            self.at = self.module.location(found[1]) or self.at
        reader = self.module.reader(line, self.address)
        to = reader.next() if reader.tokens[1] == "=" else ""
        reader.flags("=", "tail", "notail")
        try:
            self._instruction(reader.next(), to, reader)
        except Unknown as failure:
            self.emit("unknown", data=str(failure))
            self.emit("return")

    def _instruction(self, op: str, to: str, reader: Reader) -> None:
        flags = reader.flags("nuw", "nsw", "exact", "nneg", "disjoint", "samesign", "inbounds", "nusw")
        if op in (*terms.BINARY, "icmp", "zext", "sext", "trunc") and "i128" in reader.tokens:
            self._wide(reader.next() if op == "icmp" else op, to, reader)
        elif op in terms.BINARY or op == "icmp":
            name = reader.next() if op == "icmp" else op
            (type_, (a,)), _, (b,) = (first := reader.typed()), reader.expect(","), reader.values(first[0])
            if op.endswith(("div", "rem")):
                self.emit("check", (), (self.compute(terms.truth, b, bits=1),), "a division by zero")
            if "nsw" in flags or op in ("shl", "lshr", "ashr", "sdiv", "srem"):
                condition = self.compute(partial(_is_defined, op, type_.bits, flags), a, b, bits=1)
                self.emit("check", (), (condition,), "a shift too far" if "sh" in op else "a signed overflow")
            is_exact = op in ("and", "or") or (op in ("shl", "lshr", "ashr") and isinstance(b, Term))
            self.emit(
                "set",
                (to,),
                (a, b),
                (partial(_arithmetic, name, type_.bits), 1 if op == "icmp" else type_.bits, is_exact),
            )
        elif op in ("zext", "sext", "trunc", "ptrtoint", "inttoptr", "bitcast"):
            (type_, (value,)), _, (bits,) = reader.typed(), reader.expect("to"), llvm.widths(reader.type())
            self.emit("set", (to,), (value,), (partial(sext, bits=type_.bits if op == "sext" else 64), bits, True))
        elif op in _FLOATING:
            self._floating(op, to, reader)
        elif op == "select":
            self.compute(terms.ite, *[(reader.typed()[1][0], reader.take(","))[0] for _ in range(3)], to=to)
        elif op == "getelementptr":
            self._element(to, reader, "inbounds" in flags)
        elif op in ("phi", "incoming"):
            type_ = reader.type()
            names = llvm.registers(to, type_)
            while op == "incoming" and reader.take("["):
                values, _, label, _ = reader.values(type_), reader.next(), reader.next(), reader.next()
                self.steps += [move(f"{n}.in", v) for n, v in zip(names, values, strict=True) if label == self.block]
                reader.take(",")
            self.steps += [move(name, f"{name}.in") for name in names if op == "phi"]
        elif op in ("extractvalue", "insertvalue"):
            self._aggregate(op, to, reader)
        elif op in ("load", "store"):
            self._access(op, to, reader)
        elif op == "alloca":
            self._alloca(to, reader)
        elif op == "call":
            self._call(to, reader)
        elif op in ("fence", "atomicrmw", "cmpxchg"):
            self._atomic(op, to, reader)
        else:
            self._terminator(op, reader)

    def _wide(self, op: str, to: str, reader: Reader) -> None:
        """A 128-bit value is two words. Nothing is assumed of overflow."""
        type_, values = reader.typed()
        if reader.take(","):
            values, bits = values + reader.values(type_), 1 if op in intrinsics.COMPARISONS else 128
        else:
            bits = (reader.expect("to"), reader.type().bits or 128)[1]
        if op in ("shl", "lshr", "ashr"):
            self.emit("check", (), (self.compute(terms.ult, values[2], const(128)),), "a shift too far")
        meaning = intrinsics.wide(op, type_.bits)
        for n, name in enumerate(llvm.registers(to, llvm.WIDE) if bits == 128 else (to,)):
            self.compute(partial(lambda n, *words: meaning(*words)[n], n), *values, to=name, bits=min(bits, 64))

    def _floating(self, op: str, to: str, reader: Reader) -> None:
        test = reader.next() if op == "fcmp" else ""
        type_, values = reader.typed()
        values += reader.values(type_) if op in _FLOATING[:5] and reader.take(",") else []
        bits = llvm.widths(reader.type())[0] if reader.take("to") else 1 if test else type_.bits
        self.compute(lambda x: x, self._real(op, test, values, llvm.widths(type_), bits), to=to, bits=bits)

    def _real(self, op: str, test: str, values: list[Operand], widths: tuple[int, ...], bits: int) -> Operand:
        """As rules/float.c has it. A float is widened, and its result narrowed, which rounds it as IEEE 754 does."""

        def call(name: str, *args: Operand) -> str:
            self.emit("library", (result := f"t{len(self.steps)}",), args, name)
            return result

        if len(widths) != 1:
            raise Unknown("a conversion of a 128-bit value")
        if op == "fneg":
            return self.compute(terms.xor, values[0], const(1 << (bits - 1)))
        if op.endswith("itofp"):
            value = self.compute(partial(sext, bits=widths[0] if op == "sitofp" else 64), values[0])
            return call(
                f"f{bits}_from_integer", value, self.compute(terms.slt, value, ZERO) if op == "sitofp" else ZERO
            )
        values = [call("f32_to_f64", value) if widths[0] == 32 else value for value in values]
        if test:
            return self.compute(lambda x: terms.truth(terms.and_(x, const(_TESTS[test]))), call("f64_compare", *values))
        if op in ("fptoui", "fptosi"):
            return call("f64_to_integer", *values)
        if op == "fsub":
            values[1] = self.compute(terms.xor, values[1], const(1 << 63))
        name = {"fadd": "f64_add", "fsub": "f64_add", "fmul": "f64_multiply", "fdiv": "f64_divide"}.get(op)
        result = call(name, *values) if name else values[0]
        return call("f64_to_f32", result) if bits == 32 else result

    def _terminator(self, op: str, reader: Reader) -> None:
        labels = [token for before, token in zip(reader.tokens, reader.tokens[1:], strict=False) if before == "label"]
        if op == "ret":
            type_ = reader.type()
            self.emit("return", (), tuple(reader.values(type_)) if type_.size else ())
        elif op == "br":
            self.emit(*(("jump", (), ()) if len(labels) == 1 else ("branch", (), tuple(reader.typed()[1]))), labels)
        elif op == "switch":
            words, _ = reader.typed()[1], [reader.next() for _ in range(3)]
            for case, _ in reader.listed(lambda: (reader.typed()[1], [reader.next() for _ in range(3)])):
                same = [self.compute(eq, *pair, bits=1) for pair in zip(words, case, strict=True)]
                self.emit("branch", (), (self.compute(terms.and_, same[0], same[-1]),), (labels.pop(1), "next"))
            self.emit("jump", data=labels)
        elif op == "unreachable":
            self.emit(
                "check",
                (),
                (ZERO,),
                "a return that is ruled out"
                if self.steps and self.steps[-1].op in ("call", "event")
                else "code that is marked unreachable",
            )
            self.emit("return")
        else:
            raise Unknown(f"the LLVM instruction '{op}'")

    def _element(self, to: str, reader: Reader, is_inside: bool) -> None:
        base, offset, scaled, member = reader.element()
        if member:
            self.members[to] = member

        def address(pointer: Term, *indices: Term) -> Term:
            steps = [(index, stride) for index, (_, _, stride, _) in zip(indices, scaled, strict=True)]
            return terms.total(offset, [(pointer, 1), *steps])

        def cannot_wrap(stride: int, index: Term) -> Term:
            most = (1 << 63) // stride
            return terms.ONE if index.mask < most else terms.ule(terms.add(index, const(most)), const(2 * most))

        is_used = re.search(rf"(?:load|store|getelementptr) .*, ptr {re.escape(to)},", self.text) if scaled else None
        for index, bits, stride, length in scaled:
            if length and self.promises.is_alone:  # a pointer may be just past the end
                is_below = self.compute(
                    terms.ult, self.compute(partial(sext, bits=bits), index), const(length + (not is_used))
                )
                self.emit("check", (), (is_below,), "an index outside its array")
            if is_inside and bits == 64 and stride & (stride - 1):
                self.emit("check", (), (self.compute(partial(cannot_wrap, stride), index),), "an index that overflows")
        self.compute(
            address, base, *[self.compute(partial(sext, bits=bits), index) for index, bits, *_ in scaled], to=to
        )

    def _aggregate(self, op: str, to: str, reader: Reader) -> None:
        (type_, values), _ = reader.typed(), reader.next()
        given = [] if op == "extractvalue" else (reader.typed()[1], reader.next())[0]
        parts = [part for _, part in type_.parts()]
        index = int(reader.next())
        if reader.take(",") and reader.peek().isdigit():
            raise Unknown("a nested aggregate in a register")
        start = sum(len(llvm.widths(part)) for part in parts[:index])
        if given:
            values[start : start + len(given)] = given
        names = llvm.registers(to, type_ if given else parts[index])
        self.steps += [move(name, value) for name, value in zip(names, values[0 if given else start :], strict=False)]

    def _alloca(self, to: str, reader: Reader) -> None:
        if to in self.variables:
            self.steps.append(move(to, extract(terms.UNDEFINED, 0, self.variables[to])))
            return
        type_ = reader.type()
        if reader.tokens[reader.at + 1] != "align":
            raise Unknown("a variable-length array")
        align, name = reader.number_after("align", 1), self.names.get(to, "")
        self.emit(
            "new",
            (to,),
            (),
            Local(name, type_.size, align, type_.cells(), type_.padding(), type_.has_array(), self.declared.get(to)),
        )
        if not re.search(rf"@llvm\.lifetime\.start.*ptr {re.escape(to)}\)", self.text):
            self.emit("begin", (), (to,))

    def _access(self, op: str, to: str, reader: Reader) -> None:
        flags, type_ = reader.flags("atomic", "volatile"), reader.type()
        values = reader.values(type_) if op == "store" else llvm.registers(to, type_)
        _, (pointer,) = reader.expect(","), reader.typed()[1]
        self.widths |= zip(map(str, values), llvm.widths(type_), strict=True) if op == "load" else ()
        if isinstance(pointer, str) and pointer in self.variables:
            self.steps.append(move(pointer, values[0], self.at) if op == "store" else move(to, pointer, self.at))
            return
        order, align = reader.take(*_ORDERS), reader.number_after("align", 1)
        if "atomic" in flags and not order:
            raise Unknown("an atomic access with a scope")
        before, after = (_LOAD_FENCES if op == "load" else _STORE_FENCES).get(order, ((), ()))
        self._fences(before)
        for (offset, part), value in zip(type_.scalars(), values, strict=True):
            address = self.compute(terms.add, pointer, const(offset)) if offset else pointer
            size = (part.bits + 7) // 8
            access = Access(size, min(align, offset & -offset or align), "volatile" if flags else "plain")
            if (access.align < size or size & (size - 1)) and not flags:
                self._unaligned(op, address, value, access)
            elif access.align < size:
                self._if_aligned(op, address, value, access)
            elif op == "load":
                self.emit("load", (str(value),), (address,), access)
            else:
                self._mark_update(address, access)
                self.emit("store", (), (address, value), access)
            if op == "load" and part.bits % 8:
                self.emit("set", (str(value),), (value,), (partial(sext, bits=64), part.bits, True))
        self._fences(after)
        for kind in (
            self.promises.of(self.symbol.name, pointer, self.members.get(pointer), type_.size)
            if op == "load" and type_.bits
            else ()
        ):
            if kind == "pow2":
                self.emit("check", (), (self.compute(_is_power_of_two, to, bits=1),), "a broken promise")
            elif kind != "frozen":
                self.emit("region", (), (to,), int(kind.split()[1]))

    def _unaligned(self, op: str, address: Operand, value: Operand, access: Access) -> None:
        """It may be made in pieces, as a copy may."""
        spare, size, whole = f"t{len(self.steps)}", const(access.size), Access(access.size, 8)
        self.emit("new", (spare,), (), Local("", 8, 8))
        self.emit("begin", (), (spare,))
        if op == "load":
            self.emit("copy", (), (spare, address, size), Copy((8, access.align), access.mode == "volatile"))
            self.emit("load", (str(value),), (spare,), whole)
        else:
            self.emit("store", (), (spare, value), whole)
            self.emit("copy", (), (address, spare, size), Copy((access.align, 8), access.mode == "volatile"))
        self.emit("end", (), (spare,))

    def _if_aligned(self, op: str, address: Operand, value: Operand, access: Access) -> None:
        """A volatile access is made whole, except for a word at an address where Pancake has no access to one."""
        whole, done = f"whole{len(self.steps)}", f"done{len(self.steps)}"
        if access.size == 8:
            self.emit(
                "branch", (), (self.compute(lambda x: terms.is_zero(extract(x, 0, 3)), address),), (whole, "next")
            )
            self._unaligned(op, address, value, access)
            self.emit("jump", data=(done,))
        self.starts[whole] = len(self.steps)
        self.emit(op, (str(value),) * (op == "load"), (address, value)[: 1 + (op == "store")], access)
        self.starts[done] = len(self.steps)

    def _mark_update(self, address: Operand, access: Access) -> None:
        """Finds the read in `x++` or `x += n`, which is used for nothing else."""
        for index in range(len(self.steps) - 1, -1, -1):
            step = self.steps[index]
            if step.op == "load" and step.args == (address,) and step.data == access and self.uses[step.to[0]] == 2:
                self.steps[index] = (
                    step._replace(data=access._replace(mode="update")) if access.mode == "plain" else step
                )
            if step.op not in ("set", "check"):
                return

    def _fences(self, orders: tuple[str, ...]) -> None:
        for order in orders:
            self.emit("event", data=Signature(f"the fence {order}"))

    def _atomic(self, op: str, to: str, reader: Reader) -> None:
        if op == "fence":
            if '"singlethread"' in reader.tokens:
                self.emit("barrier")
            else:
                self._fences((reader.next(),))
            return
        reader.flags("weak", "volatile")
        name, operands = op if op == "cmpxchg" else reader.next(), [reader.typed()]
        while reader.take(","):
            operands.append(reader.typed())
        orders, bits = " ".join(iter(lambda: reader.take(*_ORDERS), "")), operands[1][0].bits
        results = (f"{to}#0", f"{to}#1") if op == "cmpxchg" else (to,)
        signature = Signature(f"the atomic {name} {orders}", (bits,), (bits, 1)[: len(results)])
        self.emit("event", results, tuple(value for _, (value,) in operands), signature)

    def _arguments(
        self, reader: Reader, result: Type, attributes: dict[str, int], fixed: int | None
    ) -> tuple[list[Operand], Signature]:
        """Of a call, or of a definition. Whatever decides how they are passed goes into the signature."""
        values: list[Operand] = []
        widths: list[int] = []
        copied, result_size = [], 0
        marks = [word for word in attributes if word.endswith(("ext", "cc", "inreg"))] + [_classes(result)]

        def argument() -> None:
            nonlocal result_size
            if reader.take("..."):
                marks.append("...")
                return
            if fixed == sum(mark.startswith("|") for mark in marks):
                marks.append("...")
            type_, given = reader.type(), reader.attributes()
            marks.append(f"|{_classes(type_)}" + "".join(w for w in given if w.endswith(("ext", "inreg"))))
            result_size = given.get("sret", result_size)
            copied.extend([(len(values), given["byval"])] if "byval" in given else [])
            values.extend(reader.values(type_))
            widths.extend(llvm.widths(type_))
            self.alignments.append(given.get("align", 1))

        self.alignments: list[int] = []
        reader.listed(argument)
        if fixed is not None and "..." not in marks:
            marks.append("...")
        return values, Signature("".join(marks), tuple(widths), llvm.widths(result), tuple(copied), result_size)

    def _call(self, to: str, reader: Reader) -> None:
        attributes, result, fixed = reader.attributes(before_type=True), reader.type(), None
        if reader.peek() == "(":
            fixed = len(reader.listed(lambda: reader.take("...") or reader.type())) - 1
        results = llvm.registers(to, result) if to else ()
        self.widths |= zip(results, llvm.widths(result), strict=False)
        if reader.take("asm"):
            kind = " ".join(sorted(reader.flags("sideeffect", "alignstack", "inteldialect")))
            text, _, constraints = reader.next(), reader.expect(","), reader.next()
            values, signature = self._arguments(reader, result, attributes, fixed)
            kinds = [one for one in constraints.strip('"').split(",") if one[:1] not in "~=" or "*" in one]
            tied = {int(one): value for one, value in zip(kinds, values, strict=False) if one.isdigit()}
            if text == '""' and not (results and "*" in constraints) and sorted(tied) == list(range(len(results))):
                self.steps += [move(name, tied[n]) for n, name in enumerate(results)]
                self.steps += [Step("barrier", at=self.at)] * bool(kind)  # it has no instruction
            else:
                self.emit("event", results, tuple(values), signature._replace(what=f"asm {kind} {text} {constraints}"))
            return
        name = llvm.plain_name(reader.peek()) if reader.peek()[0] == "@" else ""
        if name.startswith("llvm."):
            reader.next()
            self._intrinsic(name.split(".")[1:], results, *self._arguments(reader, result, attributes, fixed))
            return
        (callee,) = reader.values(llvm.POINTER)
        values, signature = self._arguments(reader, result, attributes, fixed)
        if (
            name in _LIBRARY
            and isinstance(callee, Term)
            and not callee.data[0].code
            and len(values) == 3
            and not self.module.symbols[name].is_defined
        ):
            self._bulk(name, values, Copy(library=name))
            self.steps += [move(result, values[0]) for result in results]
        else:
            self.emit("call", results, (callee, *values), signature)

    def _bulk(self, name: str, values: list[Operand], how: Copy) -> None:
        source = self.compute(partial(extract, start=0, bits=8), values[1]) if name == "memset" else values[1]
        self.emit("fill" if name == "memset" else "copy", (), (values[0], source, values[2]), how)

    def _intrinsic(self, name: list[str], to: tuple[str, ...], values: list[Operand], signature: Signature) -> None:
        if name[0] == "lifetime":
            if isinstance(local := values[-1], str) and local in self.variables:
                self.steps.append(move(local, extract(terms.UNDEFINED, 0, self.variables[local])))
            else:
                self.emit("begin" if name[1] == "start" else "end", (), (local,))
        elif name[0] in _LIBRARY:
            is_volatile = values[3] is terms.ONE
            self._bulk(name[0], values, Copy(tuple(self.alignments[:2]), is_volatile, "" if is_volatile else name[0]))
        elif name[0] in ("expect", "ptr", "annotation"):
            self.steps.append(move(to[0], values[0]))
            self.members |= {to[0]: self.members[values[0]]} if values[0] in self.members else {}
        elif name[0] in ("trap", "debugtrap", "clear_cache"):
            self.emit("event", (), tuple(values), signature._replace(what=f"a {name[0]}"))
        elif name[0] == "va_start":
            self.emit("varargs", (), (values[0],))
        elif name[0] == "va_copy":
            size = intrinsics.VA_LIST[self.module.triple.split("-")[0]][0]
            self.emit("copy", (), (values[0], values[1], const(size)), Copy((8, 8)))
        elif name[0] == "fmuladd":  # which need not be fused
            product = self._real("fmul", "", values[:2], signature.results, *signature.results)
            self.steps.append(
                move(to[0], self._real("fadd", "", [product, values[2]], signature.results, *signature.results))
            )
        elif name[0] == "assume":
            self.emit("check", (), (values[0],), "a false assumption")
        elif name[0] not in ("var", "va_end", "prefetch"):
            meanings, condition = intrinsics.meaning(name, signature.widths[0])
            self.emit("check", (), (self.compute(condition, *values, bits=1),), f"{name[0]} of zero")
            for result, function, bits in zip(to, meanings, signature.results, strict=True):
                self.compute(function, *values, to=result, bits=bits)


def _classes(type_: Type) -> str:
    """Which kind of register each scalar goes in."""
    return "".join("f" if part.name in ("float", "double") else "i" for _, part in type_.scalars())


def _successors(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(rf"label (%{NAME})", lines[-1])))


def _ordered(blocks: dict[str, list[str]]) -> tuple[list[str], set[str]]:
    """The blocks that can be reached, in reverse postorder, and those that a cycle comes back to."""
    done: dict[str, None] = {}
    heads, path = set(), set()

    def visit(label: str) -> None:
        path.add(label)
        for following in reversed(_successors(blocks[label])):
            if following in path:
                heads.add(following)
            elif following not in done:
                visit(following)
        path.remove(label)
        done[label] = None

    visit(next(iter(blocks)))
    return list(reversed(done)), heads
