/* The event loop of a whole protection domain. It makes the system calls that Microkit 2.3.0's library makes. */
#include "exchange.h"

enum { INPUT_CAP = 1 };
enum { FAULT_BIT = 62, CALL_BIT = 63, CHILD_MASK = 0xff, CHANNEL_MASK = 0x3f };

extern _Bool microkit_passive;

/* Sends what is pending, and gives the badge of the next event. */
static inline seL4_Word receive(seL4_Word call, seL4_CPtr to, microkit_msginfo *message)
{
    return exchange(call, INPUT_CAP, to, message);
}

void microkit_start(void)
{
    init();

    /* The monitor takes a passive domain's time away, so it is told only as the domain starts to wait. */
    if (microkit_passive) {
        microkit_have_signal = seL4_True;
        microkit_signal_cap = MONITOR_EP;
        microkit_signal_msg.words[0] = 0;
    }
    microkit_channel channel = 0;
    for (seL4_Word irqs = microkit_irqs; irqs; irqs >>= 1, channel++) {
        if (irqs & 1)
            microkit_irq_ack(channel);
    }
}

/* Answers calls and faults for as long as they come. Gives the badge of the notification that follows them, or 0
 * after a fault that gets no reply. */
static seL4_Word answer(seL4_Word badge, microkit_msginfo message)
{
    static microkit_msginfo reply;

    while (badge >> FAULT_BIT) {
        if (badge >> FAULT_BIT & 1) {
            if (!fault(badge & CHILD_MASK, message, &reply))
                return 0;
        } else {
            reply = protected(badge & CHANNEL_MASK, message);
        }
        /* One system call cannot send both a reply and a signal. */
        if (microkit_have_signal) {
            seL4_Send(microkit_signal_cap, microkit_signal_msg);
            microkit_have_signal = seL4_False;
        }
        message = reply;
        badge = receive(seL4_SysReplyRecv, 0, &message);
    }
    return badge;
}

void microkit_serve(void)
{
    for (;;) {
        microkit_msginfo message = { { 0 } };
        seL4_Word badge;

        if (microkit_have_signal) {
            microkit_have_signal = seL4_False;
            message = microkit_signal_msg;
            badge = receive(seL4_SysNBSendRecv, microkit_signal_cap, &message);
        } else {
            badge = receive(seL4_SysRecv, 0, &message);
        }
        if (badge >> FAULT_BIT)
            badge = answer(badge, message);
        for (microkit_channel channel = 0; badge; badge >>= 1, channel++) {
            if (badge & 1)
                notified(channel);
        }
    }
}
