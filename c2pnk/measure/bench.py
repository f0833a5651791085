"""Exact AArch64 instruction counts for each packet: the real cake against clang -O2."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from c2pnk.base import resources, rules
from c2pnk.base.diagnostics import Diagnostic, Location, error
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import require_ours
from c2pnk.compare.differences import difference_in_work
from c2pnk.compare.emulator.build import RETURN, Interface, build_c, build_pancake
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.emulator.trace import Access
from c2pnk.compare.lockstep import Lockstep
from c2pnk.compare.scenario.file import Scenario, load_scenario
from c2pnk.compare.scenario.world import World
from c2pnk.integrate.corpus.components import bundled_components, upstream_components
from c2pnk.measure.aarch64 import KINDS, event_path, kind_of
from c2pnk.pipeline import translate
from c2pnk.request import Request, target
from c2pnk.toolchain.backend import Cake
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.origins import load_translated, traced_back

BURSTS = (1, 32)
PACKETS = 256  # once round a descriptor ring, so that its wrap counts once
SCENARIOS = resources.CORPUS / "scenarios"

_UPSTREAM = {
    "ethernet/imx": "ethernet",
    "network/virt_rx": "virt_rx",
    "network/virt_tx": "virt_tx",
    "network/copy": "copy",
}


@frozen
class Subject:
    name: str
    request: Request
    scenario: Scenario


@frozen
class Side:
    """One version of a component at one burst size."""

    image: Image
    executed: dict[int, float]  # for each instruction's address, how often it runs for one packet
    touched: dict[int, str]  # for an instruction's address, the shared memory that it last read or wrote

    @property
    def instructions(self) -> float:
        return sum(self.executed.values())

    @property
    def barriers(self) -> float:
        return self.by_kind()["barrier"]

    def by_kind(self) -> dict[str, float]:
        totals = dict.fromkeys(KINDS, 0.0)
        for address, count in self.executed.items():
            in_cake = self.image.lines.find(address) is None  # only C has line numbers
            totals[kind_of(self.image.instruction_at(address), in_cake)] += count
        return totals

    def by_function(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for address, count in self.executed.items():
            routine = self.image.routine_at(address)
            name = routine.name if routine else "unnamed"
            totals[name] = totals.get(name, 0) + count
        return dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))

    def code(self) -> dict[str, int]:
        return event_path(self.image, rules.EVENT_HANDLERS)


@frozen
class Measurement:
    component: str
    burst: int
    c: Side
    pancake: Side


def network_subjects(template: Request, sddf: Path | None, sdk: Path | None, annotated: bool) -> list[Subject]:
    """The driver, the virtualisers and the copier, bundled or upstream's, with the settings of `template`."""
    subjects = []
    if sddf:
        found = {c.name: c for c in upstream_components(sddf, sdk, "benchmark", tuple(_UPSTREAM))}
        components = {short: found[name] for name, short in _UPSTREAM.items()}
    else:
        components = {component.name: component for component in bundled_components(sdk, "benchmark")}
    for name, component in components.items():
        extra = () if annotated or sddf else ("-DC2PNK_NO_PROMISES",)
        sources = tuple(replace(source, flags=source.flags + extra) for source in component.request.sources)
        shipped = (resources.ANNOTATIONS / "sddf" / f"{name}.toml",) if annotated and sddf else ()
        request = replace(template, sources=sources, name=name, annotations=template.annotations + shipped, strict=True)
        subjects.append(
            Subject(name, request, load_scenario(SCENARIOS / ("upstream" if sddf else "") / f"{name}.toml"))
        )
    return subjects


def measure(
    subject: Subject, cake: Cake, directory: Path, force: bool = False
) -> tuple[list[Measurement], tuple[Diagnostic, ...]]:
    """The measurements and the translation's warnings. Everything that is built is left in `directory`."""
    if subject.scenario.bench is None:
        remedy = "add a 'bench' script that moves `burst` packets"
        raise error("scenario", "the scenario has no workload to measure", Location(subject.scenario.file), remedy)
    if target.from_flags(subject.request.sources[0].flags).architecture != "aarch64":
        raise error("target", "bench counts AArch64 instructions", remedy="add --target aarch64")
    translation = translate(subject.request)
    if not force:
        require_ours({directory / "pancake" / name: text for name, text in translation.files().items()})
    compiler = choose_compiler(translation.glue_flags)
    if not compiler.is_clang:
        compiler = choose_compiler(translation.glue_flags, ["clang"])
    program = load_translated(translation)
    c, interface = build_c(subject.request.sources, compiler, directory / "c", traced=False)
    with traced_back(translation):
        pancake = build_pancake(translation, program, cake, interface, compiler, directory / "pancake", traced=False)
    return [count(subject, c, pancake, interface, burst) for burst in BURSTS], translation.diagnostics


def count(subject: Subject, c: Image, pancake: Image, interface: Interface, burst: int) -> Measurement:
    scenario = subject.scenario
    assert scenario.bench is not None
    pair = Lockstep(
        World(scenario, c, interface, burst), World(scenario, pancake, interface, burst), difference_in_work
    )
    blocks: list[Counter[tuple[int, int]]] = [Counter(), Counter()]
    pair.c.machine.count_blocks(blocks[0])
    pair.pancake.machine.count_blocks(blocks[1])
    pair.configure()
    if scenario.start:
        pair.run(scenario.start, "the start")
    pair.run(scenario.bench, "the round that warms up")
    for counts in blocks:
        counts.clear()
    for number in range(PACKETS // burst):
        pair.run(scenario.bench, f"round {number + 1} at burst {burst}")

    result = Measurement(subject.name, burst, _side(pair.c.machine, blocks[0]), _side(pair.pancake.machine, blocks[1]))
    if not result.c.instructions:
        raise error("scenario", "the workload never calls the component", scenario.bench.location)
    if result.pancake.barriers < result.c.barriers:
        text = f"the C runs {result.c.barriers:g} barriers for each packet, but the Pancake {result.pancake.barriers:g}"
        raise error("difference", text, scenario.bench.location, "'c2pnk compare' finds the missing one")
    return result


def _side(machine: Machine, blocks: Counter[tuple[int, int]]) -> Side:
    image = machine.image
    excluded = {image.symbols[name] for name in (*image.outside, RETURN)}
    executed: Counter[int] = Counter()
    for (start, size), times in blocks.items():
        executed.update({address: times for address in range(start, start + size, 4) if address not in excluded})
    accesses = (step for step in machine.trace if isinstance(step, Access))
    touched = {step.place: machine.memory.describe(step.address) for step in accesses if isinstance(step.place, int)}
    return Side(image, {address: executed[address] / PACKETS for address in sorted(executed)}, touched)
