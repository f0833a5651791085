"""The component's functions and globals: linking them across files, and finding those that are reached."""

import re
from collections.abc import Iterable, Iterator

from clang.cindex import TLSKind

from c2pnk.base import limits, rules
from c2pnk.base.diagnostics import Diagnostic, error
from c2pnk.base.resources import RULES
from c2pnk.frontend import alignment, literals, marks
from c2pnk.frontend.flags import Flags
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.types import Types, file_scope_spelling, has_own_convention, is_refused, is_va_list, name_anonymous
from c2pnk.frontend.unit import Unit, comment_text
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir.symbols import Definition, Function, Object, Symbol
from c2pnk.ir.types import Array, Code, Promise, Type
from c2pnk.request.annotation_file import Annotation, Annotations
from c2pnk.toolchain.dialect import Layouts

_FUNCTIONS_IN_C = {
    "constructor": "it is a constructor", "destructor": "it is a destructor", "naked": "it is naked",
    "interrupt": "it is an interrupt handler", "section": "it is placed in a section", "used": "it is marked used",
    "asm": "it has an assembler name", "weak": "it is weak, so the linker may replace it",
    "aliased": "it has a second name", "overloadable": "it is overloaded",
    "target": "it is built for other processor features", "target_version": "it is built for other processor features",
    "target_clones": "it is built for other processor features",
}  # fmt: skip
_LINKER_ATTRIBUTES = {"constructor", "destructor", "weak", "used"}  # nothing special in a whole domain
# A wrapper's call of these would not be the same call.
_CALLED_FROM_C = ("overloadable", "returns_twice", "pass_object_size", "pass_dynamic_object_size")
_OBJECTS_IN_C = {
    "section": "it has a section attribute", "weak": "it is weak", "used": "it is marked used",
    "asm": "it has an assembler name",
}  # fmt: skip


def is_definition(node: Node) -> bool:
    if node.kind == Kind.FUNCTION:
        return bool(node.cursor.is_definition())
    return node.cursor.storage_class.name != "EXTERN" or node.initialiser is not None


def _names_a_local_type(declaration: Node) -> bool:
    types = (node.referenced for node in declaration.descendants() if node.kind == Kind.TYPE_NAME)
    defines_one = any(node.kind in (Kind.STRUCT, Kind.UNION, Kind.ENUM) for node in declaration.descendants())
    return defines_one or any(type_.is_local for type_ in types)


def _layouts(unit: Unit) -> Layouts | None:
    compiler = unit.dialect.compiler
    return Layouts(compiler, unit.flags.path, unit.flags.arguments) if compiler else None


