/* __int128, and the bit and overflow builtins. */
#include <stdint.h>
#include <stdio.h>

static void show(unsigned __int128 x) { printf("%016lx%016lx\n", (uint64_t)(x >> 64), (uint64_t)x); }

static int kind(__int128 x)
{
    switch (x) {
    case -1: return 1;
    case 2: return 2;
    default: return 3;
    }
}

int main(void)
{
    uint64_t samples[] = {1, 0x80, 0xfedcba9876543210, ~0ul, 0x7fffffff};
    for (int i = 0; i < 5; i++) {
        uint64_t x = samples[i];
        unsigned __int128 product = (unsigned __int128)x * samples[2];
        __int128 negative = -(__int128)x << i * 9;
        show(product / 1000003), show(product % (x + 2)), show(negative >> 3), show(negative / 7);
        printf("%d %d %d %d\n", product > (unsigned __int128)negative, kind((int64_t)x), kind(x), kind(((__int128)x << 64) + 2));
        printf("%d %d %d %d %d %d ", __builtin_clzl(x), __builtin_clz(x), __builtin_ctzl(x), __builtin_popcount(x),
               __builtin_parityl(x), __builtin_ffs(x));
        printf("%x %x %lx\n", __builtin_bswap16(x), __builtin_bswap32(x), __builtin_bswap64(x));
        int narrow; uint64_t wide; int64_t with_sign;
        int a = __builtin_add_overflow((int)x, 1, &narrow), b = __builtin_mul_overflow(x, x, &wide);
        int c = __builtin_mul_overflow((int64_t)x, -3l, &with_sign);
        printf("%d %d %d %lx %d %ld\n", a, narrow, b, wide, c, with_sign);
    }
    return 0;
}
