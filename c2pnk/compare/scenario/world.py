"""A freshly loaded component inside a scenario's world. Each side of a comparison has one of its own."""

import random
import traceback
from functools import partial
from typing import Any

from c2pnk.base.diagnostics import InputError, Location, error
from c2pnk.compare.emulator import instructions, outside
from c2pnk.compare.emulator.build import Interface
from c2pnk.compare.emulator.debug_info import Prototype
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.kernel import CALL_BADGE, FAULT_BADGE, Kernel
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.emulator.system import SystemRegisters
from c2pnk.compare.emulator.trace import Milestone, Step, Stopped
from c2pnk.compare.scenario.file import Scenario
from c2pnk.compare.scenario.script import TICK, Script
from c2pnk.compare.scenario.views import CObject, Words, hint
from c2pnk.request import Configuration

MAX_ITERATIONS = 2_000_000

_PURE = (abs, all, any, bool, bytes, dict, enumerate, int, len, list, max, min, range, reversed, sorted, sum, zip)


class World:
    def __init__(self, scenario: Scenario, image: Image, interface: Interface, burst: int = 0) -> None:
        self.scenario = scenario
        self.machine = machine = Machine(image, interface, scenario.step_limit)
        self.stop: Stopped | None = None
        self._iterations = 0
        memory, generator = machine.memory, random.Random(scenario.seed)
        self.registers = SystemRegisters(machine, instructions.find(image) if interface.is_traced else [])
        given = {
            **{function.__name__: function for function in _PURE},
            **{f"u{8 * size}": Words(memory, size) for size in (1, 2, 4, 8)},
            "c": _Domain(machine) if interface.is_whole else _Component(machine),
            "register": self.registers,
            "burst": burst,
            "region": memory.add_region,
            "read": memory.read,
            "write": lambda address, data: memory.write(address, bytes(data)),
            "ignore": self._ignore,
            "on_read": machine.before_read.__setitem__,
            "on_write": machine.after_write.__setitem__,
            "random": generator.randint,
            "chance": lambda probability: generator.random() < probability,
            "choice": generator.choice,
            "random_bytes": generator.randbytes,
            "pop": lambda items, index=0: items.pop(index),
            "stop": self._stop,
            TICK: self._tick,
        }
        self.names: dict[str, Any] = {"__builtins__": given}
        outside.connect(machine, self.names)

    def configure(self) -> None:
        for script in self.scenario.scripts:
            self.run(script)
            if self.stop:
                raise error("scenario", f"the component {self.stop}", script.location, "call it from 'start' instead")

    def configuration(self) -> Configuration:
        """What the scripts have put into each configuration section."""
        found = ((name, self.machine.memory.read(*place)) for name, place in self.machine.image.sections.items())
        return tuple((name, content) for name, content in found if any(content))

    def run(self, script: Script) -> list[Step]:
        """What the component did. If it stopped, that is the last step. A fault in the script is an `InputError`."""
        trace: list[Step] = []
        self.machine.trace = trace
        self._iterations = 0
        try:
            exec(script.code, self.names)
        except _ComponentStopped as stopped:
            self.stop = stopped.why
            trace.append(Milestone(str(stopped.why), stopped.why.place))
        except Exception as failure:
            raise self._located(failure, script) from None
        return trace

    def _located(self, failure: Exception, script: Script) -> InputError:
        frames = zip(traceback.extract_tb(failure.__traceback__), traceback.walk_tb(failure.__traceback__), strict=True)
        ours = [summary for summary, (frame, _) in frames if frame.f_globals is self.names]
        where = (
            Location(ours[-1].filename, ours[-1].lineno or 0, (ours[-1].colno or 0) + 1) if ours else script.location
        )
        match failure:
            case Stopped():
                text = f"the script {failure}"
            case KeyError():
                text = f"there is no key {failure}"
            case NameError(name=str(name)):
                text = f"'{name}' is not defined{hint(name, [*self.names, *self.names['__builtins__']])}"
            case AssertionError():
                text = f"the scenario's assertion failed{f': {failure}' if failure.args else ''}"
            case _:
                text = str(failure) or type(failure).__name__
        return error("scenario", text, where)

    def _ignore(self, address: int, mask: bytes | list[int]) -> None:
        ignored = self.machine.memory.area(address, len(mask)).ignored
        ignored.update((address + index, bits) for index, bits in enumerate(bytes(mask)) if bits)

    def _stop(self) -> None:
        raise _ComponentStopped(Stopped("stops", self.machine.caller(), intended=True))

    def _tick(self) -> bool:
        self._iterations += 1
        if self._iterations > MAX_ITERATIONS:
            raise ValueError(f"the script's loops ran over {MAX_ITERATIONS:,} times in one event")
        return True


