/* Rounding to a multiple, `?:` that gives a truth value, and tests that move to where their outcome is known: each at
   its edges, and beside forms that only look the same. */
#include <stdio.h>

volatile unsigned long samples[] = {0, 1, 31, 32, 63, 64, 65, 4095, -65ul, -64ul, -63ul, -1ul, 1ul << 63, 0xffffffc1};
volatile unsigned char bytes[] = {2, 0, 1, 2, 0, 2, 2, 1, 9, 9, 9, 2, 0, 1, 9, 9};
enum { SAMPLES = sizeof samples / sizeof *samples };
static unsigned long total;

static void rounded(unsigned long n, unsigned long other)
{
    unsigned narrow = n;
    long with_sign = (long)n / 2;
    printf("%lx ", 64 * (n / 64 + (n % 64 == 0 ? 0 : 1)));
    printf("%lx ", 64 * (n / 64 + (n % 64 == 0 ? 1 : 0)));
    printf("%lx ", 64 * (n / 64 + (n % 32 ? 1 : 0)));
    printf("%lx ", 32 * (n / 64 + (n % 64 ? 1 : 0)));
    printf("%lx ", 64 * (n / 64 + (other % 64 ? 1 : 0)));
    printf("%lx ", 64 * (n / 64 + (n % 64 ? 1 : 0)) / 64);
    printf("%x ", 64 * (narrow / 64 + (narrow % 64 ? 1 : 0)));
    printf("%ld ", 64 * (with_sign / 64 + (with_sign % 64 ? 1 : 0)));
    printf("%lx %lx %lx ", n >> 6 << 6, n >> 6 << 5, (n & -64ul) >> 5);
    printf("%lx %lx ", (n & 0xf0f) >> 4, ((n | 3) ^ other) >> 2);
    printf("%d%d%d", (unsigned short)(n - other) < 64, (unsigned char)n >= 32, (unsigned char)n < 256);
    printf("%d%d%d%d ", n >> 5 < 2, n >> 62 >= 2, n >> 62 < 4, (signed char)n < 64);
    printf("%d\n", (n++ ? 1 : 0) + (other ? 0 : 1));
}

static void much(unsigned long n)
{
    for (int round = 0; round < 3; round++)
        total = total * 33 + (n ^ total >> 7) + samples[round] + (total << 3 ^ n << 9) + (n >> 2 & total >> 11);
}

static int kind(int at)
{
    if (bytes[at] == 2 && bytes[at + 1] == 0 && bytes[at + 2] == 1)
        return 0;
    if (bytes[at] == 9 && bytes[at + 1] == 9)
        return -2;
    return -1;
}

static int threaded(int stop)
{
    for (int at = -1; ++at < 14;) {
        int found = kind(at);
        if (found == -2) {
            much(1);
            if (at == stop)
                return at;
        } else if (found >= 0) {
            much(at);
            found = -2;
            if (at == stop)
                break;
        } else {
            much(found);
        }
    }
    return -1;
}

static int short_loop(int at)
{
    int found = 0;
    for (int turn = 0; turn < 3; turn++) {
        if (bytes[at + turn] == 2)
            continue;
        if (bytes[at + turn] == 9 && turn == 1) {
            turn++;
            continue;
        }
        if (bytes[at + turn] == 1)
            break;
        found = found * 4 + turn + 1;
    }
    for (int turn = 0; turn < 2; turn++) {
        if (bytes[at + turn] == 2)
            continue;
        if (bytes[at + turn] == 1)
            break;
        found = found * 4 + turn + 1;
    }
    return found;
}

int main(void)
{
    for (int at = 0; at < 13; at++)
        printf("%d ", short_loop(at));
    for (int at = 0; at < SAMPLES; at++)
        rounded(samples[at], samples[(at + 5) % SAMPLES]);
    for (int stop = 0; stop < 14; stop++) {
        int result = threaded(stop);
        printf("%d %lx\n", result, total);
    }
    return 0;
}
