/* Registers, a barrier, bit-fields and a struct of narrow fields on the heap. */
struct registers { unsigned status, data, control; unsigned short level; unsigned long address; };
extern volatile struct registers device;
void microkit_notify(unsigned), report(int, unsigned long);
static struct { unsigned sent; unsigned short last; signed char drift; unsigned mode : 3, errors : 9; } state = { 2, 7 };

void init(void)
{
    device.control = 0;
    device.address = 0x80000000;
    while (device.status & 1)
        continue;
    device.control = 5 | state.last << 8;
}

void notified(unsigned channel)
{
    unsigned status = device.status;
    if (status & 2 || channel == 3) {
        state.errors++;
        state.mode = status >> 4;
    }
    if (state.drift < -2)
        microkit_notify(state.mode);
    state.drift -= device.level;
    device.data = state.sent++;
    device.level = state.last;
    __asm__ volatile("dmb st" ::: "memory");
    state.last = status >> 16;
    report(state.drift >> 1, state.errors);
}
