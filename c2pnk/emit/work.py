"""All that the passes have found out so far. Each field is set by the pass that its comment names."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from c2pnk.analysis.effects import Effects
from c2pnk.analysis.homes import Homes
from c2pnk.analysis.points_to import PointsTo
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.boundary.decide import Boundary
from c2pnk.contracts.static import Promised
from c2pnk.emit.file_scope import FileScope
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Program
from c2pnk.layout.heap import HeapMap
from c2pnk.layout.remarks import Cause
from c2pnk.pancake import tree
from c2pnk.passes.simplify.clean_up import CleanUp
from c2pnk.passes.simplify.specialise import Place
from c2pnk.request import Request, Translation


@dataclass
class Work:
    request: Request
    program: Program = field(default_factory=lambda: Program({}))
    diagnostics: list[Diagnostic] = field(default_factory=list)
    function: Function = field(init=False)  # that a pass over each function is at
    component: Component = field(init=False)  # parse
    boundary: Boundary = field(init=False)  # boundary
    configured: dict[Object, bytes] = field(default_factory=dict)  # found-promises
    assumed: dict[Place, int] = field(default_factory=dict)  # specialise
    promised: Promised = field(init=False)  # promises
    facts: PointsTo = field(init=False)  # points-to
    homes: Homes = field(init=False)  # homes, with the next two
    effects: Effects = field(init=False)
    clean_up: CleanUp = field(init=False)
    address_tests: list[Cause] = field(default_factory=list)  # address-tests
    heap: HeapMap = field(init=False)  # layout
    scope: FileScope = field(init=False)  # pancake, with the next two
    functions: dict[Function, tree.Function] = field(init=False)
    macros: dict[Function, tree.Define] = field(init=False)
    translation: Translation = field(init=False)  # outputs

    @property
    def fast(self) -> bool:
        return self.request.level == 2

    def report(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics += diagnostics

    def start(self, component: Component) -> Program:
        self.component = component
        self.report(component.diagnostics)
        return Program(component.definitions)

    def keep(self, boundary: Boundary) -> Program:
        self.boundary = boundary
        return Program({function: self.program.functions[function] for function in boundary.translated})

    def promise(self, promised: Promised) -> Program:
        self.promised = promised
        self.report(promised.diagnostics)
        return promised.program

    def configure(self, configured: dict[Object, bytes], diagnostics: Iterable[Diagnostic]) -> None:
        self.configured = configured
        self.report(diagnostics)

    def assume(self, program: Program, assumed: dict[Place, int]) -> Program:
        self.assumed = assumed
        return program

    def learn(self, facts: PointsTo) -> None:
        self.facts = facts

    def settle(self, homes: Homes) -> None:
        self.homes, self.effects = homes, Effects(homes)
        self.clean_up = CleanUp(self.effects)

    def remark(self, causes: list[Cause]) -> None:
        self.address_tests = causes
        self.report(cause.remark for cause in causes)

    def move(self, program: Program, homes: Homes) -> Program:
        self.settle(homes)
        return program

    def place(self, heap: HeapMap) -> None:
        self.heap = heap
