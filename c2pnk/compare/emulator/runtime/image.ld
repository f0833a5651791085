/* A component as the emulator loads it. Data starts on a page of its own, as code is mapped read-only. */
SECTIONS
{
    . = 0x6b400000; /* IMAGE in addresses.py */
    .text : { *(.text .text.*) }
    . = ALIGN(4096);
    .init_array : { __init_array_start = .; KEEP(*(SORT(.init_array.*))) KEEP(*(.init_array)) __init_array_end = .; }
    PROVIDE(__global_pointer$ = .);
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) *(COMMON) }
}
