/* What the Microkit SDK ships only as a binary, apart from the event loop. A domain's own definitions replace these. */
#include <microkit.h>

/* The Microkit tool sets these by name. */
char microkit_name[MICROKIT_PD_NAME_LENGTH];
_Bool microkit_passive;
seL4_Word microkit_irqs, microkit_notifications, microkit_pps, microkit_ioports;

/* The signal that goes with the next wait. */
seL4_Bool microkit_have_signal;
seL4_CPtr microkit_signal_cap;
seL4_MessageInfo_t microkit_signal_msg;

#ifdef C2PNK_MINIMAL_MICROKIT
#include "without_sdk.h"
#else
/* It is mapped at the last page of the address space. */
seL4_IPCBuffer *__sel4_ipc_buffer = (seL4_IPCBuffer *)((seL4_Word)seL4_UserVSpaceTop >> seL4_PageBits << seL4_PageBits);
#endif

#ifdef CONFIG_PRINTING
/* The stubs print the reason for a stop with this system call. */
const long c2pnk_print_call = seL4_SysDebugPutChar;
#define PRINTS 1
#else
#define seL4_DebugPutChar(character)
#define PRINTS 0
#endif

void microkit_dbg_putc(int character)
{
    seL4_DebugPutChar(character);
}

void microkit_dbg_puts(const char *text)
{
    for (; PRINTS && *text; text++)
        microkit_dbg_putc(*text);
}

void microkit_dbg_put32(seL4_Uint32 number)
{
    seL4_Uint32 unit = 1;

    while (PRINTS && number / 10 >= unit)
        unit *= 10;
    for (; PRINTS && unit; unit /= 10)
        microkit_dbg_putc('0' + number / unit % 10);
}

void microkit_dbg_put8(seL4_Uint8 number)
{
    microkit_dbg_put32(number);
}

__attribute__((weak)) void __assert_fail(const char *test, const char *file, int line, const char *function)
{
    microkit_dbg_puts(microkit_name);
    microkit_dbg_puts("|assert failed: ");
    microkit_dbg_puts(test);
    microkit_dbg_putc(' ');
    microkit_dbg_puts(file);
    microkit_dbg_putc(':');
    microkit_dbg_put32(line);
    microkit_dbg_putc(' ');
    microkit_dbg_puts(function);
    microkit_dbg_putc('\n');
    microkit_internal_crash(0);
}

static void lacks(const char *handler)
{
    microkit_dbg_puts(microkit_name);
    microkit_dbg_puts(" is missing the '");
    microkit_dbg_puts(handler);
    microkit_dbg_puts("' entry point\n");
    microkit_internal_crash(0);
}

__attribute__((weak)) microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    lacks("protected");
    return (microkit_msginfo){ { 0 } };
}

__attribute__((weak)) seL4_Bool fault(microkit_child child, microkit_msginfo report, microkit_msginfo *reply)
{
    lacks("fault");
    return seL4_False;
}
