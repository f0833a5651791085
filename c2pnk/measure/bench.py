"""Exact instruction counts for each packet: the real cake against clang -O2."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Location, error
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import require_ours
from c2pnk.compare.compare import configuration
from c2pnk.compare.differences import difference_in_work
from c2pnk.compare.emulator.build import RETURN, Interface, build_c, build_pancake
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.emulator.trace import Access
from c2pnk.compare.lockstep import Lockstep
from c2pnk.compare.scenario.file import Scenario
from c2pnk.compare.scenario.world import World
from c2pnk.integrate.build import archive
from c2pnk.measure import machine_code
from c2pnk.measure.machine_code import KINDS
from c2pnk.pipeline import translate
from c2pnk.request import Configuration, Request, Source, target
from c2pnk.toolchain.backend import Cake
from c2pnk.toolchain.cc import Compiler, choose_compiler
from c2pnk.toolchain.origins import load_translated, traced_back

BURSTS = (1, 32)
PACKETS = 256  # once round a descriptor ring, so that its wrap counts once


@frozen
class Subject:
    name: str
    request: Request
    scenario: Scenario
    linked: tuple[Path, ...] = ()  # what else upstream links with a whole domain: libmicrokit, and its memcpy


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
            routine = self.image.routine_at(address)
            in_cake = routine is not None and routine.name.startswith("cml_")
            totals[machine_code.kind_at(self.image, address, in_cake)] += count
        return totals

    def by_function(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for address, count in self.executed.items():
            routine = self.image.routine_at(address)
            name = routine.name if routine else "unnamed"
            totals[name] = totals.get(name, 0) + count
        return dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))

    def code(self) -> dict[str, int]:
        """A whole domain's `main` counts too, as libmicrokit has its loop there, but not the `init` that it calls."""
        loops = (name for name in self.image.symbols if rules.SERVE in name)
        found = machine_code.event_path(self.image, [*rules.EVENT_HANDLERS, *loops])
        in_main = machine_code.event_path(self.image, ["main"] if "_start" in self.image.symbols else [])
        return found | {name: size for name, size in in_main.items() if name == "main"}


@frozen
class Measurement:
    component: str
    burst: int
    c: Side
    pancake: Side
    c_specialised: Side | None = None


def measure(
    subject: Subject, cake: Cake, directory: Path, force: bool = False, specialise: bool = False
) -> tuple[list[Measurement], tuple[Diagnostic, ...]]:
    """The measurements and the translation's warnings. Everything that is built is left in `directory`."""
    request, scenario = subject.request, subject.scenario
    if scenario.bench is None:
        remedy = "add a 'bench' script that moves `burst` packets"
        raise error("scenario", "the scenario has no workload to measure", Location(scenario.file), remedy)
    if target.from_flags(request.sources[0].flags).architecture == "x86_64":
        raise error("target", "bench counts AArch64 or RISC-V instructions", remedy="add --target aarch64")
    translation = translate(request)
    compiler = choose_compiler(translation.glue_flags)
    if not compiler.is_clang:
        compiler = choose_compiler(translation.glue_flags, ["clang"])
    sources, built = _c_parts(subject, compiler, translation.glue_flags, directory / "c")
    c, interface = build_c(sources, compiler, directory / "c", False, request.whole, built)

    @cache
    def images(given: Configuration) -> tuple[Image, Image | None]:
        nonlocal translation
        translation = translate(replace(request, configuration=given)) if specialise else translation
        if not force:
            require_ours({directory / "pancake" / name: text for name, text in translation.files().items()})
        program = load_translated(translation)
        with traced_back(translation):
            pancake = build_pancake(translation, program, cake, interface, compiler, directory / "pancake", False)
        if not given:
            return pancake, None
        return pancake, build_c(sources, compiler, directory / "c_specialised", False, request.whole, built, given)[0]

    found = []
    for burst in BURSTS:
        pancake, special = images(
            configuration(scenario, c, interface, burst=burst) if specialise else request.configuration
        )
        measured = count(subject, c, pancake, interface, burst)
        found.append(
            replace(measured, c_specialised=count(subject, c, special, interface, burst).pancake if special else None)
        )
    return found, translation.diagnostics


def _c_parts(
    subject: Subject, compiler: Compiler, flags: Sequence[str], directory: Path
) -> tuple[list[Source], list[Path]]:
    """The sources and the objects of the C as upstream builds it. c2pnk's own fill in for a missing libmicrokit."""
    request, built = subject.request, []
    directory.mkdir(parents=True, exist_ok=True)
    for file in subject.linked:
        if file.suffix == ".a":
            built += archive.extract(file, directory)
        else:
            built.append(compiler.compile(file, [*flags, f"-I{file.parent}"], directory / f"{file.stem}.o"))
    has_library = any(file.suffix == ".a" for file in subject.linked)
    others = [source for source in request.linked() if not (has_library and source.path in rules.WHOLE_SOURCES)]
    return [*request.sources, *others], built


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
        executed.update({at: times for at in machine_code.addresses(image, start, start + size) if at not in excluded})
    accesses = (step for step in machine.trace if isinstance(step, Access))
    touched = {step.place: machine.memory.describe(step.address) for step in accesses if isinstance(step.place, int)}
    return Side(image, {address: executed[address] / PACKETS for address in sorted(executed)}, touched)
