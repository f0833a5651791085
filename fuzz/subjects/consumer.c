/* Takes from a shared queue, checks what it took, and asks for a signal. */
struct slot { unsigned long offset; unsigned short length; };
struct ring { unsigned short head, tail; unsigned asleep; struct slot slots[8]; };
extern struct ring *ring;
extern unsigned long totals[2];
void microkit_notify(unsigned), use(unsigned long, unsigned);
static unsigned long bytes, refused;

void notified(unsigned channel)
{
    struct ring *r = ring;
    for (;;) {
        while (r->head != r->tail) {
            struct slot taken = r->slots[r->head % 8];
            if (taken.offset < 4096 && taken.length >= 14) {
                use(taken.offset + 64, taken.length - 4);
                bytes += taken.length;
            } else {
                refused++;
            }
            r->head++;
        }
        r->asleep = 1;
        if (r->head == r->tail)
            break;
        r->asleep = 0;
    }
    totals[0] = bytes;
    totals[1] = refused;
    microkit_notify(channel + 1);
}
