/* Old-style definitions, members of returned structs, 128-bit constants, a goto between the arms of an if, and a
   choice that only the compiler can make. */
#include <stdio.h>

struct pair { int first; long second; };
static unsigned __int128 wide = ((unsigned __int128)3 << 64) + 5;
static __int128 negative = -(__int128)7 * 2;

static struct pair make(int n) { return (struct pair){n, n * 2L}; }

static int old_style(narrow, half) signed char narrow; short half; { return narrow + half; }

static int across(int n)
{
    int total = 0;
    if (n & 1) {
        total += 1;
        if (n & 2)
            goto other;
        total += 10;
    } else {
        total += 100;
other:
        total += 1000;
    }
    return total;
}

static int chosen(int n)
{
    int known = __builtin_choose_expr(__builtin_constant_p(n), 1, 2);
    int unknown = __builtin_choose_expr(!__builtin_constant_p(n), 3, 4);
    return known * 100 + unknown * 10 + __builtin_choose_expr(sizeof n == 1, 5, 6);
}

int main(count, words) int count; char **words;
{
    printf("%d %ld\n", make(3).first, make(4).second);
    printf("%lu %lu %ld\n", (unsigned long)(wide >> 64), (unsigned long)wide, (long)(negative >> 64));
    printf("%d %d\n", old_style(300, 65537), chosen(1));
    for (int n = 0; n < 4; n++)
        printf("%d\n", across(n));
    return count > 0 && words[0] ? 0 : 1;
}