class Symbols:
    def __init__(self, units: list[Unit], annotations: Annotations, whole: bool = False) -> None:
        self.units, self.whole = units, whole
        self.annotations = annotations
        self.types = {unit: Types(unit.tree, unit.index, annotations["fields"], _layouts(unit)) for unit in units}
        for unit in units if annotations["fields"] else ():
            for node in unit.declarations:
                if node.kind == Kind.TYPEDEF:
                    self.types[unit].add_typedef(node)
        self.all: list[Symbol] = []
        self.definitions: dict[Function, Definition] = {}
        self.diagnostics: list[Diagnostic] = []
        self.unreachable: dict[Symbol, str] = {}  # those that Pancake cannot use, and what they are
        self.has_text: dict[Symbol, bool] = {}
        self.locals: set[str] = set()  # as an annotation file names them
        self.sources: dict[Symbol, tuple[Unit, Node]] = {}
        self._known: dict[tuple[int, str], Symbol] = {}
        self._strings: dict[tuple[bytes, Type], Object] = {}
        self._inline_only: dict[tuple[int, str], bool] = {}
        self._own_align: dict[Symbol, int] = {}
        self._pending: list[Symbol] = []
        self.reached: set[Symbol] = set()
        self._support: dict[str, Unit] = {}
        self._aliased = {name for unit in units for name in marks.aliased_names(unit.named)}

    def function(self, unit: Unit, node: Node, by_address: bool = False) -> Function:
        """The address of an inline function is that of its external definition, wherever that is."""
        found = self.symbol(unit, node, external=by_address)
        if not isinstance(found, Function):
            raise Unsupported(node, "a name that another file defines as a variable")
        if found in self.unreachable:
            raise Unsupported(node, self.unreachable[found])
        return found

    def defines(self, name: str) -> bool:
        return any(n.is_public and is_definition(n) for unit in self.units for n in unit.named.get(name, ()))

    def public(self, name: str) -> Symbol:
        """What some file `defines` under this name."""
        return next(self.symbol(u, n, external=True) for u in self.units for n in u.named.get(name, ()) if n.is_public)

    def is_standard(self, function: Function) -> bool:
        """Whether a function with a name of the C library's is that library's."""
        return not function.defined or self.sources[function][0].is_library

    def support(self, name: str) -> Function:
        file = "int128.c" if "128" in name else "float.c"
        if file not in self._support:
            unit = self._support[file] = Unit(len(self.units), Flags(RULES / file, file, (), ()))
            self.types[unit] = Types(unit.tree, unit.index)
        return self.function(self._support[file], self._support[file].named[name][0])

    def string(self, node: Node, type_: Type, user: Function | None) -> Object:
        assert isinstance(type_, Array)
        data = literals.string_bytes(node, type_)
        if (data, type_) not in self._strings:
            words = re.findall(r"[A-Za-z][A-Za-z0-9]+", re.sub(r"%\w+|\\.", " ", node.spelling))[:3]
            words = words or re.findall(r"[A-Za-z0-9]+", re.sub(r"\\(\d+|.)", " ", node.spelling))[:3]
            item = Object("_".join(["text", *words])[:36], type_, len(data), kind="string", constant=True)
            item.location, item.comment, item.initial = node.location, node.spelling, literals.words_of(data)
            self._strings[data, type_] = item
        if user:
            user.strings.append(self._strings[data, type_])
            user.can_share_statics &= type_.element.size == 1
        return self._strings[data, type_]

    def symbol(self, unit: Unit, node: Node, reach: bool = True, external: bool = False) -> Symbol:
        name, public = node.spelling, node.is_public
        key = (-1 if public and (external or not self._is_inline_only(unit, name)) else unit.index, name)
        if key not in self._known:
            scope = [u for u in self.units if not self._is_inline_only(u, name)] if key[0] < 0 else [unit]
            found = [(u, n) for u in scope for n in u.named.get(name, ()) if n.is_public == public]
            made = self._known[key] = self._create(found or [(unit, node)], public, bool(found))
            if isinstance(made, Function):
                made.is_inline_only = public and made.defined and key[0] >= 0
            if not unit.named.get(name) and not found and _names_a_local_type(node):
                self.unreachable[made] = f"'{name}', whose declaration has a type that is local to a function"
        symbol = self._known[key]
        if reach and symbol not in self.reached:
            self.reached.add(symbol)
            self._pending.append(symbol)
        return symbol

    def _is_inline_only(self, unit: Unit, name: str) -> bool:
        """Such a definition has external linkage, but each file has its own."""
        if (unit.index, name) not in self._inline_only:
            own = not any(node.in_system_header for node in unit.named.get(name, ()))
            self._inline_only[unit.index, name] = own and unit.is_inline_only(name)
        return self._inline_only[unit.index, name]

    def _create(self, declarations: list[tuple[Unit, Node]], public: bool, may_define: bool) -> Symbol:
        defining = [(u, n) for u, n in declarations if may_define and is_definition(n)]
        if self.whole and public:
            defining = self._linked_in(declarations, defining)
        strong = [(u, n) for u, n in defining if "weak" not in marks.attribute_names(n)]
        if len({u for u, _ in strong}) > 1:
            name, notes = strong[0][1].spelling, ((strong[0][1].location, "first defined here"),)
            text, remedy = f"'{name}' is defined in two files", "make one of them static"
            self.diagnostics.append(Diagnostic("error", "redefined", text, strong[-1][1].location, remedy, notes))
        chosen = strong or defining or declarations
        unit, node = next(((u, n) for u, n in chosen if n.kind == Kind.VARIABLE and n.initialiser), chosen[-1])
        attributes = {a for u, n in declarations if u is unit for a in marks.attribute_names(n)}
        attributes |= {"aliased"} if node.spelling in self._aliased else set()
        symbol: Symbol
        if node.kind == Kind.FUNCTION:
            symbol = self._function(unit, node, public, bool(defining), attributes)
        else:
            symbol = self._object(unit, node, attributes)
            symbol.public, symbol.defined = public, bool(defining)
            if not defining:
                symbol.must_be_in_c = "it is defined outside the component"
        symbol.in_header = unit.index < len(self.units) and node.file != unit.file
        self._annotate(symbol, [n for _, n in declarations], symbol.name)
        self.has_text[symbol] = bool(defining) and not (public and node.in_system_header)
        self.sources[symbol] = (unit, node)
        return symbol

    def _linked_in(
        self, declarations: list[tuple[Unit, Node]], defining: list[tuple[Unit, Node]]
    ) -> list[tuple[Unit, Node]]:
        """The definitions that a linker would look at. A library's function that is marked PNK_FFI is left to it."""
        found = [a for _, node in declarations for a in marks.annotations(node)]
        is_outside = any(
            a.kind == "ffi" for a in (*found, *self.annotations["functions"].get(declarations[0][1].spelling, ()))
        )
        usable = [(u, n) for u, n in defining if not (u.is_library and is_outside)]
        usable = [(u, n) for u, n in usable if u.flags.path not in rules.WHOLE_SOURCES] or usable
        usable = [(u, n) for u, n in usable if "weak" not in marks.attribute_names(n)] or usable[:1]
        return [(u, n) for u, n in usable if u is usable[0][0] or not u.is_library]

    def _function(self, unit: Unit, node: Node, public: bool, defined: bool, attributes: set[str]) -> Function:
        signature = self.types[unit].of(node).type
        assert isinstance(signature, Code)
        if public and node.in_system_header:
            defined = False  # only an inline copy of a library's function
        if self.whole:
            attributes = attributes - _LINKER_ATTRIBUTES
        else:
            defined = defined and not rules.is_platform_function(node.spelling, node.file)
        arguments = list(node.cursor.get_arguments())
        function = Function(node.spelling, signature, node.location, unit=unit.index, public=public, defined=defined)
        attributes = attributes.union(*(marks.attribute_names(Node(argument, node.tree)) for argument in arguments))
        if special := next((name for name in _CALLED_FROM_C if name in attributes), None):
            self.unreachable[function] = f"{function.name}, which has the attribute '{special}'"
        function.is_support = unit.index == len(self.units)
        function.takes_va_list = any(is_va_list(argument.type) for argument in arguments)
        function.never_returns = "noreturn" in attributes or any(a.first_token == "_Noreturn" for a in node.attributes)
        function.is_platform = not defined and not public
        if defined:
            function.comment = comment_text(node.comment)
            function.parameter_names = tuple(a.spelling or f"unused{n + 1}" for n, a in enumerate(arguments))
            function.must_be_in_c = next((why for name, why in _FUNCTIONS_IN_C.items() if name in attributes), "")
            if has_own_convention(node.clang_type):
                function.must_be_in_c = "it has a calling convention of its own"
        self.all.append(function)
        return function

    def _object(self, unit: Unit, node: Node, attributes: set[str]) -> Object:
        qualified = self.types[unit].of(node)
        type_ = qualified.type
        if isinstance(type_, Array) and type_.length is None and is_definition(node):
            type_ = Array(type_.element, 1)  # a tentative definition
        name_anonymous(type_, node.spelling)
        asked = alignment.declared(unit, node)
        own_align = max(qualified.align, asked or 1)
        align = max(own_align, alignment.of_abi(unit, type_))
        item = Object(node.spelling, type_, type_.size, align, "global", node.location, comment_text(node.comment))
        item.spelling, item.constant, item.unit = file_scope_spelling(node.clang_type), qualified.const, unit.index
        item.must_be_in_c = next((why for name, why in _OBJECTS_IN_C.items() if name in attributes), "")
        item.section = marks.section(node)
        if self.whole and "asm" not in attributes:  # the stubs can define it
            item.keeps_name, item.must_be_in_c = item.must_be_in_c * bool(attributes & {"section", "used"}), ""
        if is_refused(type_):
            item.must_be_in_c = "the C compiler lays it out differently"
        if asked is None:
            item.must_be_in_c = "its alignment cannot be worked out"
        if node.is_public and rules.is_platform_global(item.name) and not self.whole:
            item.must_be_in_c = "Microkit reaches it by name"
        if "aliased" in attributes:
            item.must_be_in_c, self.unreachable[item] = "it has two names", "a variable that has two names"
        if node.cursor.tls_kind != TLSKind.NONE:
            item.must_be_in_c, self.unreachable[item] = "it is thread-local", "a thread-local variable"
        if node.cursor.storage_class.name == "REGISTER":
            item.must_be_in_c, self.unreachable[item] = "it is a register", "a global register variable"
        self.all.append(item)
        self._own_align[item] = own_align
        return item

    def static_local(self, unit: Unit, function: Function, node: Node) -> Object:
        item = self._object(unit, node, marks.attribute_names(node) - {"used"})
        if item.must_be_in_c:
            raise Unsupported(node, f"a static local that C must define, as {item.must_be_in_c}")
        item.kind, item.spelling = "static", ""
        item.qualified = f"{function.name}.{item.name}"
        self._annotate(item, [node], item.qualified)
        self.locals.add(item.qualified)
        item.name = f"{function.name}_{item.name}"
        item.unit = unit.index
        function.statics.append(item)
        # To share it, the glue moves it to file scope under another name.
        parent = Node(node.cursor.semantic_parent, node.tree)
        named = (n.referenced if n.kind == Kind.NAME else n for n in parent.descendants())
        alike = {n.identity for n in named if n.kind <= Kind.TYPEDEF and n.spelling == node.spelling}
        inside = (n.referenced for n in node.descendants() if n.kind == Kind.NAME)
        is_local = any(n.kind == Kind.ENUMERATOR and Node(n.cursor.semantic_parent, n.tree).is_local for n in inside)
        if len(alike) > 1 or is_local or _names_a_local_type(node):
            function.can_share_statics = False
        return item

    def _annotate(self, symbol: Symbol, nodes: Iterable[Node], name: str) -> None:
        table = self.annotations["functions" if isinstance(symbol, Function) else "globals"]
        found: list[Annotation] = [a for node in nodes for a in marks.annotations(node)]
        for annotation in dict.fromkeys(found + table.get(name, [])):
            where = annotation.location
            match symbol, annotation.kind:
                case Function(), "ffi":
                    symbol.marked_ffi = where
                case Function(), "export":
                    symbol.marked_export = where
                case Function(), "spec":
                    symbol.specs += [annotation.text] if annotation.text not in symbol.specs else []
                case Object(), "heap":
                    symbol.pins.append((annotation.offset, where))
                    symbol.align = self._own_align[symbol]  # the heap is not the ABI's
                case Object(), "shared":
                    symbol.marked_shared = where
                case Object(), "frozen" | "pow2":
                    promise = Promise("frozen" if annotation.kind == "frozen" else "pow2", name, where)
                    symbol.promises += (promise,) if promise not in symbol.promises else ()
                case (Function(), "requires" | "ensures") | (Object(), "region"):
                    pass
                case _, kind if kind != "nothing":
                    what = "a function" if isinstance(symbol, Function) else "a variable"
                    self.types[self.units[0]].misplaced.append((annotation, what))

    def each_reached(self) -> Iterator[tuple[Symbol, Unit, Node]]:
        """Each definition that is needed, including those that translating the earlier ones shows to be."""
        while self._pending:
            symbol = self._pending.pop()
            unit, node = self.sources[symbol]
            if isinstance(symbol, Object) and node.span[2] - node.span[1] > limits.INITIALISER_BYTES:
                text = (
                    f"the initialiser of '{symbol.name}' is longer than the limit of {limits.INITIALISER_BYTES:,} bytes"
                )
                raise error("limit", text, node.location, "define it in a file that is not translated")
            if self.has_text[symbol]:
                self._find_mentions(symbol, unit, node)
                yield symbol, unit, node

    def name_in_assembly(self, unit: Unit, template: str) -> None:
        for name in sorted(marks.words_in_assembly(template) & unit.named.keys()):
            symbol = self.symbol(unit, unit.named[name][-1])
            symbol.keeps_name = "assembly names it" if symbol.defined else ""

    def _find_mentions(self, user: Symbol, unit: Unit, node: Node) -> None:
        """The functions and globals that a declaration's C text needs."""
        found: dict[Symbol, None] = {}
        seen: dict[tuple[int, bool], Symbol | None] = {}
        called: set[int] = set()
        for inner in node.descendants():
            if inner.kind == Kind.CALL and inner.children:
                callee = inner.children[0]
                while callee.kind != Kind.NAME and len(callee.children) == 1 and callee.kind != Kind.CALL:
                    callee = callee.children[0]
                called.add(callee.identity)
            if inner.kind == Kind.VARIABLE and "cleanup" in marks.attribute_names(inner):
                names = re.findall(r"cleanup\((\w+)", inner.pretty(head_only=True))
                found |= {self.symbol(unit, unit.named[name][0]): None for name in names if name in unit.named}
            if inner.kind == Kind.ASSEMBLY and (parts := inner.assembly()):
                self.name_in_assembly(unit, parts[0])
            if inner.kind != Kind.NAME:
                continue
            target, is_lent = inner.referenced, inner.identity not in called
            if (target.identity, is_lent) not in seen:
                seen[target.identity, is_lent] = self._linked(unit, target, is_lent)
            if (symbol := seen[target.identity, is_lent]) is not None:
                found[symbol] = None
                if isinstance(user, Function) and is_lent:
                    user.lends.add(symbol)
        user.mentions = list(found)

    def _linked(self, unit: Unit, node: Node, external: bool) -> Symbol | None:
        if node.kind not in (Kind.FUNCTION, Kind.VARIABLE) or not node.has_linkage:
            return None
        builtin = node.kind == Kind.FUNCTION and node.spelling not in unit.named and node.spelling.startswith("__")
        return None if builtin else self.symbol(unit, node, external=external)
