"""The stand-in back end: checked Pancake → C with the link interface of cake's assembly. It is not verified.

The C is flat, with labels for control flow, so that no depth of nesting troubles a C compiler. It is built
together with runtime/stand_in.c, and PNK_CHECKED chooses the checked mode.
"""

from pathlib import Path

from c2pnk.pancake import calls, tree
from c2pnk.pancake.check import MAX_RESULT_WORDS, Program, Provenance
from c2pnk.pancake.check_expressions import ADD_WITH_CARRY
from c2pnk.pancake.stand_in_expressions import ExpressionWriter, Words

RUNTIME = Path(__file__).parent / "runtime"

# The least that cake needs for a call that returns: the caller's frame of 2 words, and 3 for the call.
_CALL_WORDS = 5
_OUTSIDE = '\n#line 1 "stand_in_generated.c"\n'  # for code that belongs to no line of the Pancake


def to_c(program: Program, lines_of_c: bool = False) -> str:
    """Debugging data names the Pancake's lines, or with `lines_of_c` the C function that each came from."""
    return _Writer(program, lines_of_c).program()


def _c_string(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\{b:03o}" for b in data) + '"'


def _note(made: Provenance) -> str:
    text = f"{made.source or 'c2pnk'}: note: in the generated function '{made.function}'"
    return f"{{{made.line}, {_c_string(text)}}}"


class _Writer(ExpressionWriter):
    def __init__(self, program: Program, lines_of_c: bool) -> None:
        super().__init__(program.shapes)
        self.origins = {made.function: made.source for made in program.provenance if lines_of_c}
        self.files[program.file] = 0
        self.declarations = program.declarations
        self.notes = [_note(made) for made in reversed(program.provenance)]
        self.spans = [f"{{{span.start}, {len(span)}}}" for span in program.open_to_c if span]
        self.functions = {node.name: node for node in program.declarations if isinstance(node, tree.Function)}
        # C promises no tail calls, so those that can repeat without end go through a trampoline.
        self.bouncing = calls.on_cycles({name: calls.tail_callees(f) for name, f in self.functions.items()})
        inline = {name: calls.callees(f) for name, f in self.functions.items() if f.inline}
        self.inlined = inline.keys() - calls.on_cycles(inline)
        self.foreign: set[str] = set()
        self.exceptions: dict[str, int] = {}
        self.shape_numbers: dict[tree.Shape, int] = {}
        self.passed_words = 1
        self.current = ""
        self.loops: list[str] = []

    def program(self) -> str:
        start, global_words = self._start()
        definitions = [self._function(function) for function in self.functions.values()]
        return "\n".join(
            [
                "/* Made by c2pnk's stand-in back end, which is not verified. */",
                '#include "stand_in.h"',
                "#ifdef PNK_CHECKED",
                f"const char *const pnk_files[] = {{{', '.join(map(_c_string, self.files))}}};",
                f"const struct pnk_note pnk_notes[] = {{{', '.join([*self.notes, '{0, 0}'])}}};",
                f"const struct pnk_span pnk_open_to_c[] = {{{', '.join([*self.spans, '{0, 0}'])}}};",
                "#endif",
                f"static word exception_shapes[{len(self.exceptions) + 1}];",
                f"const word pnk_global_words = {len(global_words)};",
                f"static word passed[{self.passed_words}]; /* results, exceptions and a trampoline's arguments */",
                *(f"static word {word};" for word in global_words),
                *(f"pnk_foreign ffi{name};" for name in sorted(self.foreign)),
                *(f"static word f_{name}({self._parameter_types(name)});" for name in self.functions),
                *(f"static word bounce_{name}(void);" for name in sorted(self.bouncing)),
                start,
                *definitions,
                *(self._export(function) for function in self.functions.values() if function.export),
                "",
            ]
        )

    def _parameter_words(self, name: str) -> int:
        return sum(self.shapes.size(shape) for _, shape in self.functions[name].parameters)

    def _parameter_types(self, name: str) -> str:
        return ", ".join(["word"] * self._parameter_words(name)) or "void"

    def _passed(self, count: int) -> list[str]:
        self.passed_words = max(self.passed_words, count)
        return [f"passed[{index}]" for index in range(count)]

    def _definition(self, heading: str) -> str:
        variables = "".join(f"word {name};\n" for name in self.declared)
        text = f"{_OUTSIDE}{heading}\n{{\n{variables}" + " ".join(self.lines) + f"{_OUTSIDE}}}"
        self.declared, self.lines, self.locals = [], [], {}
        return text

    def _start(self) -> tuple[str, list[str]]:
        words = []
        for node in self.declarations:
            if isinstance(node, tree.Declare):
                assert not isinstance(node.value, tree.Call)
                value = self.value(node.value)
                self.globals[node.name] = Words(value.shape, [self.fresh(f"g_{node.name}") for _ in value.words])
                self._copy(self.globals[node.name].words, value.words)
                words += self.globals[node.name].words
        self.lines.append("f_main();" if "main" in self.functions else "")
        return self._definition("void pnk_start(void)"), words

    def _function(self, function: tree.Function) -> str:
        name = self.current = function.name
        self.locals = {key: self.variable(key, self.shapes.normal(shape)) for key, shape in function.parameters}
        parameters, self.declared = self.declared, []
        typed = ", ".join(f"word {word}" for word in parameters) or "void"
        self._block(function.body)
        if name not in self.bouncing:
            return self._definition(f"static word f_{name}({typed})")
        passed = ", ".join(self._passed(len(parameters)))
        return "\n".join(
            [
                self._definition(f"static word body_{name}({typed})"),
                f"static word bounce_{name}(void) {{ return body_{name}({passed}); }}",
                f"static word f_{name}({typed}) {{ return pnk_settle(body_{name}({', '.join(parameters)})); }}",
            ]
        )

    def _export(self, function: tree.Function) -> str:
        """The C name is an alias, so that an export may be called `word`, `int` or anything else."""
        name, words = function.name, [f"a{index}" for index in range(len(function.parameters))]
        heading = f"word export_{name}({', '.join(f'word {word}' for word in words) or 'void'})"
        body = f"return pnk_enter() ? pnk_leave(f_{name}({', '.join(words)})) : PNK_OUT_OF_STACK;"
        return f'{heading} __asm__("{name}");\n{heading} {{ {body} }}'

    def _copy(self, targets: list[str], words: list[str]) -> None:
        self.lines += [f"{target} = {word};" for target, word in zip(targets, words, strict=True)]

    def _block(self, body: tuple[tree.Stmt, ...]) -> None:
        hidden: dict[str, Words | None] = {}
        for index, node in enumerate(body):
            if at := self.origins.get(self.current) or node.location:
                self.lines.append(f"\n#line {at.line} {_c_string(at.file)}\n")
            if isinstance(node, tree.Declare):
                value = self._result(node.value)
                hidden.setdefault(node.name, self.locals.get(node.name))
                self.locals[node.name] = self.variable(node.name, value.shape)
                self._copy(self.locals[node.name].words, value.words)
            elif (
                isinstance(node, tree.Assign)
                and isinstance(node.value, tree.Call)
                and node.name in self.locals
                and node.value.function != ADD_WITH_CARRY
                and calls.tail_call(body, index)
            ):
                self._tail_call(node.value)
            else:
                self._statement(node)
        self.lines.append(_OUTSIDE)
        for name, outer in hidden.items():
            if outer is None:
                del self.locals[name]
            else:
                self.locals[name] = outer

    def _statement(self, node: tree.Stmt) -> None:
        emit = self.lines.append
        match node:
            case tree.Assign():
                self._copy(self.named(node.name).words, self._result(node.value).words)
            case tree.If():
                label = self.fresh("if")
                emit(f"if (!{self.word(node.condition)}) goto {label}_else;")
                self._block(node.then)
                emit(f"goto {label}_end; {label}_else:;" if node.otherwise else f"{label}_else:;")
                if node.otherwise:
                    self._block(node.otherwise)
                    emit(f"{label}_end:;")
            case tree.Store():
                self.globals_only = node.bits == 32
                address, words = self.word(node.address), self.value(node.value).words
                self.globals_only = False
                address = self.saved(address) if len(words) > 1 else address
                for index, word in enumerate(words):
                    offset = f" + {8 * index}" if index else ""
                    emit(f"pnk_store({address}{offset}, {word}, {node.bits // 8}, {self.site(node)});")
            case tree.SharedLoad():
                load = f"pnk_shared_load({self.word(node.address)}, {node.bits // 8}, {self.site(node)})"
                self._copy(self.named(node.name).words, [load])
            case tree.SharedStore():
                operands = f"{self.word(node.address)}, {self.word(node.value)}"
                emit(f"pnk_shared_store({operands}, {node.bits // 8}, {self.site(node)});")
            case tree.Call():
                self._result(node)
            case tree.ForeignCall():
                self.foreign.add(node.name)
                operands = ", ".join([self.word(argument) for argument in node.arguments])
                emit(f"pnk_call(ffi{node.name}, {operands}, {self.site(node)});")
            case tree.While():
                self.loops.append(label := self.fresh("while"))
                emit(f"{label}_continue:;")
                emit(f"if (!{self.word(node.condition)}) goto {label}_break;")
                self._block(node.body)
                emit(f"goto {label}_continue; {label}_break:;")
                self.loops.pop()
            case tree.Block():
                self._block(node.body)
            case tree.Return(tree.Call() as call):
                self._tail_call(call)
            case tree.Return():
                first, *rest = self._result(node.value).words
                self._copy(self._passed(len(rest)), rest)
                emit(f"return {first};")
            case tree.Keyword("break" | "continue"):
                emit(f"goto {self.loops[-1]}_{node.word};")
            case tree.Raise():
                shape, words = self.value(node.value)
                self._require_one_shape(node, shape)
                if len(words) > MAX_RESULT_WORDS:
                    emit(f'pnk_undefined("an exception of over {MAX_RESULT_WORDS} words", {self.site(node)});')
                self._copy(self._passed(len(words)), words)
                emit(f"return pnk_raise({self._exception(node.exception)}, {self.site(node)});")
            case tree.HandledCall():
                self._handled_call(node)

    def _exception(self, name: str) -> str:
        return f"PNK_EXCEPTION + {self.exceptions.setdefault(name, len(self.exceptions))}"

    def _require_one_shape(self, node: tree.Raise | tree.HandledCall, shape: tree.Shape) -> None:
        """The semantics gives each exception one shape, which the text does not declare."""
        seen = f"exception_shapes[{self._exception(node.exception)} - (PNK_EXCEPTION)]"
        number = self.shape_numbers.setdefault(shape, len(self.shape_numbers) + 1)
        stop = f'pnk_undefined("this exception has had another shape", {self.site(node)})'
        self.lines.append(f"if ({seen} && {seen} != {number}) {stop}; {seen} = {number};")

    def _handled_call(self, node: tree.HandledCall) -> None:
        label, caught = self.fresh("handle"), self.locals[node.variable].words
        result = self._call(node.call)
        self.lines.append(f"if (!pnk_unwinding) goto {label}_returned;")
        self.lines.append(f"if (pnk_unwinding != {self._exception(node.exception)}) return 0;")
        self._require_one_shape(node, self.locals[node.variable].shape)
        self._copy(["pnk_unwinding", *caught], ["0", *self._passed(len(caught))])
        self._block(node.handler)
        self.lines.append(f"goto {label}_end; {label}_returned:;")
        self._copy(self.named(node.name).words, result.words)
        self.lines.append(f"{label}_end:;")

    def _arguments(self, call: tree.Call) -> list[str]:
        return [word for argument in call.arguments for word in self.value(argument).words]

    def _result(self, node: tree.Expr | tree.Call) -> Words:
        if not isinstance(node, tree.Call):
            return self.value(node)
        if node.function == ADD_WITH_CARRY:
            left, right, carry = [self.saved(word) for word in self._arguments(node)]
            total = self.saved(f"{left} + {right} + ({carry} != 0)")
            return Words((1, 1), [total, self.saved(f"{carry} ? {total} <= {left} : {total} < {left}")])
        result = self._call(node)
        self.lines.append("if (pnk_unwinding) return 0;")
        return result

    def _call(self, call: tree.Call) -> Words:
        shape = self.shapes.normal(self.functions[call.function].result)
        text = f"f_{call.function}({', '.join(self._arguments(call))})"
        if call.function in self.inlined:
            first = self.saved(text)
        else:
            self.lines.append(f"if (!pnk_push({_CALL_WORDS})) return 0;")
            first = self.saved(text)
            self.lines.append(f"pnk_stack_words += {_CALL_WORDS};")
        return Words(shape, [first, *self._passed(self.shapes.size(shape) - 1)])

    def _tail_call(self, call: tree.Call) -> None:
        arguments = self._arguments(call)
        if {self.current, call.function} <= self.bouncing:
            self._copy([*self._passed(len(arguments)), "pnk_next"], [*arguments, f"bounce_{call.function}"])
            self.lines.append("return 0;")
        else:
            self.lines.append(f"return f_{call.function}({', '.join(arguments)});")
