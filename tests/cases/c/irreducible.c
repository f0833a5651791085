/* Jumps into loops, labels inside nested switches, and retries. */
#include <stdio.h>

static void copy(char *to, const char *from, int count)
{
    int rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3:      *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds > 0);
    }
    *to = 0;
}

static int two_entries(int n)
{
    int steps = 0;
    if (n & 1)
        goto odd;
even:
    n /= 2, steps++;
    if (n == 1)
        return steps;
    if (!(n & 1))
        goto even;
odd:
    n = 3 * n + 1, steps++;
    goto even;
}

static int nested(int a, int b)
{
    int seen = 0;
retry:
    switch (a) {
    case 0:
        switch (b) {
        case 1 ... 3: seen += 1; goto inner;
        case 4: a = 1; goto retry;
        default: break;
        }
        seen += 10;
        break;
    case 1:
        for (int i = 0; i < 3; i++) {
            if (i == b - 3)
                continue;
            seen += 100;
        }
        if (seen < 0) {
    inner:
            seen += 1000;
        }
    default:
        seen += 10000;
    }
    return seen;
}

int main(void)
{
    char text[12];
    for (int count = 1; count < 10; count++) {
        copy(text, "abcdefghij", count);
        printf("%s %d %d %d\n", text, two_entries(count + 1), nested(0, count), nested(count % 3, count));
    }
    return 0;
}
