/* Unaligned fields in both kinds of memory, bit-fields, unions, atomics and assembly. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct __attribute__((packed)) entry { uint8_t kind; uint32_t start; uint64_t size; int16_t delta; int flag : 3; };
union word { uint32_t whole; uint8_t bytes[4]; struct { unsigned low : 12, high : 20; }; };
static struct entry own[3] = {{1, 0x01020304, 5, -6, -2}};
static _Atomic uint16_t counter = 65535;
static uint32_t table[5] = {1, 2, 3, 4, 5};

static void fill(struct entry *e, int n)
{
    e->start += 0x01010101u * n, e->size = ~0ul >> n, e->delta -= n, e->flag = n;
    printf("%x %lx %d %d\n", e->start, e->size, e->delta, e->flag);
}

int main(void)
{
    struct entry *outside = calloc(3, sizeof *outside);
    for (int i = 0; i < 6; i++)
        fill(i & 1 ? outside + i / 2 : own + i / 2, i);
    union word w = {.whole = 0x12345678};
    w.low ^= 0xfff, w.bytes[3]++;
    printf("%x %x\n", w.whole, w.high);
    for (int i = 1; i < 5; i++)
        table[i] += table[i - 1] * 0x40000000;
    uint16_t expected = 2;
    int old = atomic_fetch_add(&counter, 3), swapped = atomic_compare_exchange_strong(&counter, &expected, 9);
    atomic_thread_fence(memory_order_seq_cst);
    long through = table[4];
    __asm__ volatile("" : "+r"(through) : : "memory");
    printf("%d %d %d %lx\n", old, swapped, counter++, through);
    return _Generic(counter + 0, int: 7, default: 8);
}
