"""Each architecture's calling convention, in unicorn's terms."""

import unicorn
from unicorn import arm64_const as arm
from unicorn import riscv_const as riscv
from unicorn import x86_const as x86

from c2pnk.base.frozen import frozen


@frozen
class Architecture:
    engine: tuple[int, int]
    pc: int
    sp: int
    link: int | None  # none where a call pushes its return address
    arguments: tuple[int, ...]
    result: int
    system_call: tuple[int, ...]  # seL4's number, capability and message tag
    system_call_exception: int | None  # none where it is an instruction to hook
    presets: tuple[tuple[int, int], ...] = ()
    destination: int = 0  # of a send that goes with a wait
    store_exclusive: tuple[int, int] = (0, 0)  # a mask for its encoding, and the bits under that


ARCHITECTURES = {
    "aarch64": Architecture(
        engine=(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM),
        pc=arm.UC_ARM64_REG_PC,
        sp=arm.UC_ARM64_REG_SP,
        link=arm.UC_ARM64_REG_LR,
        arguments=tuple(arm.UC_ARM64_REG_X0 + index for index in range(8)),
        result=arm.UC_ARM64_REG_X0,
        system_call=(arm.UC_ARM64_REG_X7, arm.UC_ARM64_REG_X0, arm.UC_ARM64_REG_X1),
        system_call_exception=2,
        destination=arm.UC_ARM64_REG_X8,
        store_exclusive=(0x3FE0_0000, 0x0800_0000),
    ),
    "riscv64": Architecture(
        engine=(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64),
        pc=riscv.UC_RISCV_REG_PC,
        sp=riscv.UC_RISCV_REG_SP,
        link=riscv.UC_RISCV_REG_RA,
        arguments=tuple(riscv.UC_RISCV_REG_A0 + index for index in range(8)),
        result=riscv.UC_RISCV_REG_A0,
        system_call=(riscv.UC_RISCV_REG_A7, riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1),
        system_call_exception=8,
        destination=riscv.UC_RISCV_REG_T0,
        store_exclusive=(0xF800_007F, 0x1800_002F),
        presets=((riscv.UC_RISCV_REG_MSTATUS, 0x6000),),  # turns floating point on
    ),
    "x86_64": Architecture(
        engine=(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64),
        pc=x86.UC_X86_REG_RIP,
        sp=x86.UC_X86_REG_RSP,
        link=None,
        arguments=(
            x86.UC_X86_REG_RDI, x86.UC_X86_REG_RSI, x86.UC_X86_REG_RDX, x86.UC_X86_REG_RCX, x86.UC_X86_REG_R8,
            x86.UC_X86_REG_R9,
        ),
        result=x86.UC_X86_REG_RAX,
        system_call=(x86.UC_X86_REG_RDX, x86.UC_X86_REG_RDI, x86.UC_X86_REG_RSI),
        system_call_exception=None,
    ),
}  # fmt: skip
SYSCALL_INSTRUCTION: int = x86.UC_X86_INS_SYSCALL
