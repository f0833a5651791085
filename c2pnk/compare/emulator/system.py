"""Carrying out and tracing the instructions that reach system registers, ports, caches and the like."""

from functools import partial

from c2pnk.compare.emulator.instructions import Instruction
from c2pnk.compare.emulator.machine import Machine

_COUNTERS = ("cntpct_el0", "cntvct_el0", "pmccntr_el0", "cycle", "time", "instret", "tsc")
_TICKS = 1009  # between two readings of a counter that the scenario leaves alone


class SystemRegisters:
    """The script's `register`."""

    def __init__(self, machine: Machine, instructions: list[Instruction]) -> None:
        self.machine = machine
        self.values: dict[str, int] = {}
        self.ticks = 0
        # Where a number is chosen at run time, only the start of the name is known, such as "port_".
        self.names = {each.register(lambda _: 0).removesuffix("0x0") for each in instructions if each.register}
        for instruction in instructions:
            machine.replace(instruction.address, instruction.size, partial(self._run, instruction))

    def __getitem__(self, name: str) -> int:
        return self.values.get(name, 0)

    def __setitem__(self, name: str, value: int) -> None:
        self.values[name] = value % 2**64

    def _run(self, instruction: Instruction) -> bool:
        """Whether the emulator is still to carry it out."""
        machine = self.machine
        operands = [operand(machine.read_register) for operand in instruction.operands]
        name = instruction.register(machine.read_register) if instruction.register else ""
        text = instruction.name if name in instruction.name else f"{instruction.name} on {name}"
        head = f"runs '{text}'" + " with " * bool(operands)
        machine.note(head + ", ".join(map(machine.describe, operands)), machine.place(), f"{head}{operands}")
        if instruction.results:
            if name in machine.before_read:
                machine.before_read[name]()
            if instruction.runs and name not in self.values and name not in _COUNTERS:
                return True
            self.ticks += _TICKS
            value = self.values.get(name, self.ticks if name in _COUNTERS else 0)
            for register, shift, bits in instruction.results:
                machine.write_register(register, (value >> shift) % 2**bits)
        if instruction.update:
            old, given = self[name], operands[0]
            self[name] = {"write": given, "set": old | given, "clear": old & ~given}[instruction.update]
            if name in machine.after_write:
                machine.after_write[name](self[name], old)
        return instruction.runs and not name
