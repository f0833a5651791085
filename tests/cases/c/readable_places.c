/* What -O1 assumes when it primes loops, and names paths, bit-fields and whole structs by macros. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SHIFT 3
struct bits { unsigned low : 3; int mid : 5; bool on : 1; unsigned top : 23; uint8_t whole : 8; int8_t tiny : 8; };
struct item { int16_t bias; bool on; uint8_t next; struct bits bits; long grid[2][3]; };
struct pair { long a; int b; char c; };
struct table { int count; struct item items[3]; struct pair pair; };

/* Being in a section puts these in C memory. A pointer that is not static is there too. */
#define IN_C __attribute__((section(".data.shared")))
IN_C struct table shared = { 3, { { -2, true, 2, { 1, -3, 1, 9, 200, -7 } }, { 5, false, 0 }, { -7, true, 1 } } };
IN_C uint8_t links[4] = { 2, 3, 1, 0 };
static struct table own = { 2, { { -4, true, 1, { 7, -16, 0, 1, 255, -128 } } } };
volatile struct item *device;
struct item *cursor;
uint8_t *bytes;
uintptr_t base;
static bool flag, punned;
static unsigned calls;

static int more(int *left) { calls = calls * 3 + 1; return (*left)--; }
static void bump(struct pair *p) { p->a += p->b + p->c + 1; }
static long sum(struct pair p) { p.a += 1; return p.a + p.b + p.c; }
static struct pair kept, *spoilt;
static void publish(struct pair p) { if (calls) shared.pair = p; }
static void spoil(void) { spoilt->a += 50; }
static void keep_late(struct pair p) { spoil(); kept = p; }  /* the argument is *spoilt */
static void keep_over(struct pair p, struct pair *old) { old->b = -1; kept = p; }

static long loops(int n)
{
    long total = 0;
    for (int i = 0; i < shared.count; i++) {
        if (i == 1) { shared.count = 5; continue; }
        for (int j = 0; j < shared.count; j++) { if (j == n) continue; total += j; }
        if (i == 3) shared.count = 4;
    }
    int left = 6;
    while (more(&left)) {
        switch (left) { case 4: continue; case 2: total *= 2; break; default: total++; }
        while (shared.items[0].bias < 0) { if (shared.items[0].bias++ == -2) goto next; }
        total += 100;
    next:;
    }
    for (int i = 0, d = 7; i < 40 / d; i++) { total += i; if (i == 2) d = 4; }
    for (int i = 0; i < 40 / (n + 5); i++) total += i;
    left = 3;
    while (more(&left) && shared.count) { if (left == 1) continue; total ^= 5; }
    while (shared.count > 9) return -1;
    return total;
}

static long fields(struct table *t, int n)
{
    struct item *it = &t->items[0];
    it->bits.low = n + 9; it->bits.mid = -n - 20; it->bits.on = n; it->bits.top = 0x7fffff; it->bits.whole = 300 + n;
    long total = it->bits.low + it->bits.mid * 3 + it->bits.on + it->bits.top + it->bits.whole + it->bits.tiny;
    it->bits.top = 0; it->bits.mid = 5; it->bits.low = it->bits.on; it->bits.mid++; it->bits.tiny = -n;
    return total * 7 + (it->bits.mid >> 1) + (it->bits.low & 1) + it->bits.top + it->bits.tiny + (uint8_t)it->bias;
}

static long shared_fields(int n)
{
    struct item *it = &shared.items[0];
    it->bits.low = n + 9; it->bits.mid = -n - 20; it->bits.on = !it->bits.on; it->bits.top ^= 0x40001;
    long total = it->bits.low + it->bits.mid * 3 + it->bits.on + it->bits.top + it->bits.tiny;
    device->bits.mid = n - 9; device->bits.top += 2; device->bias -= 3; device->next |= 4; device->on = true;
    return total * 7 + device->bits.mid + device->bits.top + device->bias + device->next + device->on;
}

static long pointers(int n)
{
    int at = n;
    at = bytes[at]; at = bytes[at];  /* the result is its own index */
    bytes[at] += bytes[0];
    cursor->next = cursor[1].next + cursor->next;
    cursor[n].grid[1][2] = (long)cursor - (long)shared.items + 6;
    cursor->grid[n][0] = shared.count;
    *(volatile uint16_t *)(base + 2) ^= 1 << SHIFT;
    *(volatile uint8_t *)base = *(volatile uint8_t *)(base + 1) << SHIFT;
    return at + links[0] + links[1] * 2 + links[2] * 3 + links[3] * 4 + shared.items[n].grid[1][2]
         + shared.items[0].grid[1][0] + cursor++->next + cursor->bias;
}

static long structs(int n)
{
    long total = 0;
    for (int i = 0; i < 3; i++) {
        struct pair p = { 0 }, q = { 0, 0, 4 };
        bump(&p); bump(&q);
        if (i == n) { struct pair p = { 0 }; p.b = 2; p.b = 0; bump(&p); total += p.a; p.a = 0; total += p.a; }
        shared.pair = q; p = shared.pair; own.pair = p; q = own.pair;
        long zeros[3] = { 0 };
        zeros[i] = 5;
        total = total * 3 + sum(p) + q.a + zeros[0] + zeros[n];
    }
    return total;
}

int main(int count, char **words)
{
    device = cursor = shared.items; bytes = links; base = (uintptr_t)links;
    printf("%ld\n", loops(count));
    printf("%ld\n", fields(&own, count));
    printf("%ld\n", shared_fields(count));
    printf("%ld\n", pointers(count));
    printf("%ld\n", structs(count));
    struct pair mine = own.pair;
    spoilt = &mine;
    keep_late(mine); publish(kept);
    keep_over(mine, &mine);
    printf("%ld %ld %d\n", shared.pair.a, kept.a, kept.b);
    own.items[1].grid[1][2] = 8; own.items[count].grid[0][count] = 9;
    printf("%ld %ld\n", own.items[1].grid[1][2], own.items[1].grid[0][1]);
    flag = count > 0; *(char *)&punned = count;
    long picked = count > 1 ? 4u : count ? more(&count) : 6u;
    unsigned long chosen = picked > 1 ? picked : flag ? -1 : 2;
    printf("%d %d %ld %lu %u\n", flag, punned, picked, chosen, calls);
    return 0;
}
