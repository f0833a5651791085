/* What -O1 assumes when it makes macros, joins conditions and lets variables share a name. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define LOW_BITS 0x3f
struct ring { uint32_t tail, head; int16_t bias; bool on; uint8_t marks[5]; struct { int a, b; } pairs[3]; };
struct odd { int first; struct { int x, y; } inner; };
static struct ring one = { 3, 1, -2, true, { 1, 2, 3, 4, 5 }, { { 1, -2 }, { 3, 4 }, { -5, 6 } } };
static struct odd odds[2];
static int counter;
static unsigned calls;

static bool full(const struct ring *r) { return r->tail - r->head == 2; }
static int now(void) { return counter; }
static int square(int x) { return x * x; }
static int minus(int a, int x) { return a - x; }
static int ignores(int unused, int x) { return square(x) + now(); }
static int bump(void) { return ++counter; }
static int touch(int result) { calls = calls * 3 + result + 1; return result; }
static int pick(int n) { return n > 2 ? touch(n) : n < 0 ? -1 : square(n); }
static bool guarded(const struct ring *r) { return r && full(r); }
static int first_of(const int *p) { return *p; }

static int chain(int n)
{
    int total = 0;
    for (int i = 0; i < 4; i++) {
        if (touch(i) == n || touch(i + 1) == n || full(&one) == i) {
            total += 100;
            if (i & 1) total ^= 5;
            total *= 3;
        } else if (touch(i) == 2) {
            total += 7;
        } else if (touch(0) || (touch(i) && touch(n))) {
            total -= 1;
        }
    }
    while (n-- > 0) {
        if (touch(n & 1) && touch(n & 2)) total++;
        else { total += 2; if (n == 2) break; total *= 2; }
    }
    if (touch(total & 1) || touch(total & 2)) { calls ^= 1; if (total & 4) calls++; calls += 9; }
    return total;
}

static int shadows(int n)
{
    int i = n, kept = 0;
    for (int round = 0; round < 3; round++) {
        kept += i; /* needed again on the next turn */
        for (int i = 0; i < 2; i++) kept += i * 10;
    }
    for (int i = 5; i < 7; i++) { int n = i * 2; kept += n; }
    return kept + n;
}

int main(int count, char **words)
{
    int before = now(), after = (bump(), now());
    printf("%d %d %d\n", before, after, minus(after + 1, before - 4) * square(after - 4));
    printf("%d %d\n", ignores(bump(), 2 + count), square(square(square(count + 1))));
    printf("%d %d %d\n", guarded(NULL), guarded(&one), count > 5 ? first_of(NULL) : first_of(&counter));
    while (full(&one) && now() < 6) counter += 2;
    for (int n = -1; n < 5; n++) {
        int total = chain(n), picked = pick(n);
        printf("%d %d %d\n", total, picked, calls &= 0xffff);
    }
    printf("%d %d\n", shadows(4), counter);
    one.pairs[count].b = one.bias * one.pairs[2].a + one.marks[count + 1] + one.on + one.marks[0];
    one.tail = 0xffffffff;
    one.tail &= ~LOW_BITS;
    uint64_t wide = -1;
    wide &= (uint32_t)~LOW_BITS;
    for (int i = 0; i < 2; i++) odds[i].inner.y = odds[i].first = -i - count;
    odds[0].inner = odds[1].inner;
    printf("%d %x %lx %d %u\n", one.pairs[1].b, one.tail, wide, odds[0].inner.y, (uint16_t)one.bias);
    return words == NULL;
}
