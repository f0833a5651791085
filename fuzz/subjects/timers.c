/* An array on the heap, a loop with state, a switch and a function pointer. */
unsigned long now(void);
void microkit_notify(unsigned), arm(unsigned long);
static unsigned long deadlines[12] = { 5, 6 };
static unsigned long soon(unsigned long time) { return time + 10; }
static unsigned long late(unsigned long time) { return time * 3 + 100; }
static unsigned long (*delay)(unsigned long) = soon;

void notified(unsigned channel)
{
    unsigned long time = now(), next = -1;
    for (unsigned index = 0; index <= (channel & 7); index++) {
        if (deadlines[index] <= time) {
            microkit_notify(index);
            deadlines[index] = delay(time);
        } else if (deadlines[index] < next) {
            next = deadlines[index];
        }
    }
    arm(next);
}

long protected(unsigned channel, long request)
{
    switch (request) {
    case 0:
        return deadlines[channel & 7];
    case 1:
        delay = late;
        return 1;
    }
    return request < 0 ? request >> 2 : -1;
}
