/* A domain that uses every part of the event loop, and tells the kernel what it saw. */
#include <microkit.h>

volatile seL4_Word plan; /* the scenario sets this before each event */
static seL4_Word order;

__attribute__((constructor)) static void last(void) { order = order * 4 + 3; }
__attribute__((constructor(200))) static void second(void) { order = order * 4 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 4 + 1; }

static void act(seL4_Word seen)
{
    order = order * 31 + seen;
    if (plan & 1)
        microkit_deferred_notify(seen % 8);
    if (plan & 2)
        microkit_deferred_irq_ack(seen % 5);
    if (plan & 4)
        microkit_notify(seen % 7);
    if (plan & 8) {
        microkit_mr_set(0, order);
        microkit_ppcall(3, microkit_msginfo_new(9, 1));
    }
}

static microkit_msginfo reply_to(microkit_msginfo request)
{
    seL4_Word count = microkit_msginfo_get_count(request);

    for (seL4_Word index = 0; index < count; index++)
        microkit_mr_set(index, microkit_mr_get(index) + order);
    return microkit_msginfo_new(microkit_msginfo_get_label(request) + 1, count);
}

void init(void)
{
    microkit_notify(order % 61);
    act(0);
}

void notified(microkit_channel channel)
{
    act(channel);
}

#ifndef NO_HANDLERS
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    act(channel);
    return reply_to(request);
}

seL4_Bool fault(microkit_child child, microkit_msginfo report, microkit_msginfo *reply)
{
    act(child);
    if (plan & 16)
        *reply = reply_to(report);
    return plan >> 5 & 1;
}
#endif