class _ComponentStopped(Exception):
    """Tells a stop inside the component from a script's own stray access."""

    def __init__(self, why: Stopped) -> None:
        super().__init__(why)
        self.why = why


class _Component:
    """The script's `c`: the component's functions and variables, by their C names."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.types = machine.interface.types
        self.started = False

    def __contains__(self, name: str) -> bool:
        return name in self.types

    def __getitem__(self, name: str) -> Any:
        found = self._object(name)
        return partial(self._call, found, found.ctype) if isinstance(found.ctype, Prototype) else found.value()

    def __setitem__(self, name: str, value: Any) -> None:
        self._object(name).assign(value)

    def _object(self, name: str) -> CObject:
        if name not in self.types:
            raise ValueError(f"the component has no '{name}'{hint(name, self.types)}")
        address = self.machine.interface.externs.get(name) or self.machine.image.symbols.get(name)
        if address is None:
            annotation = "PNK_EXPORT" if isinstance(self.types[name], Prototype) else "PNK_SHARED"
            raise ValueError(f"'{name}' is private to the Pancake; mark it {annotation} for a scenario to use it")
        return CObject(self.machine.memory, name, address, self.types[name])

    def _call(self, function: CObject, prototype: Prototype, *arguments: int) -> int:
        machine = self.machine
        if len(arguments) != len(prototype.parameters):
            raise ValueError(f"'{function.name}' takes {len(prototype.parameters)} argument(s), not {len(arguments)}")
        if any(ctype.size > 8 for ctype in (*prototype.parameters, prototype.result)):
            raise ValueError(f"a scenario cannot call '{function.name}', which takes or gives more than a word")
        try:
            # Constructors run once the scenario has patched the configuration, as they do in a Microkit image.
            for constructor in [] if self.started else machine.image.constructors:
                before = len(machine.trace)
                machine.call(constructor)
                del machine.trace[before:]
            self.started = True
            word = machine.call(function.address, list(map(outside.as_value, arguments, prototype.parameters)))
        except Stopped as stop:
            raise _ComponentStopped(stop) from None
        result = outside.as_value(word, prototype.result)
        shown = f" with {machine.describe(result)}" if prototype.result.size else ""
        call = f"{function.name}({', '.join(map(str, arguments))})"
        machine.note(f"returns from {call}{shown}", exact=f"{call} gives {result}")
        return result


class _Domain(_Component):
    """The `c` of a whole domain, whose handlers are reached through its own event loop."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        kernel = Kernel(machine)
        self._events: dict[str, Any] = {
            "init": kernel.boot,
            "notified": lambda *channels: kernel.deliver(sum({1 << channel for channel in channels})),
            "protected": lambda channel, tag: kernel.deliver(CALL_BADGE | channel, tag),
            "fault": lambda child, tag, *_: kernel.deliver(FAULT_BADGE | child, tag) is not None,
        }

    def __getitem__(self, name: str) -> Any:
        if name in self._events:
            return partial(self._event, name)
        if isinstance(self.types.get(name), Prototype):
            raise ValueError(
                f"a whole domain has only the events {', '.join(self._events)}, so '{name}' cannot be called"
            )
        return super().__getitem__(name)

    def _event(self, name: str, *arguments: int) -> int:
        try:
            return int(self._events[name](*arguments) or 0)
        except Stopped as stop:
            raise _ComponentStopped(stop) from None
