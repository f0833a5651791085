/* Each way to ask for an alignment. */
#include <stdint.h>
#include <stdio.h>

#define PAGE 4096
enum { LINE = 128 };
struct wide { _Alignas(256) char bytes[256]; };

static char first[24];
static char by_product[8] __attribute__((aligned(4 * PAGE)));
static _Alignas(1 << 13) char by_shift[8];
static _Alignas(struct wide) char by_type[3];
static char by_size[3] __attribute__((__aligned__(sizeof(long) * 64), unused));
static char by_enumerator[3] __attribute__((aligned(LINE)));
static char by_default[3] __attribute__((aligned));
extern char by_declaration[3] __attribute__((aligned(1024)));
char by_declaration[3];

static void show(char *address, uintptr_t alignment)
{
    *address = 1;
    printf("%d", (int)((uintptr_t)address % alignment == 0));
}

int main(void)
{
    char local[4] __attribute__((aligned(2 * PAGE)));
    static _Alignas(2 * LINE) char kept[4];
    show(first, 1);
    show(by_product, 4 * PAGE);
    show(by_shift, 2 * PAGE);
    show(by_type, 256);
    show(by_size, 512);
    show(by_enumerator, LINE);
    show(by_default, 16);
    show(by_declaration, 1024);
    show(local, 2 * PAGE);
    show(kept, 2 * LINE);
    printf("\n");
    return 0;
}
