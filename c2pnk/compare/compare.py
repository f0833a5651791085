"""Checking that a translation behaves as its C does, over the events of a scenario."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.base.resources import RULES
from c2pnk.compare.differences import first_difference
from c2pnk.compare.emulator.build import Interface, build_c, build_pancake
from c2pnk.compare.emulator.debug_info import PROBE
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.trace import Access, Step
from c2pnk.compare.lockstep import Lockstep
from c2pnk.compare.scenario.file import Scenario
from c2pnk.compare.scenario.models import require_matches
from c2pnk.compare.scenario.script import Script
from c2pnk.compare.scenario.world import World
from c2pnk.frontend.flags import normalise
from c2pnk.pipeline import translate
from c2pnk.request import Configuration, Request, Translation
from c2pnk.request.edited import with_pancake
from c2pnk.toolchain.backend import Backend, StandIn
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.origins import load_translated, traced_back


@frozen
class Coverage:
    file: str
    is_header: bool
    lines: int  # that have code
    missed: tuple[int, ...]

    @property
    def covered(self) -> int:
        return self.lines - len(self.missed)


@frozen
class Comparison:
    """Two versions that did not differ."""

    events: int
    volatile_accesses: int
    milestones: int  # fences, foreign calls and returns
    coverage: tuple[Coverage, ...]
    pancake_coverage: tuple[Coverage, ...]
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def covered_share(self) -> float:
        """Of the component's own source files, without their headers."""
        return _share([file for file in self.coverage if not file.is_header])

    @property
    def pancake_covered_share(self) -> float:
        return _share(self.pancake_coverage)


def _share(files: Sequence[Coverage]) -> float:
    return sum(file.covered for file in files) / max(sum(file.lines for file in files), 1)


def compare(
    request: Request, scenario: Scenario, backend: Backend, edited: Path | None = None, specialise: bool = False
) -> Comparison:
    """A difference is an `InputError` with the code `difference`.

    Checking promises changes the code, so the scenario is played with the checks, and then on the translation as
    it ships. `edited` is Pancake to use in place of the latter's generated text. To `specialise` is to take the
    configuration from the scenario.
    """
    plain = translate(with_pancake(request, edited))
    compiler = choose_compiler(plain.glue_flags)
    sources = {normalise(source).path for source in request.sources}
    checked = StandIn(checked=True, hosted=False)
    backend = checked if isinstance(backend, StandIn) else backend
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
        c, interface = build_c(
            (*request.sources, *request.linked()), compiler, Path(scratch) / "c", True, request.whole
        )
        if specialise:
            request = replace(request, configuration=configuration(scenario, c, interface))
            plain = translate(with_pancake(request, edited))
        if request.configuration:  # a trial that changes it is of a domain that refuses to start
            usual = configuration(scenario, c, interface)
            kept = (trial for trial in scenario.trials if configuration(scenario, c, interface, trial.script) == usual)
            scenario = replace(scenario, trials=tuple(kept))
        checking = plain if edited else translate(replace(request, check_promises=True))
        # Only the stand-in knows which Pancake lines run, so it has the last play.
        plays = {(t.pancake, t.glue, b): (t, b) for t, b in ((checking, backend), (plain, backend), (plain, checked))}
        for translation, used in plays.values():
            program = load_translated(translation)
            with traced_back(translation):
                pancake = build_pancake(translation, program, used, interface, compiler, Path(scratch), traced=True)
                result = play(scenario, c, pancake, _with_own_memory(interface, translation, c, pancake), sources)
    return replace(result, diagnostics=plain.diagnostics)


def configuration(
    scenario: Scenario, c: Image, interface: Interface, trial: Script | None = None, burst: int = 0
) -> Configuration:
    world = World(scenario, c, interface, burst)
    world.configure()
    if trial:
        world.run(trial)
    return world.configuration()


def _with_own_memory(interface: Interface, translation: Translation, *images: Image) -> Interface:
    objects = [each for each in translation.report["memory"]["objects"] if each["home"] == "C memory"]
    counts = [Counter(variable.name for variable in image.variables) for image in images]
    # A static that two files name alike cannot be told apart.
    names = (o["name"] for o in objects if o["name"] in interface.types and all(c[o["name"]] == 1 for c in counts))
    interface = replace(interface, tags=tuple(translation.report["manifest"]["function_tags"].items()))
    return replace(interface, variables=tuple(dict.fromkeys(names)), object_sizes=frozenset(o["size"] for o in objects))


def play(scenario: Scenario, c: Image, pancake: Image, interface: Interface, sources: set[Path]) -> Comparison:
    blocks: set[tuple[int, int]] = set()
    pancake_blocks: set[tuple[int, int]] = set()
    totals = {"events": 0, "volatile_accesses": 0, "milestones": 0}

    def fresh() -> Lockstep:
        pair = Lockstep(World(scenario, c, interface), World(scenario, pancake, interface), first_difference)
        pair.c.machine.record_coverage(blocks)
        pair.pancake.machine.record_coverage(pancake_blocks)
        pair.configure()
        return pair

    def count(trace: list[Step]) -> None:
        totals["events"] += 1
        totals["volatile_accesses"] += sum(step.volatile for step in trace if isinstance(step, Access))
        totals["milestones"] += sum(not isinstance(step, Access) for step in trace)

    pair = fresh()
    require_matches(pair.c)
    if scenario.start:
        count(pair.run(scenario.start, "the start"))
    if scenario.events:
        generator, weights = random.Random(scenario.seed), [event.weight for event in scenario.events]
        for number in range(1, scenario.count + 1):
            [event] = generator.choices(scenario.events, weights)
            count(pair.run(event.script, f"event {number} ({event.name})"))
    for trial in scenario.trials:
        count(fresh().run(trial.script, f"trial '{trial.name}'", may_stop=True))
    lines = (file for file in _coverage(pancake, pancake_blocks, set()) if not file.file.endswith((".c", ".h")))
    in_pancake = tuple(replace(file, file=Path(file.file).name, is_header=False) for file in lines)
    counts = (totals["events"], totals["volatile_accesses"], totals["milestones"])
    return Comparison(*counts, _coverage(c, blocks, sources), in_pancake)


def _coverage(image: Image, blocks: set[tuple[int, int]], sources: set[Path]) -> tuple[Coverage, ...]:
    reached = {line for start, size in blocks for line in image.lines.within(start, start + size)}
    files: dict[str, dict[int, bool]] = defaultdict(dict)
    for _, line in image.lines.rows:
        if line and not line.file.endswith((".i", PROBE)) and not line.file.startswith(str(RULES)):
            files[line.file][line.line] = line in reached
    found = [
        Coverage(file, Path(file) not in sources, len(lines), tuple(sorted(n for n, hit in lines.items() if not hit)))
        for file, lines in files.items()
    ]
    return tuple(sorted(found, key=lambda file: (file.is_header, file.file)))
