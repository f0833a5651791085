/* Bodies for the bundled Microkit declarations, so that a whole domain can be translated, compared and proved without
 * an SDK. Only an SDK knows a kernel's labels and where the IPC buffer is. That pointer is left undefined, so that
 * such a domain does not link. */
#include "exchange.h"

extern seL4_Word *__sel4_ipc_buffer;

enum { ENDPOINT_CAPS = 74, IRQ_CAPS = 138, ACKNOWLEDGE = 1 };

static void system_call(seL4_Word call, seL4_CPtr to, seL4_Word message)
{
    register seL4_Word first __asm__(FIRST) = to, tag __asm__(TAG) = message, number __asm__(NUMBER) = call;

    __asm__ volatile(CALL : "+r"(first), "+r"(tag) : "r"(number) : SCRATCH);
}

seL4_MessageInfo_t seL4_MessageInfo_new(seL4_Word label, seL4_Word unwrapped, seL4_Word caps, seL4_Word length)
{
    return (seL4_MessageInfo_t){ { label << 12 | unwrapped << 9 | caps << 7 | length } };
}

seL4_Word seL4_MessageInfo_get_label(seL4_MessageInfo_t info) { return info.words[0] >> 12; }
seL4_Word seL4_GetMR(int index) { return __sel4_ipc_buffer[1 + index]; }
void seL4_SetMR(int index, seL4_Word value) { __sel4_ipc_buffer[1 + index] = value; }
void seL4_Send(seL4_CPtr to, seL4_MessageInfo_t info) { exchange(seL4_SysSend, to, 0, &info); }
void seL4_DebugPutChar(char character) { system_call(seL4_SysDebugPutChar, character, 0); }

microkit_msginfo microkit_msginfo_new(seL4_Word label, seL4_Uint16 count) { return seL4_MessageInfo_new(label, 0, 0, count); }
seL4_Word microkit_msginfo_get_label(microkit_msginfo message) { return message.words[0] >> 12; }
seL4_Word microkit_msginfo_get_count(microkit_msginfo message) { return message.words[0] & 127; }
seL4_Word microkit_mr_get(seL4_Uint8 index) { return seL4_GetMR(index); }
void microkit_mr_set(seL4_Uint8 index, seL4_Word value) { seL4_SetMR(index, value); }
void microkit_internal_crash(seL4_Error reason) { __builtin_trap(); }

void microkit_notify(microkit_channel channel) { system_call(seL4_SysSend, BASE_OUTPUT_NOTIFICATION_CAP + channel, 0); }
void microkit_irq_ack(microkit_channel channel) { system_call(seL4_SysCall, IRQ_CAPS + channel, ACKNOWLEDGE << 12); }

microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request)
{
    exchange(seL4_SysCall, ENDPOINT_CAPS + channel, 0, &request);
    return request;
}

static void defer(seL4_CPtr to, seL4_Word label)
{
    microkit_have_signal = seL4_True;
    microkit_signal_cap = to;
    microkit_signal_msg.words[0] = label << 12;
}

void microkit_deferred_notify(microkit_channel channel) { defer(BASE_OUTPUT_NOTIFICATION_CAP + channel, 0); }
void microkit_deferred_irq_ack(microkit_channel channel) { defer(IRQ_CAPS + channel, ACKNOWLEDGE); }
