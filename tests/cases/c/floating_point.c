/* float and double against the host's arithmetic: edge cases in every pairing, then random operands. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#pragma STDC FP_CONTRACT OFF

static const double edges[] = {
    0.0, -0.0, 1.0, -1.5, 0.1, 3.0, 0x1p-1074, -0x1.8p-1073, 0x1p-1022, 0x0.fffffffffffffp-1022, 0x1.fffffffffffffp1023,
    0x1.0000000000001p0, 0x1p53, 0x1p-53, 0x1.ffffffp127, 0x1p-150, 0x1.8p-149, 16777217.0, INFINITY, -INFINITY, NAN,
};
static uint64_t state = 88172645463325252u, hash;
static struct { float scale; double sum; } totals = { 0.25f, 1e3 / 7 };

static uint64_t next(void)
{
    state ^= state << 13, state ^= state >> 7;
    return state ^= state << 17;
}

static void note(uint64_t bits) { hash = (hash ^ bits ^ bits >> 29) * 1099511628211u; }

static void note_double(double x)
{
    uint64_t bits = 1;
    if (!isnan(x))
        memcpy(&bits, &x, sizeof bits);
    note(bits);
}

static void try_pair(double a, double b)
{
    float x = a, y = b;
    note_double(a + b), note_double(a - b), note_double(a * b), note_double(a / b), note_double(-a);
    note_double(x + y), note_double(x - y), note_double(x * y), note_double(x / y);
    note((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (x > y) << 4 | (x >= y) << 5 | !a << 6 | (a && y) << 7);
    note(isless(a, b) | isunordered(a, b) << 1 | !!isinf(x) << 2 | !!isfinite(a) << 3 | (!isnan(b) && signbit(b)) << 4);
    if (__builtin_fabs(a) < 0x1p63)
        note((int64_t)a);
    if (x > -1 && x < 0x1p64f)
        note((uint64_t)x);
}

/* Exponents are kept close, so that sums round and cancel. */
static double random_double(uint64_t exponent)
{
    union { uint64_t bits; double real; } u = { (next() & 0x800fffffffffffff) | ((exponent + next() % 40) & 2047) << 52 };
    u.bits &= ~0ull << next() % 52;
    return u.real;
}

static float halved(float x, int times) { return times ? halved(x / 2, times - 1) : x; }

int main(void)
{
    for (unsigned i = 0; i < sizeof edges / sizeof *edges; i++)
        for (unsigned j = 0; j < sizeof edges / sizeof *edges; j++)
            try_pair(edges[i], edges[j]);
    printf("%lx\n", (unsigned long)hash);
    for (int i = 0; i < 3000; i++) {
        uint64_t exponent = i % 3 ? 860 + next() % 300 : next(), n = next();
        n >>= next() % 64;
        double a = random_double(exponent);
        try_pair(a, random_double(i % 5 ? exponent : next()));
        note_double(n), note_double((float)n), note_double((int64_t)-n), note_double((float)(int32_t)n);
    }
    int count = 7;
    count *= 1.5;
    totals.sum += count;
    totals.scale++;
    printf("%lx %d %.17g %g %d\n", (unsigned long)hash, count, totals.sum--, halved(totals.scale, 3), (int)(2.9 ?: 1));
    return 0;
}
