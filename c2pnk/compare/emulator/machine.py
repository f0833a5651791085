"""One component in unicorn: calls into it, and the trace of its shared accesses."""

import mmap
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import unicorn

from c2pnk.base.diagnostics import Location
from c2pnk.compare.bits import signed
from c2pnk.compare.emulator import addresses
from c2pnk.compare.emulator.architectures import ARCHITECTURES, SYSCALL_INSTRUCTION
from c2pnk.compare.emulator.build import IDLE, RETURN, Interface
from c2pnk.compare.emulator.debug_info import CType
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.memory import Memory
from c2pnk.compare.emulator.trace import Access, Contents, Milestone, Place, Step, Stopped, View

WORD_MASK = (1 << 64) - 1
_CODE_CACHE = 32 << 20
_STACK_IN_USE = 1 << 20
_LONGEST_BUFFER = 1 << 16


class Machine:
    def __init__(self, image: Image, interface: Interface, step_limit: int) -> None:
        self.image = image
        self.interface = interface
        self.step_limit = step_limit
        self.trace: list[Step] = []
        self.trace_limit = max(step_limit // 50, 10_000)  # a traced step costs far more than an instruction
        self.volatile: set[int] = set()  # addresses whose next access has been announced as volatile
        self.before_read: dict[int | str, Callable[[], object]] = {}
        self.after_write: dict[int | str, Callable[[int, int], object]] = {}
        self._written: Access | None = None
        self._fault: Stopped | None = None
        self._running = self._paused = False
        self.system_call: Callable[[], None] = self._note_system_call
        found = {variable.name: variable for variable in image.variables}
        self._variables = {
            name: (found[name], View(interface.types[name], self.describe)) for name in interface.variables
        }
        self._contents: dict[str, Contents] = {}
        self._tags = {image.symbols[name]: tag for name, tag in interface.tags if name in image.symbols}

        self._abi = ARCHITECTURES[image.architecture]
        self._engine = engine = unicorn.Uc(*self._abi.engine)
        mmap.mmap(-1, 2 * _CODE_CACHE).close()  # unicorn ends the process if it finds no room
        engine.ctl_set_tcg_buffer_size(_CODE_CACHE)
        self.memory = Memory(engine, interface.externs)
        self.memory.map("code", addresses.IMAGE, image.code_size, code=True)
        self.memory.map("data", addresses.IMAGE + image.code_size, image.size - image.code_size)
        self.memory.map("stack", addresses.STACK_END - addresses.STACK_SIZE, addresses.STACK_SIZE)
        self.memory.map("externs", addresses.EXTERNS, interface.externs_size)
        for address, data in image.contents.items():
            self.memory.write(address, data)
        for register, value in self._abi.presets:
            engine.reg_write(register, value)

        engine.hook_add(unicorn.UC_HOOK_MEM_READ, self._read, None, addresses.EXTERNS, addresses.SHARED_END)
        engine.hook_add(unicorn.UC_HOOK_MEM_WRITE, self._write, None, addresses.EXTERNS, addresses.SHARED_END)
        engine.hook_add(unicorn.UC_HOOK_MEM_UNMAPPED, self._unmapped)
        engine.hook_add(unicorn.UC_HOOK_INTR, self._exception)
        if self._abi.system_call_exception is None:
            engine.hook_add(unicorn.UC_HOOK_INSN, lambda *_: self._system_call(), None, 1, 0, SYSCALL_INSTRUCTION)

    def call(self, address: int, arguments: Sequence[int] = ()) -> int:
        """Raises `Stopped`."""
        abi, engine, end = self._abi, self._engine, self.image.symbols[RETURN]
        if self._running:
            raise ValueError("the component cannot be called while it is running")
        if len(arguments) > len(abi.arguments):
            raise ValueError(f"a call can pass at most {len(abi.arguments)} arguments")
        stack = addresses.STACK_END - addresses.PAGE
        if abi.link is None:
            stack -= 8
            self.memory.store(stack, 8, end)
        else:
            engine.reg_write(abi.link, end)
        engine.reg_write(abi.sp, stack)
        for register, value in zip(abi.arguments, arguments, strict=False):
            engine.reg_write(register, value & WORD_MASK)
        return self._run(address)

    def pause(self) -> None:
        """End the current run, from within a system call."""
        self._paused = True
        self._engine.emu_stop()

    def resume(self) -> None:
        self._run(self.read_register(self._abi.pc))

    def _run(self, address: int) -> int:
        abi, engine, end = self._abi, self._engine, self.image.symbols[RETURN]
        self._running, self._paused, self._fault = True, False, None
        try:
            engine.emu_start(address, end, count=self.step_limit)
        except unicorn.UcError as failure:
            raise self._fault or self.trap(f"traps: {failure}") from None
        finally:
            self._running = False
        self.settle()
        if engine.reg_read(abi.pc) != end and not self._paused:
            raise Stopped(f"runs for over {self.step_limit:,} instructions", self.place())
        return int(engine.reg_read(abi.result))

    # For the functions outside the component

    def intercept(self, name: str, handler: Callable[[], int | None]) -> None:
        def entered(*_: Any) -> None:
            self.settle()
            result = handler()
            if result is not None:
                self._engine.reg_write(self._abi.result, result & WORD_MASK)

        address = self.image.symbols[name]
        self._engine.hook_add(unicorn.UC_HOOK_CODE, entered, None, address, address)

    def replace(self, address: int, size: int, handler: Callable[[], bool]) -> None:
        """Call `handler` in place of an instruction, which still runs if that gives true."""

        def reached(*_: Any) -> None:
            self.settle()
            if not handler():
                self._engine.reg_write(self._abi.pc, address + size)

        self._engine.hook_add(unicorn.UC_HOOK_CODE, reached, None, address, address)

    def read_register(self, register: int) -> int:
        return int(self._engine.reg_read(register))

    def write_register(self, register: int, value: int) -> None:
        self._engine.reg_write(register, value)

    def argument(self, index: int) -> int:
        abi = self._abi
        if index < len(abi.arguments):
            return int(self._engine.reg_read(abi.arguments[index]))
        slot = index - len(abi.arguments) + (abi.link is None)
        return self.memory.load(self._engine.reg_read(abi.sp) + 8 * slot, 8)

    def caller(self) -> Place:
        abi, read = self._abi, self._engine.reg_read
        return self._site() or (self.memory.load(read(abi.sp), 8) if abi.link is None else int(read(abi.link))) - 1

    def read_for_caller(self, address: int, size: int, volatile: bool = False) -> bytes:
        if not size:
            return b""
        if addresses.is_shared(address):
            return self._note_read(address, size, volatile, self.caller())
        return self.memory.read(address, size)

    def write_for_caller(self, address: int, data: bytes, volatile: bool = False) -> None:
        if data:
            if addresses.is_shared(address):
                self._note_write(address, data, volatile, self.caller())
            self.memory.write(address, data)

    # Milestones

    def note(self, text: str, place: Place = None, exact: str = "", buffers: Sequence[Contents] = ()) -> None:
        for name, (variable, view) in self._variables.items():
            data = self.memory.read(variable.start, variable.end - variable.start)
            if name not in self._contents or self._contents[name].data != data:  # otherwise one copy serves again
                self._contents[name] = Contents(name, data, view)
        self.trace.append(Milestone(text, place, (*self._contents.values(), *buffers), exact))

    def describe(self, value: int) -> str:
        """A word in terms that do not depend on which side holds it."""
        value = self._tags.get(value, value) if self.interface.is_whole else value
        if (variable := self.image.variable_at(value)) and variable.name in self._variables:
            return f"{variable.name}+{value - variable.start:#x}" if value > variable.start else variable.name
        is_own = 0 <= value - addresses.IMAGE <= self.image.size or self._is_on_stack(value)
        return "a private address" if is_own else self.memory.describe(value)

    def buffer(self, name: str, address: int, target: CType) -> Contents:
        """What a pointer argument leads to in private memory. The side that knows where it ends sets the length."""
        size = 0
        if self._is_on_stack(address):
            is_oracle = "cml_main" not in self.image.symbols
            size = min(_LONGEST_BUFFER if is_oracle else target.size, addresses.STACK_END - address)
        elif (variable := self.image.variable_at(address)) and variable.name not in self._variables:
            whole = variable.end - variable.start  # the glue rounds it up to words
            exact = min((each for each in self.interface.object_sizes if whole - 8 < each <= whole), default=whole - 7)
            size = max(variable.start + exact - address, min(target.size, variable.end - address))
        data = self.memory.read(address, size) if size > 0 else b""
        return Contents(name, data, View(target, self.describe, is_buffer=True))

    def _is_on_stack(self, address: int) -> bool:
        return 0 < addresses.STACK_END - address <= _STACK_IN_USE

    # Measuring

    def record_coverage(self, blocks: set[tuple[int, int]]) -> None:
        """A block is translated just before it first runs, which is far rarer than its running."""
        self._engine.hook_add(unicorn.UC_HOOK_EDGE_GENERATED, lambda _, block, *__: blocks.add((block.pc, block.size)))
        self.call(self.image.symbols[IDLE])  # the very first block is not reported

    def count_blocks(self, counts: Counter[tuple[int, int]]) -> None:
        self._engine.hook_add(unicorn.UC_HOOK_BLOCK, lambda _, address, size, __: counts.update([(address, size)]))

    # Unicorn's hooks

    def place(self) -> Place:
        return self._site() or int(self._engine.reg_read(self._abi.pc))

    def _site(self) -> Location | None:
        """The checked stand-in notes where its last shared access or foreign call was."""
        symbols = self.image.symbols
        site = self.memory.load(symbols["pnk_site"], 8) if "pnk_site" in symbols else 0
        if not site:
            return None
        file = self.memory.string(self.memory.load(symbols["pnk_files"] + 8 * (site >> 48), 8))
        return Location(file.decode(errors="surrogateescape"), site >> 16 & 0xFFFF_FFFF, site & 0xFFFF)

    def settle(self) -> None:
        """A hook runs before its store happens, so the scenario's reaction waits for the component's next step."""
        if len(self.trace) > self.trace_limit:
            raise Stopped(f"is still going after {self.trace_limit:,} shared accesses and calls", self.place())
        access, self._written = self._written, None
        if access and access.overwritten is not None:
            values = (int.from_bytes(data, "little") for data in (access.data, access.overwritten))
            self.after_write[access.address](*values)

    def _announced(self, address: int) -> bool:
        announced = address in self.volatile
        self.volatile.discard(address)
        return announced

    def _read(self, _engine: Any, _kind: int, address: int, size: int, _value: int, _data: None) -> None:
        last, (mask, bits) = self.trace[-1] if self.trace else None, self._abi.store_exclusive
        is_again = mask and isinstance(last, Access) and last.address == address
        if is_again and self.image.instruction_at(self.read_register(self._abi.pc)) & mask == bits:
            return  # unicorn reads once more to see whether an exclusive store may happen
        self._note_read(address, size, self._announced(address), self.place())

    def _write(self, _engine: Any, _kind: int, address: int, size: int, value: int, _data: None) -> None:
        data = (value & (1 << 8 * size) - 1).to_bytes(size, "little")
        self._note_write(address, data, self._announced(address), self.place())

    def _note_read(self, address: int, size: int, volatile: bool, place: Place) -> bytes:
        self.settle()
        if address in self.before_read:
            self.before_read[address]()
        data = self._present(address, size, place)
        self.trace.append(Access(address, data, None, volatile, place))
        return data

    def _note_write(self, address: int, data: bytes, volatile: bool, place: Place) -> None:
        self.settle()
        access = Access(address, data, self._present(address, len(data), place), volatile, place)
        self.trace.append(access)
        if address in self.after_write:
            self._written = access

    def _present(self, address: int, size: int, place: Place) -> bytes:
        try:
            return self.memory.read(address, size)
        except Stopped as stop:
            raise Stopped(str(stop), place) from None

    def _unmapped(self, _engine: Any, _kind: int, address: int, *_: Any) -> None:
        """unicorn raises an error of its own next, which would hide one from here."""
        text = f"touches {address:#x}, which is in no region"
        self._fault = self.trap(text) if address < addresses.PAGE else Stopped(text, self.place())

    def trap(self, text: str) -> Stopped:
        """A trap, or a touch of the first page, is how a whole domain stops."""
        is_whole = self.interface.is_whole
        return Stopped("stops" if is_whole else text, self.place(), intended=is_whole)

    def _exception(self, _engine: Any, number: int, _data: None) -> None:
        if number != self._abi.system_call_exception:
            raise self.trap("traps")
        self._system_call()

    def _system_call(self) -> None:
        self.settle()
        self.system_call()

    def _note_system_call(self) -> None:
        number, capability, tag = (self._engine.reg_read(register) for register in self._abi.system_call)
        text = f"makes system call {signed(number, 64)} with ({capability}, {tag:#x})"
        self.note(text, self.place())
