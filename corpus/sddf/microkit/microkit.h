/*
 * Enough of Microkit's interface to translate a component, or to run it against mocks, without an SDK.
 *
 * Every call is an ordinary external function here, where the SDK has inline system calls. To build an image,
 * put the SDK's include directory in this one's place.
 */
#pragma once

#include <sel4/sel4.h>

#define C2PNK_MINIMAL_MICROKIT 1

typedef unsigned int microkit_channel;
typedef unsigned int microkit_child;
typedef unsigned int microkit_ioport;
typedef seL4_MessageInfo_t microkit_msginfo;

#define MICROKIT_MAX_CHANNELS 62
#define MICROKIT_PD_NAME_LENGTH 64
#define MONITOR_EP 5
#define BASE_OUTPUT_NOTIFICATION_CAP 10

/* What a component defines. */
void init(void);
void notified(microkit_channel channel);
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request);
seL4_Bool fault(microkit_child child, microkit_msginfo report, microkit_msginfo *reply);

extern char microkit_name[MICROKIT_PD_NAME_LENGTH];
extern seL4_Bool microkit_have_signal;
extern seL4_CPtr microkit_signal_cap;
extern seL4_MessageInfo_t microkit_signal_msg;
extern seL4_Word microkit_irqs;

/* The deferred forms take effect when the handler returns, and only the last of them does. */
void microkit_notify(microkit_channel channel);
void microkit_deferred_notify(microkit_channel channel);
void microkit_irq_ack(microkit_channel channel);
void microkit_deferred_irq_ack(microkit_channel channel);

microkit_msginfo microkit_ppcall(microkit_channel channel, microkit_msginfo request);
microkit_msginfo microkit_msginfo_new(seL4_Word label, seL4_Uint16 count);
seL4_Word microkit_msginfo_get_label(microkit_msginfo message);
seL4_Word microkit_msginfo_get_count(microkit_msginfo message);
seL4_Word microkit_mr_get(seL4_Uint8 index);
void microkit_mr_set(seL4_Uint8 index, seL4_Word value);

void microkit_dbg_putc(int character);
void microkit_dbg_puts(const char *text);
void microkit_dbg_put8(seL4_Uint8 number);
void microkit_dbg_put32(seL4_Uint32 number);
void microkit_internal_crash(seL4_Error reason);

#ifdef CONFIG_ARCH_X86_64
seL4_Uint8 microkit_x86_ioport_read_8(microkit_ioport range, seL4_Word port);
seL4_Uint16 microkit_x86_ioport_read_16(microkit_ioport range, seL4_Word port);
seL4_Uint32 microkit_x86_ioport_read_32(microkit_ioport range, seL4_Word port);
void microkit_x86_ioport_write_8(microkit_ioport range, seL4_Word port, seL4_Word value);
void microkit_x86_ioport_write_16(microkit_ioport range, seL4_Word port, seL4_Word value);
void microkit_x86_ioport_write_32(microkit_ioport range, seL4_Word port, seL4_Word value);
#endif
