/* The event loop of a whole protection domain. It makes the system calls that Microkit 2.3.0's library makes. */
#include "exchange.h"

enum { INPUT_CAP = 1 };
enum { FAULT_BIT = 62, CALL_BIT = 63, CHILD_MASK = 0xff, CHANNEL_MASK = 0x3f };

extern _Bool microkit_passive;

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
        badge = exchange(seL4_SysReplyRecv, INPUT_CAP, 0, &message);
    }
    return badge;
}

/* Waits for a message, and gives its badge. */
static seL4_Word receive(microkit_msginfo *message)
{
    if (!microkit_have_signal)
        return wait_on(INPUT_CAP, message);
    microkit_have_signal = seL4_False;
    *message = microkit_signal_msg;
    return exchange(seL4_SysNBSendRecv, INPUT_CAP, microkit_signal_cap, message);
}

void microkit_serve(void)
{
    /* The channels that wait their turn. Nothing else outlives a handler, which keeps its calls cheap. */
    seL4_Word pending = 0;

    for (;;) {
        seL4_Word badge = pending;

        if (!badge) {
            microkit_msginfo message;

            badge = receive(&message);
            if (badge >> FAULT_BIT)
                badge = answer(badge, message);
            if (!badge)
                continue;
        }
        microkit_channel channel = 0;

        pending = badge & (badge - 1);
        for (badge--; badge & 1; badge >>= 1) /* a one for each channel below the first that waits */
            channel++;
        notified(channel);
    }
}
