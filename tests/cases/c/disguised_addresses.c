/* Stores through addresses that the points-to analysis could lose sight of. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static char bytes[16];
static _Alignas(256) int page[64], other_page[64];
static int counted, punned, searched;

static void wrapped_product(unsigned long n)
{
    bytes[1] = 1;
    bytes[n * 5 * 0xCCCCCCCCCCCCCCCDul] = 2; /* the inverse of 5 */
    printf("%d\n", bytes[1]);
}

static void patched_byte(int n)
{
    static union { int *p; unsigned char b[8]; } slots[2];
    int *p = other_page;
    slots[n].p = page;
    slots[n].b[0] = 20;
    memset(&p, 24, n);
    page[5] = other_page[6] = 1;
    *slots[n].p = 2;
    *p = 3;
    printf("%d %d\n", page[5], other_page[6]);
}

static uintptr_t bit_by_bit(uintptr_t in)
{
    uintptr_t out = 0;
    for (uintptr_t bit = 1; bit; bit <<= 1)
        if (in & bit)
            out |= bit;
    return out;
}

static void rebuilt(void)
{
    union { int *p; uintptr_t n; } u = { &punned };
    uintptr_t found = 0;
    for (uintptr_t bit = 1ul << 62; bit; bit >>= 1)
        if (found + bit <= (uintptr_t)&searched)
            found += bit;
    counted = punned = searched = 1;
    *(int *)bit_by_bit((uintptr_t)&counted) = 2;
    u.n = bit_by_bit(u.n);
    *u.p = 3;
    *(int *)found = 4;
    printf("%d %d %d\n", counted, punned, searched);
}

int main(int argc, char **argv)
{
    wrapped_product(argc);
    patched_byte(argc);
    rebuilt();
    return 0;
}
