/* Old-style definitions, members of returned structs, 128-bit constants and a goto between the arms of an if. */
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

int main(count, words) int count; char **words;
{
    printf("%d %ld\n", make(3).first, make(4).second);
    printf("%lu %lu %ld\n", (unsigned long)(wide >> 64), (unsigned long)wide, (long)(negative >> 64));
    printf("%d\n", old_style(300, 65537));
    for (int n = 0; n < 4; n++)
        printf("%d\n", across(n));
    return count > 0 && words[0] ? 0 : 1;
}
