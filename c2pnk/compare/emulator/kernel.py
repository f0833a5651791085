"""As much of seL4 as a whole domain needs: it runs until it waits, and each event is the answer to that wait."""

from collections.abc import Sequence

from c2pnk.base import rules
from c2pnk.compare.bits import signed
from c2pnk.compare.emulator.architectures import ARCHITECTURES
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.emulator.trace import Stopped

CALL_BADGE, FAULT_BADGE = 1 << 63, 1 << 62
_CALL, _REPLY_AND_WAIT, _SEND_AND_WAIT, _WAIT = -1, -2, -3, -7
_LAST_WITH_MESSAGE = -6  # the numbers beyond it receive, or are for debugging
_LENGTH_MASK, _IN_REGISTERS = 127, 4
_BUFFER = "__sel4_ipc_buffer"


class Kernel:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._abi = machine, ARCHITECTURES[machine.image.architecture]
        self._reply: int | None = None
        self._is_waiting = False
        machine.system_call = self._system_call

    def boot(self) -> None:
        """Run the constructors and `init`, up to the first wait."""
        machine, symbols = self._machine, self._machine.image.symbols
        if self._is_waiting:
            raise ValueError("a whole domain runs init only once")
        if _BUFFER in symbols and not machine.memory.has(machine.memory.load(symbols[_BUFFER], 8)):
            machine.memory.store(symbols[_BUFFER], 8, machine.memory.add_region("ipc_buffer", 4096))
        if "_start" in symbols:
            starts = [symbols["_start"]]
        else:
            names = ("main",) if "main" in symbols else (rules.START, rules.SERVE)
            starts = [*machine.image.constructors, *(symbols[name] for name in names)]
        for start in starts:
            machine.call(start)
        if not self._is_waiting:
            raise Stopped("never waits for an event", machine.place())

    def deliver(self, badge: int, tag: int = 0) -> int | None:
        """The message's words are those in the IPC buffer. Gives the tag of the reply, if there is one."""
        if not self._is_waiting:
            raise ValueError("a whole domain has events only after c.init(), and one at a time")
        self._is_waiting = False
        self._answer(badge, tag, self._in_buffer(_IN_REGISTERS))
        self._machine.resume()
        return self._reply

    def _in_buffer(self, count: int) -> list[int]:
        memory, symbols = self._machine.memory, self._machine.image.symbols
        return [memory.load(memory.load(symbols[_BUFFER], 8) + 8 + 8 * index, 8) for index in range(count)]

    def _answer(self, *words: int | Sequence[int]) -> None:
        values = (value for word in words for value in ((word,) if isinstance(word, int) else word))
        for register, value in zip(self._abi.arguments, values, strict=False):
            self._machine.write_register(register, value)

    def _system_call(self) -> None:
        machine = self._machine
        capability, tag, *rest, reply, number = map(machine.read_register, self._abi.arguments)
        number, length = signed(number, 64), tag & _LENGTH_MASK
        parts = [str(capability)]
        if number >= _LAST_WITH_MESSAGE:
            words = [*rest[:length], *self._in_buffer(length)[_IN_REGISTERS:]]
            parts.append(f"the message {tag:#x} [{', '.join(map(machine.describe, words))}]")
        if number == _SEND_AND_WAIT:
            parts.append(f"sent to {machine.read_register(self._abi.destination)}")
        self._is_waiting = number in (_REPLY_AND_WAIT, _SEND_AND_WAIT, _WAIT)
        parts += [f"the reply object {reply}"] * self._is_waiting
        machine.note(f"makes system call {number} with {', '.join(parts)}", machine.place())
        if self._is_waiting:
            self._reply = tag if number == _REPLY_AND_WAIT else None
            machine.pause()
        elif number == _CALL:
            self._answer(0, 0)  # success
