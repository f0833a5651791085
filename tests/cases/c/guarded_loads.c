/* A load that the C makes only when it is aligned, or in bounds, must not be moved out of its test. */
#include <stdint.h>
#include <stdio.h>

static union { uint64_t words[3]; unsigned char bytes[24]; } block = {{5, 6, 7}};
static _Alignas(8) unsigned char odd[16] __attribute__((section(".data.odd"))) = {1, 2, 3};

static uint64_t weigh(unsigned at, int turns)
{
    unsigned char *p = block.bytes + at;
    uint64_t total = 0;
    do {
        total += *p;
        if (!(at & 7))
            total += *(uint64_t *)p * 7654321;
        total += turns > 9 && *(uint64_t *)(odd + 1);
    } while (--turns);
    return total;
}

int main(int argc, char **argv)
{
    for (unsigned at = 0; at < 18; at++)
        printf("%lu\n", (unsigned long)weigh(at, argc + 1));
    return 0;
}
