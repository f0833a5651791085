/* Shapes that -O2 rewrites, each at its edges: nested tests of one value, sizes used as masks, and values that wait
   on the heap through calls. */
#include <stdio.h>

volatile long samples[] = {-65536, -1, 0, 1, 2, 1513, 1514, 1515, 65535, 65536, 65537};
volatile unsigned sizes[] = {0, 1, 8};
enum { SAMPLES = sizeof samples / sizeof *samples };

static void intervals(long wide)
{
    unsigned long narrow = (unsigned short)wide;
    int found = 0;
    if (narrow)
        if (narrow <= 1514)
            found |= 1;
    if (wide)
        if (wide <= 1514)
            found |= 2;
    if (narrow > 1) {
        if (narrow < 1514)
            found |= 4;
        else
            found |= 8;
    }
    printf("%d ", found);
}

static unsigned long masked(int which)
{
    unsigned long size = sizes[which], shared = sizes[which], total = 0;
    for (int round = 0; round < sizes[2]; round++) {
        for (int at = 0; at < sizes[2]; at++)
            total += (samples[at] & (size - 1)) + (samples[at] & (shared - 1));
        size = sizes[round % 3];
    }
    return total + shared;
}

static unsigned long wrapped(int which)
{
    unsigned long size = sizes[which] ^ sizes[1], total = 0;
    for (int at = 0; at < sizes[2]; at++) {
        total += samples[at] & (size - 1);
        printf(".");
    }
    return total;
}

static void waiting(void)
{
    for (int at = 0; at < sizes[2]; at++) {
        long value = samples[at] + 1;
        if (value & 1)
            value = samples[at + 1];
        samples[0] = value;
        for (int call = 0; call < sizes[1]; call++)
            printf("[");
        printf("%ld]", value);
    }
}

int main(void)
{
    for (int at = 0; at < SAMPLES; at++)
        intervals(samples[at]);
    printf("\n%lu %lu %lu\n", masked(0), masked(1), masked(2));
    printf("%lu %lu %lu\n", wrapped(0), wrapped(1), wrapped(2));
    waiting();
    printf("\n");
    return 0;
}
